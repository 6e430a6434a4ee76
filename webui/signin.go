package webui

import (
	"time"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/wire"
)

func (v *visit) token() string { return v.r.PathValue("token") }

// showLogin asks for a click and does not use the link up, because chat programs and mail scanners fetch links too.
func showLogin(v *visit) error {
	account, err := v.door.service.PeekLoginLink(v.ctx(), v.token())
	if err != nil {
		return err
	}
	return v.render(loginPage(v, account))
}

func serveLogin(v *visit) error {
	session, err := v.door.service.RedeemLoginLink(v.ctx(), v.token())
	if err != nil {
		return err
	}
	return v.enter(session)
}

func (v *visit) keepSession(session service.WebSession) {
	v.setCookie(sessionCookie, session.Token, time.Until(session.ExpiresAt))
}

func (v *visit) enter(session service.WebSession) error {
	v.keepSession(session)
	return v.redirect(v.takeReturn())
}

// enterWithoutKey leads to the page that tells how to keep a way back.
func (v *visit) enterWithoutKey(session service.WebSession, welcome string) error {
	v.keepSession(session)
	return v.done("/projects", "%s", welcome)
}

func serveLogout(v *visit) error {
	if err := v.door.service.SignOut(v.ctx(), v.who); err != nil {
		return err
	}
	v.setCookie(sessionCookie, "", 0)
	return v.done("/projects", "You are signed out.")
}

func showInvite(v *visit) error {
	invite, err := v.door.service.PeekInvite(v.ctx(), v.token())
	if err != nil {
		return err
	}
	return v.render(invitePage(v, invite))
}

func acceptInvite(v *visit) error {
	name, err := model.ParseName(v.form("name"))
	if err != nil {
		return err
	}
	session, err := v.door.service.AcceptInvite(v.ctx(), v.token(), name)
	if err != nil {
		return err
	}
	return v.enterWithoutKey(session, "Welcome to Mend.")
}

// serveJoin serves mend join.
var serveJoin = serveJSON(func(v *visit, req wire.Join) (wire.Joined, error) {
	return v.door.service.Join(v.ctx(), v.token(), req)
})
