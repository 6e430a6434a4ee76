package webtest_test

import (
	"net/http"
	"testing"
	"time"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	"mend/internal/testing/ssotest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
	"mend/webui/webtest"
)

func ownerTries[Req, Reply any](c company, op wire.Op[Req, Reply], req Req) error {
	return Err(service.Call(c.t.Context(), c.Service, c.Owner.Actor, op, req))
}

// pass lets time go by, after which the owner signs in again. It returns their browser.
func (c company) pass(d time.Duration) *webtest.Client {
	c.t.Helper()
	c.Advance(d)
	c.provider.Next(ssotest.Employee("ada"))
	browser := c.Stranger()
	browser.Get("/sso/acme").Want(http.StatusOK, "ada · acme")
	return browser
}

func TestAnOwnerGivesAMemberADayToLink(t *testing.T) {
	c := startCompany(t)
	Refused(t, ownerTries(c, wire.ExtendSignIn, wire.MemberRef{Name: "ada"}), model.Conflict, "yourself")
	c.linkOwner()
	bo := c.Join("bo", model.Member)
	asOwner(c, wire.SetLapse, lapseAfter(time.Hour))
	browser := c.pass(2 * time.Hour)
	Refused(t, c.identify(bo), model.Forbidden, "not linked")
	browser.Post("/settings/sso/extend", "name", " bo ").Want(http.StatusOK, "bo has a day")
	Check(t, c.identify(bo))
	c.pass(25 * time.Hour)
	Refused(t, c.identify(bo), model.Forbidden, "not linked")

	// Once bo has linked, only the provider decides.
	asOwner(c, wire.ExtendSignIn, wire.MemberRef{Name: "bo"})
	c.link(bo, ssotest.Employee("bo")).Want(http.StatusOK, "is linked")
	c.pass(2 * time.Hour)
	Refused(t, c.identify(bo), model.Forbidden, "has lapsed")
	Refused(t, ownerTries(c, wire.ExtendSignIn, wire.MemberRef{Name: "bo"}), model.Conflict, "can sign in at the provider")
}

func TestAnOwnerReadmitsOneRemovedPerson(t *testing.T) {
	c := startCompany(t)
	browser := c.linkOwner()
	asOwner(c, wire.SetLapse, lapseAfter(time.Hour))
	for _, person := range []string{"samuel", "samira"} {
		c.join(ssotest.Employee(person), "sam").Want(http.StatusOK)
		asOwner(c, wire.RemoveMember, wire.MemberRef{Name: "sam"})
	}
	browser.Post("/settings/sso/readmit", "person", "ada").Want(http.StatusNotFound, "no removed member")
	browser.Post("/settings/sso/readmit", "person", "sam").Want(http.StatusConflict, "could be")
	c.signIn(ssotest.Employee("samira")).Want(http.StatusForbidden, "readmit you")
	browser.Post("/settings/sso/readmit", "person", "Samira@example.com ").Want(http.StatusOK, "can join again")
	c.join(ssotest.Employee("samira"), "sam").Want(http.StatusOK, "sam · acme")
	c.signIn(ssotest.Employee("samuel")).Want(http.StatusForbidden, "was removed")
}

