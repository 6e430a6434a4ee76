package sshd

var hostPathArea area
