package sshd

var packArea = area{
	rows:      []row{},
	variables: map[string]func(*world) string{},
}
