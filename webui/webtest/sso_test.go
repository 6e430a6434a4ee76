package webtest_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/ssotest"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
	"mend/webui/webtest"
)

// furnishSSO leaves single sign-on off. TestSingleSignOnInChromium checks the pages that need a provider.
func furnishSSO(browser, *webtest.Site, service.Actor) []string { return []string{"/settings/sso"} }

func TestSingleSignOnInChromium(t *testing.T) {
	b := browser{t, startBrowser(t)}
	site, provider := webtest.Start(t, allowLoopback(b)), ssotest.Start(t)
	axe, checked := loadAxe(b), 950
	check := func(texts ...string) {
		t.Helper()
		b.sees(texts...)
		checked++
		b.audit(axe, texts[0], checked)
		b.do(chromedp.EmulateViewport(1180, 900))
	}
	signIn := func(person ssotest.Person) {
		t.Helper()
		provider.Next(person)
		b.open(site.URL + "/sessions")
		b.load(press("Sign in with single sign-on"))
	}
	signedOut := func() {
		t.Helper()
		b.open(site.URL + "/projects")
		b.sees("Sign in with single sign-on")
	}

	// An owner sets it up, and links their account.
	b.open(site.URL + site.LoginPath(site.Owner))
	b.load(press("Sign in as"))
	b.open(site.URL + "/settings/sso")
	b.load(fill("[name=issuer]", provider.Issuer()), fill("[name=client_id]", provider.ClientID), fill("[name=secret]", provider.ClientSecret),
		fill("[name=domains]", ssotest.Domain), fill("[name=owner_group]", "admins"), press("Save"))
	check("Not linked yet", "Saved.", site.URL+"/sso/acme/callback")
	b.open(site.URL + "/projects")
	b.load(press("Link your account"))
	check("Link my account")
	provider.Next(ssotest.Employee("ada"))
	b.do(press("Link my account"), chromedp.WaitVisible(chromedp.CSS(".notice.ok")))
	check("Your account is linked", "ada@example.com")
	b.load(press("Sign out"))
	check("Sign in with single sign-on")

	// Someone new joins, and arrives at the page that they asked for.
	signIn(ssotest.Employee("grace"))
	check("Join acme", "grace@example.com")
	b.load(press("Join"))
	b.sees("grace · acme")
	testenv.Equal(b, evaluate[string](b, "location.pathname"), "/sessions")
	b.load(press("Sign out"))

	with := func(claims ssotest.Claims) ssotest.Person {
		person := ssotest.Employee("grace")
		person.Token = claims
		return person
	}
	for says, person := range map[string]ssotest.Person{
		"audience or time is wrong":           with(ssotest.Claims{"aud": "another-client"}),
		"it has expired":                      with(ssotest.Claims{"exp": time.Now().Add(-time.Hour).Unix()}),
		"it was made for another sign-in":     with(ssotest.Claims{"nonce": "of an earlier sign-in"}),
		"has not verified your email address": {Subject: "someone else", Email: "grace@example.com", Unverified: true},
	} {
		signIn(person)
		b.sees(says)
		signedOut()
	}

	// The provider's answer works once, in the browser that asked for it.
	provider.Next(ssotest.Employee("grace"))
	other := site.Stranger()
	answer := answerFor(t, other, "/sso/acme")
	b.open(site.URL + answer)
	check("started in another browser")
	for _, cookie := range other.HTTP.Jar.Cookies(testenv.Must(url.Parse(site.URL))(t)) {
		testenv.Must(chromedp.Call(b.tab, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: site.URL}))(b)
	}
	b.open(site.URL + answer)
	b.sees("grace · acme")
	b.load(press("Sign out"))
	b.open(site.URL + answer)
	b.sees("has been used")
	signedOut()

	provider.RotateKey()
	signIn(ssotest.Employee("grace"))
	b.sees("grace · acme")
	testenv.Equal(b, len(testenv.Must(service.Call(t.Context(), site.Service, site.Owner.Actor, wire.ListMembers, wire.None{}))(t)), 2)
}

func TestSingleSignOnAmongOrganizationsInChromium(t *testing.T) {
	b := browser{t, startBrowser(t)}
	site, provider := webtest.Start(t, allowLoopback(b), func(c *service.Config) { c.Tenancy = model.MultiTenant }), ssotest.Start(t)
	testenv.Must(service.Call(t.Context(), site.Service, site.Owner.Actor, wire.SetSSO, provider.Settings()))(t)
	b.open(site.URL + "/projects")
	b.audit(loadAxe(b), "choose an organization", 970)
	testenv.Equal(b, strings.Contains(evaluate[string](b, "document.body.innerHTML"), "acme"), false)
	provider.Next(ssotest.Employee("grace"))
	b.do(fill("[name=org]", "Acme"), press("Sign in with single sign-on"), chromedp.WaitVisible(chromedp.CSS("[name=name]")))
	b.load(press("Join"))
	b.sees("grace · acme")
}