func TestABotDoesNotLapseWhileItsSponsorIsAnOwner(t *testing.T) {
	c, key := startCompany(t), servicetest.NewKey(t)
	c.linkOwner()
	sponsor := c.Join("cy", model.Owner)
	asOwner(c, wire.SetLapse, lapseAfter(time.Hour))
	c.join(ssotest.Employee("grace"), "grace")
	Refused(t, ownerTries(c, wire.SetBot, wire.BotRule{Name: "grace"}), model.Conflict, "linked to a person")
	Refused(t, ownerTries(c, wire.SetBot, wire.BotRule{Name: "cy"}), model.Conflict, "only be a member")
	Refused(t, ownerTries(c, wire.SetBot, wire.BotRule{Name: "grace", Key: servicetest.PublicKey(key)}), model.Conflict, "already has a member")
	Must(service.Call(t.Context(), c.Service, sponsor.Actor, wire.SetBot, wire.BotRule{Name: "slack", Key: servicetest.PublicKey(key)}))(t)
	c.pass(48*time.Hour).Get("/settings/sso").Want(http.StatusOK, "slack (while cy is an owner)")
	bot := c.SignIn("acme", key)
	Equal(t, model.And(asOwner(c, wire.ShowSSO, wire.None{}).Unlinked), "cy")

	for _, end := range []func(){
		func() { asOwner(c, wire.RemoveMember, wire.MemberRef{Name: "cy"}) },
		func() { asOwner(c, wire.SetBot, wire.BotRule{Name: "slack", Off: true}) },
		func() { asOwner(c, wire.SetRole, wire.MemberRole{Name: "slack", Role: model.Owner}) },
	} {
		Check(t, c.identify(bot))
		open, stop := c.WhileValid(t.Context(), bot.Credential)
		end()
		<-open.Done()
		stop()
		Refused(t, c.identify(bot), model.Forbidden, "has lapsed")
		asOwner(c, wire.SetRole, wire.MemberRole{Name: "slack", Role: model.Member})
		asOwner(c, wire.SetBot, wire.BotRule{Name: "slack"})
	}
}

func TestAnOwnerByGroupStillFollowsItAtANewIssuer(t *testing.T) {
	c := startCompany(t)
	withGroup := func(s *wire.NewSSO) { s.OwnerGroup = "admins" }
	c.set(withGroup)
	browser := c.Stranger()
	c.joinIn(browser, ssotest.Employee("grace", "admins"), "grace").Want(http.StatusOK)
	c.provider = ssotest.Start(t)
	c.set(withGroup)
	browser.Get(c.beginLink(browser, ssotest.Employee("grace", "admins"))).Want(http.StatusOK, "is linked")
	Equal(t, c.roles(), "ada=owner grace=owner")
	c.signIn(ssotest.Employee("grace"))
	Equal(t, c.roles(), "ada=owner grace=member")
}

// The nodes take turns at requests, so each step is served by another node than the step before.
func TestASignInBegunOnOneNodeIsFinishedOnAnother(t *testing.T) {
	t.Parallel()
	c := company{webtest.StartCluster(t), t, ssotest.Start(t)}
	c.set(func(*wire.NewSSO) {})
	c.linkOwner()
	c.join(ssotest.Employee("grace"), "grace").Want(http.StatusOK, "grace · acme")
	c.provider.Next(ssotest.Employee("grace"))
	browser := c.Stranger()
	answer := answerFor(t, browser, "/sso/acme")
	browser.Get(answer).Want(http.StatusOK, "grace · acme")
	for range 2 {
		browser.Get(answer).Want(http.StatusNotFound, "has been used")
	}
}

func TestAnOwnersSettingsInChromium(t *testing.T) {
	c := startCompany(t, func(config *service.Config) {
		config.Tenancy = model.MultiTenant
		Check(t, config.AllowedHosts.UnmarshalText([]byte("127.0.0.1")))
	})
	b := browser{t, startBrowser(t)}
	c.linkOwner()
	c.Join("bo", model.Member)
	c.join(ssotest.Employee("grace"), "grace")
	asOwner(c, wire.RemoveMember, wire.MemberRef{Name: "grace"})
	asOwner(c, wire.SetBot, wire.BotRule{Name: "slack", Key: servicetest.PublicKey(servicetest.NewKey(t))})
	asOwner(c, wire.SetLapse, lapseAfter(time.Hour))
	b.open(c.URL + c.LoginPath(c.Owner))
	b.load(press("Sign in as"))
	b.open(c.URL + "/settings/sso")
	b.sees("Organizations", "Give someone more time", "Bots", "Readmit someone")
	b.adopt(look{"light", desktop})
	Equal(t, evaluate[int](b, `new Set([...document.querySelectorAll(".tabs a")].map((a) => a.offsetTop)).size`), 1)
	b.audit(loadAxe(b), "exceptions to single sign-on", 990)
}
