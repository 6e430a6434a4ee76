package sshd

import "mend/internal/testing/ssotest"

// The rows that set a provider come first, because those after them need one.
var ssoArea = area{
	rows: []row{
		{"sso.set", asDeclared, theirOwn, `{"issuer":"$ISSUER","client_id":"mend","secret":"fake","domains":["example.com"]}`},
		{"POST /settings/sso", owners, theirOwn, "/settings/sso issuer=$ISSUER&client_id=mend&secret=fake&domains=example.com"},
		{"sso.show", asDeclared, theirOwn, `{}`},
		{"account.identity", asDeclared, theirOwn, `{}`},
		{"GET /settings/sso", owners, theirOwn, "/settings/sso"},
		{"POST /settings/account/link", members, theirOwn, "/settings/account/link"},
		{"GET /sso", everyone, theirOwn, "/sso?org=acme"},
		{"GET /sso/{name}", everyone, theirOwn, "/sso/acme"},
		// No role can go on with a sign-in that its browser did not begin.
		{"GET /sso/{name}/callback", nil, notFound, "/sso/acme/callback?state=x&code=x"},
		{"GET /sso/{name}/join", nil, notFound, "/sso/acme/join?state=x"},
		{"POST /sso/{name}/join", nil, notFound, "/sso/acme/join state=x&name=$NAME"},
		{"POST /settings/sso/off", owners, theirOwn, "/settings/sso/off"},
		{"sso.remove", asDeclared, theirOwn, `{}`},
	},
	variables: map[string]func(*world) string{
		"ISSUER": func(w *world) string { return ssotest.Start(w.t).Issuer() },
	},
}
