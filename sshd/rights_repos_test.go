package sshd

var repoArea area
