package sshd

var memoryArea = area{
	rows:      []row{},
	variables: map[string]func(*world) string{},
}
