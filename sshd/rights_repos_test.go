package sshd

var repoArea = area{
	rows: []row{
		{"repo.record", itsPerson, notFound, `{"snapshot":"$CONVERSED_LAUNCH","project":"lib","repo":"https://example.com/lib.git","branch":"mend/a"}`},
	},
}
