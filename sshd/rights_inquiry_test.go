package sshd

var inquiryArea = area{
	rows:      []row{},
	variables: map[string]func(*world) string{},
}
