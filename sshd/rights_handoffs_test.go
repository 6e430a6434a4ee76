package sshd

var handoffArea = area{
	rows:      []row{},
	variables: map[string]func(*world) string{},
}
