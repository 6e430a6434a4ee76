package sshd

var inputArea = area{
	rows:      []row{},
	variables: map[string]func(*world) string{},
}
