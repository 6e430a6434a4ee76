package webtest_test

import (
	"context"
	"net/http"
	"path"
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

func lapseAfter(d time.Duration) wire.LapseRule { return wire.LapseRule{After: model.LapseTime(d)} }

func (c company) identify(who servicetest.Person) error {
	return Err(c.Identify(c.t.Context(), who.Credential))
}

// linkOwner links the owner to the provider's ada, and returns the browser that did it.
func (c company) linkOwner() *webtest.Client {
	c.t.Helper()
	browser := c.As(c.Owner)
	browser.Get(c.beginLink(browser, ssotest.Employee("ada"))).Want(http.StatusOK, "Your account is linked")
	return browser
}

func TestKeysAndBrowsersLapseUntilTheirPersonSignsInAgain(t *testing.T) {
	c, ctx := startCompany(t), t.Context()
	Refused(t, Err(service.Call(ctx, c.Service, c.Owner.Actor, wire.SetLapse, lapseAfter(time.Hour))), model.Conflict, "lock you out")
	browser := c.linkOwner()
	c.Fill("docs", servicetest.Files{"a.md": "a\n"})
	ciKey := servicetest.NewKey(t)
	asOwner(c, wire.AddKey, wire.NewKey{Key: servicetest.PublicKey(ciKey), PushOnly: "docs"})

	// The time counts from when the rule is set, however old the last sign-in is.
	c.Advance(48 * time.Hour)
	browser.Post("/settings/sso/lapse", "after", "soon").Want(http.StatusBadRequest, "is not a time")
	browser.Post("/settings/sso/lapse", "after", " 12 hours ").Want(http.StatusOK, "lapse after 12h")
	c.Advance(12*time.Hour - 5*time.Minute)
	Refused(t, Err(service.Call(ctx, c.Service, c.Owner.Actor, wire.SetLapse, lapseAfter(time.Hour))), model.Conflict, "cut you off")

	// Nothing that is made at the last moment lasts longer, and neither does saving the rule again.
	asOwner(c, wire.SetLapse, lapseAfter(12*time.Hour))
	lateKey := servicetest.NewKey(t)
	asOwner(c, wire.AddKey, wire.NewKey{Key: servicetest.PublicKey(lateKey)})
	late, lateLink := c.SignIn("acme", lateKey), c.LoginPath(c.Owner)
	c.Advance(6 * time.Minute)
	for _, err := range []error{c.identify(c.Owner), c.identify(late), Err(service.Call(ctx, c.Service, c.Owner.Actor, wire.LoginLink, wire.None{}))} {
		Refused(t, err, model.Forbidden, "has lapsed")
		Equal(t, model.HintOf(err), "mend login "+c.URL)
	}
	c.Stranger().Post(lateLink).Want(http.StatusUnauthorized, "has lapsed")
	browser.Get("/device").Want(http.StatusUnauthorized, "has lapsed", "Sign in with single sign-on").Lacks("mend web")
	Must(c.Push(c.SignIn("acme", ciKey), wire.PushRequest{SourceRef: servicetest.Folder("docs")}, servicetest.Edit("b.md", "b\n")))(t)

	c.provider.Next(ssotest.Employee("ada"))
	browsers := len(Must(c.Backends.Database.BrowsersOf(ctx, c.Owner.ID))(t))
	browser.Get("/sso/acme").Want(http.StatusOK)
	Equal(t, len(asOwner(c, wire.ListBrowsers, wire.None{})), browsers)
	Check(t, c.identify(c.Owner))
	Check(t, c.identify(late))

	// The rule goes with the provider, and does not come back with the next one.
	asOwner(c, wire.RemoveSSO, wire.None{})
	c.Advance(24 * time.Hour)
	c.set(func(*wire.NewSSO) {})
	Check(t, c.identify(c.Owner))
}

func TestNobodyJoinsWithoutTheProviderWhereSignInsLapse(t *testing.T) {
	c, ctx := startCompany(t), t.Context()
	c.linkOwner()
	kept := path.Base(asOwner(c, wire.CreateInvite, wire.NewInvite{Role: model.Owner}).URL)
	Must(c.AcceptInvite(ctx, path.Base(asOwner(c, wire.CreateInvite, wire.NewInvite{}).URL), "keyless"))(t)
	recovery := path.Base(asOwner(c, wire.CreateRecoveryLink, wire.MemberRef{Name: "keyless"}).URL)
	asOwner(c, wire.SetLapse, lapseAfter(time.Hour))
	key := servicetest.PublicKey(servicetest.NewKey(t))
	for _, err := range []error{
		Err(c.AcceptInvite(ctx, kept, "again")),
		Err(c.Service.Join(ctx, kept, wire.Join{Name: "again", Key: key})),
		Err(c.RedeemRecoveryLink(ctx, recovery)),
		Err(service.Call(ctx, c.Service, c.Owner.Actor, wire.CreateInvite, wire.NewInvite{})),
		Err(service.Call(ctx, c.Service, c.Owner.Actor, wire.CreateRecoveryLink, wire.MemberRef{Name: "keyless"})),
		Err(service.Call(ctx, c.Service, c.Owner.Actor, wire.AddMember, wire.NewMember{Name: "again", Role: model.Owner, Key: key})),
	} {
		Refused(t, err, model.Conflict, "requires single sign-on")
	}
}

func TestTheOperatorLetsALapsedMemberInForAnHour(t *testing.T) {
	c := startCompany(t)
	c.linkOwner()
	bo := c.Join("bo", model.Member)
	asOwner(c, wire.SetLapse, lapseAfter(time.Hour))
	Equal(t, Must(service.Call(t.Context(), c.Service, bo.Actor, wire.ShowLapse, wire.None{}))(t).Unlinked, true)
	c.Advance(2 * time.Hour)
	Refused(t, c.identify(bo), model.Forbidden, "not linked")

	link := Must(servicetest.Administer(t.Context(), c.Service, wire.AdminLoginLink, wire.AccountRef{Name: "bo"}))(t)
	c.Stranger().Post("/login/"+path.Base(link.URL)).Want(http.StatusOK, "Link your account")
	Refused(t, c.identify(c.Owner), model.Forbidden, "has lapsed")
	c.Advance(61 * time.Minute)
	Refused(t, c.identify(bo), model.Forbidden, "not linked")
}

func TestAnOpenConnectionEndsWhenItsSignInLapses(t *testing.T) {
	c := startCompany(t)
	c.linkOwner()
	asOwner(c, wire.SetLapse, lapseAfter(time.Hour))
	c.Advance(time.Hour - 4*time.Second)
	patient, giveUp := context.WithTimeout(t.Context(), time.Minute)
	defer giveUp()
	open, stop := c.WhileValid(patient, c.Owner.Credential)
	defer stop()
	<-open.Done()
	Refused(t, context.Cause(open), model.Forbidden, "has lapsed")
}

func TestCodesCannotBeGuessedOrSentInALink(t *testing.T) {
	t.Parallel()
	site := webtest.Start(t)
	browser := site.As(site.Owner)
	code := string(Must(site.Devices().Offer(t.Context(), servicetest.OfferOf(t, servicetest.NewKey(t), site.Service.Site()), "192.0.2.7"))(t).Code)
	browser.Get("/device?code=" + code).Want(http.StatusOK).Lacks(code)
	browser.Post("/device/confirm?code=" + code).Want(http.StatusBadRequest)
	browser.Post("/device", "code", code).Want(http.StatusOK, "another network address", "192.0.2.7")
	for range 200 {
		if browser.Post("/device", "code", "BBBB-BBBB").Status == http.StatusTooManyRequests {
			return
		}
	}
	t.Error("200 wrong codes were all looked up")
}
