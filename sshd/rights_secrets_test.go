package sshd

var secretArea = area{
	rows:      []row{},
	variables: map[string]func(*world) string{},
}
