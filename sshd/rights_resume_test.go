package sshd

var resumeArea = area{
	rows:      []row{},
	variables: map[string]func(*world) string{},
}
