package sshd

import (
	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/ssotest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// makeFormerMember returns the name of a linked member who has been removed.
func (w *world) makeFormerMember() string {
	ctx, former := w.t.Context(), w.Join(model.NameFrom(w.make("NAME")), model.Member)
	w.Link(former)
	Must(service.Call(ctx, w.Service, w.Owner.Actor, wire.RemoveMember, wire.MemberRef{Name: former.Name}))(w.t)
	return string(former.Name)
}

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
		{"sso.extend", asDeclared, notFound, `{"name":"$MEMBER"}`},
		{"sso.bot", asDeclared, notFound, `{"name":"$MEMBER"}`},
		{"sso.readmit", asDeclared, notFound, `{"person":"$FORMER_MEMBER"}`},
		{"POST /settings/sso/extend", owners, notFound, "/settings/sso/extend name=$MEMBER"},
		{"POST /settings/sso/readmit", owners, notFound, "/settings/sso/readmit person=$FORMER_MEMBER"},
		{"POST /settings/sso/off", owners, theirOwn, "/settings/sso/off"},
		{"sso.remove", asDeclared, theirOwn, `{}`},
	},
	variables: map[string]func(*world) string{
		"FORMER_MEMBER": (*world).makeFormerMember,
		"ISSUER":        func(w *world) string { return ssotest.Start(w.t).Issuer() },
	},
}
