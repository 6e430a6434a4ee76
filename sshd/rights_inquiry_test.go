package sshd

// The searches are for a part of the confidential word, because the page repeats what was typed.
var inquiryArea = area{
	rows: []row{
		{"content.search", members, theirOwn, `{"text":"confid"}`},
		{"content.search", members, notFound, `{"text":"confid","in":"docs"}`},
		{"snapshot.diff", members, notFound, `{"from":"$SNAPSHOT","to":"$SESSION"}`},
		{"snapshot.files", members, notFound, `{"key":"$ARCHIVE"}`},

		{"GET /search", members, theirOwn, "/search?q=a.txt"},
		{"GET /search", members, notFound, "/search?q=confid&in=docs"},
		{"GET /snapshots/diff", members, theirOwn, "/snapshots/diff"},
		{"GET /snapshots/diff", members, notFound, "/snapshots/diff?from=$SNAPSHOT&to=$SESSION"},
	},
}
