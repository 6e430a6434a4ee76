package webtest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	"mend/internal/testing/ssotest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
	"mend/webui/webtest"
)

// A company is a site whose first organization has single sign-on.
type company struct {
	*webtest.Site
	t        *testing.T
	provider *ssotest.Provider
}

func startCompany(t *testing.T, options ...func(*service.Config)) company {
	t.Parallel()
	c := company{webtest.Start(t, options...), t, ssotest.Start(t)}
	c.set(func(*wire.NewSSO) {})
	return c
}

func asOwner[Req, Reply any](c company, op wire.Op[Req, Reply], req Req) Reply {
	c.t.Helper()
	return Must(service.Call(c.t.Context(), c.Service, c.Owner.Actor, op, req))(c.t)
}

func (c company) set(change func(*wire.NewSSO)) {
	c.t.Helper()
	settings := c.provider.Settings()
	change(&settings)
	asOwner(c, wire.SetSSO, settings)
}

// answerFor goes to the provider, and returns the address that it sends the browser back to, without opening it.
func answerFor(t *testing.T, browser *webtest.Client, start string) string {
	t.Helper()
	browser.HTTP.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		if strings.HasSuffix(next.URL.Path, "/callback") {
			return http.ErrUseLastResponse
		}
		return nil
	}
	defer func() { browser.HTTP.CheckRedirect = nil }()
	return Must(url.Parse(browser.Get(start).Want(http.StatusFound).Header.Get("Location")))(t).RequestURI()
}

func (c company) signIn(person ssotest.Person) webtest.Page {
	c.provider.Next(person)
	return c.Stranger().Get("/sso/acme")
}

func (c company) join(person ssotest.Person, name string) webtest.Page {
	c.t.Helper()
	return c.joinIn(c.Stranger(), person, name)
}

func (c company) joinIn(browser *webtest.Client, person ssotest.Person, name string) webtest.Page {
	c.t.Helper()
	c.provider.Next(person)
	state := regexp.MustCompile(`name="state" value="(\w+)"`).FindStringSubmatch(browser.Get("/sso/acme").Want(http.StatusOK, "Join acme").Body)[1]
	return browser.Post("/sso/acme/join", "state", state, "name", name)
}

// beginLink returns the address at which a signed-in browser comes back from the provider.
func (c company) beginLink(browser *webtest.Client, person ssotest.Person) string {
	c.t.Helper()
	c.provider.Next(person)
	address := regexp.MustCompile(`0; url=([^"]+)`).FindStringSubmatch(browser.Post("/settings/account/link").Want(http.StatusOK).Body)[1]
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Get(html.UnescapeString(address))
	Check(c.t, err)
	defer response.Body.Close()
	return Must(response.Location())(c.t).RequestURI()
}

func (c company) link(who servicetest.Person, person ssotest.Person) webtest.Page {
	c.t.Helper()
	browser := c.As(who)
	return browser.Get(c.beginLink(browser, person))
}

func (c company) roles() string {
	var roles []string
	for _, account := range asOwner(c, wire.ListMembers, wire.None{}) {
		roles = append(roles, string(account.Name)+"="+string(account.Role))
	}
	return strings.Join(roles, " ")
}

func TestAnAccountIsFoundByIssuerAndSubjectAlone(t *testing.T) {
	c := startCompany(t)
	c.join(ssotest.Employee("ada"), "ada").Want(http.StatusConflict, "already has a member named", "Do not join again")
	c.join(ssotest.Employee("grace"), "grace").Want(http.StatusOK, "grace · acme").Lacks("your only way in")
	c.signIn(ssotest.Person{Subject: "id-of-grace", Email: "g.hopper@EXAMPLE.com"}).Want(http.StatusOK, "grace · acme")
	c.signIn(ssotest.Person{Subject: "her successor", Email: "grace@example.com"}).Want(http.StatusOK, "Join acme")

	first := c.provider
	c.provider = ssotest.Start(t)
	c.set(func(*wire.NewSSO) {})
	c.signIn(ssotest.Employee("grace")).Want(http.StatusOK, "Join acme")
	asOwner(c, wire.RemoveSSO, wire.None{})
	c.Stranger().Get("/sso/acme").Want(http.StatusNotFound)
	c.Stranger().Get("/projects").Lacks("single sign-on")
	c.provider = first
	c.set(func(*wire.NewSSO) {})
	c.signIn(ssotest.Employee("grace")).Want(http.StatusOK, "grace · acme")
	c.As(c.Owner).Get("/settings/audit").Want(http.StatusOK, "sso.set", "sso.remove", "sso.sign-in", "by single sign-on: grace@example.com").Lacks(first.ClientSecret)
}

func TestWhoIsAdmitted(t *testing.T) {
	c := startCompany(t)
	c.set(func(s *wire.NewSSO) { s.Groups, s.Domains = []string{"eng"}, []string{"example.com", "k.example"} })
	thin := ssotest.Claims{"email": nil, "email_verified": nil, "groups": nil}
	for _, row := range []struct {
		person ssotest.Person
		says   string
	}{
		{ssotest.Person{Email: "a@example.com", Token: ssotest.Claims{"email_verified": "true"}}, "Join acme"},
		{ssotest.Person{Email: "a@example.com", Token: thin}, "Join acme"},
		{ssotest.Person{Email: "a@other.example", Unverified: true, Groups: []string{"eng"}}, "Join acme"},
		{ssotest.Person{Groups: []string{"eng"}, Token: thin}, "Join acme"},
		{ssotest.Person{Token: ssotest.Claims{"groups": "eng"}}, "Join acme"},
		{ssotest.Person{Email: "a@example.com", Unverified: true}, "has not verified"},
		{ssotest.Person{Email: "a@other.example", Token: ssotest.Claims{"email": "a@example.com", "email_verified": nil}}, "has not verified"},
		{ssotest.Person{Email: "a@example.com", Token: thin, UserInfo: ssotest.Claims{"sub": "other"}}, "of another person"},
		{ssotest.Person{Email: "a@sub.example.com"}, "in no domain or group"},
		{ssotest.Person{Email: "a@example.com@other.example"}, "in no domain or group"},
		{ssotest.Person{Email: "a@\u212a.example"}, "in no domain or group"},
		{ssotest.Person{Email: "example.com", Groups: []string{"Eng", ""}}, "in no domain or group"},
		{ssotest.Person{Email: "<b>@other.example"}, "&lt;b&gt;@other.example"},
		{ssotest.Person{Email: "a@example.com", Token: ssotest.Claims{"iss": "https://other.example"}}, "token was refused"},
		{ssotest.Person{Email: "a@example.com", Token: ssotest.Claims{"sub": ""}}, "does not say who you are"},
		{ssotest.Person{Email: "a@example.com", Token: ssotest.Claims{"aud": []string{c.provider.ClientID, "other"}, "azp": "other"}}, "another application"},
	} {
		row.person.Subject = "someone"
		if page := c.signIn(row.person); !strings.Contains(page.Body, row.says) {
			t.Errorf("%+v was not told %q:\n%s", row.person, row.says, page.Body)
		}
	}
	Equal(t, c.roles(), "ada=owner")
}

func TestATokenSignedWithAKeyThatIsNoLongerPublishedIsRefused(t *testing.T) {
	c := startCompany(t)
	c.join(ssotest.Employee("grace"), "grace").Want(http.StatusOK)
	c.provider.Withdraw()
	c.signIn(ssotest.Employee("grace")).Want(http.StatusForbidden, "its signature")
}

func TestTheOwnersGroupTakesBackOnlyWhatItGave(t *testing.T) {
	c := startCompany(t)
	c.set(func(s *wire.NewSSO) { s.OwnerGroup = "admins" })
	c.link(c.Owner, ssotest.Employee("ada")).Want(http.StatusOK, "is linked")
	c.join(ssotest.Employee("grace", "admins"), "grace")
	c.join(ssotest.Employee("lin"), "lin")
	Equal(t, c.roles(), "ada=owner grace=owner lin=member")
	browser := c.Stranger()
	c.provider.Next(ssotest.Employee("grace", "admins"))
	browser.Get("/sso/acme")
	browser.Post("/settings/members/grace/role", "role", "owner").Want(http.StatusOK)
	c.signIn(ssotest.Employee("grace"))
	c.signIn(ssotest.Employee("lin", "admins"))
	Equal(t, c.roles(), "ada=owner grace=member lin=owner")

	// Someone who is no longer admitted loses the role too.
	c.signIn(ssotest.Person{Subject: "id-of-lin", Email: "lin@other.example"}).Want(http.StatusForbidden)
	Equal(t, c.roles(), "ada=owner grace=member lin=member")
	Equal(t, len(asOwner(c, wire.Audit, wire.AuditFilter{Action: "sso.refuse"}).Events), 1)

	c.signIn(ssotest.Employee("grace", "admins"))
	asOwner(c, wire.SetRole, wire.MemberRole{Name: "grace", Role: model.Owner})
	c.signIn(ssotest.Employee("grace"))
	Equal(t, c.roles(), "ada=owner grace=owner lin=member")

	c.signIn(ssotest.Employee("lin", "admins"))
	asOwner(c, wire.SetRole, wire.MemberRole{Name: "grace", Role: model.Member})
	asOwner(c, wire.SetRole, wire.MemberRole{Name: "ada", Role: model.Member})
	c.signIn(ssotest.Employee("lin")).Want(http.StatusOK)
	Equal(t, c.roles(), "ada=member grace=member lin=owner")
}

func TestLinkingAndRemoval(t *testing.T) {
	c := startCompany(t)
	meg := c.Join("meg", model.Member)
	c.link(meg, ssotest.Person{Subject: "private", Email: "meg@other.example"}).Want(http.StatusForbidden, "in no domain")
	browser := c.As(meg)
	answer := c.beginLink(browser, ssotest.Employee("meg"))
	browser.Post("/logout")
	browser.Get(answer).Want(http.StatusForbidden, "no longer signed in")
	Equal(t, model.And(asOwner(c, wire.ShowSSO, wire.None{}).Unlinked), "ada and meg")

	c.link(meg, ssotest.Employee("meg")).Want(http.StatusOK, "is linked")
	c.signIn(ssotest.Employee("meg")).Want(http.StatusOK, "meg · acme")
	c.link(c.Owner, ssotest.Employee("meg")).Want(http.StatusConflict, "already linked to the member meg")

	asOwner(c, wire.RemoveMember, wire.MemberRef{Name: "meg"})
	c.signIn(ssotest.Employee("meg")).Want(http.StatusForbidden, "was removed from acme")
	c.link(c.Join("megan", model.Member), ssotest.Employee("meg")).Want(http.StatusOK, "is linked")
	c.signIn(ssotest.Employee("meg")).Want(http.StatusOK, "megan · acme")
}

func TestASignInIsShortLivedAndStaysOnThisSite(t *testing.T) {
	c := startCompany(t)
	c.link(c.Owner, ssotest.Employee("ada"))
	for next, want := range map[string]string{"/sessions": "/sessions", "//127.0.0.1:1/context": "/context", "http://127.0.0.1:1/context": "/context", "///127.0.0.1:1/x": "/projects"} {
		c.provider.Next(ssotest.Employee("ada"))
		Equal(t, c.Stranger().Get("/sso/acme?next="+url.QueryEscape(next)).Want(http.StatusOK).Path, want)
	}

	browser := c.Stranger()
	answer := answerFor(t, browser, "/sso/acme")
	state := Must(url.Parse(answer))(t).Query().Get("state")
	browser.Post("/sso/acme/join", "state", state, "name", "eve").Want(http.StatusNotFound)
	browser.Get("/sso/acme/callback?error=access_denied&error_description=Not+assigned&state="+state).Want(http.StatusForbidden, "did not sign you in: Not assigned")
	browser.Get(answer).Want(http.StatusNotFound)

	answer = answerFor(t, browser, "/sso/acme")
	c.set(func(*wire.NewSSO) {})
	browser.Get(answer).Want(http.StatusNotFound)
	answer = answerFor(t, browser, "/sso/acme")
	c.Advance(16 * time.Minute)
	browser.Get(answer).Want(http.StatusNotFound, "has expired")
}

func TestASignInBegunAtAnotherNameOfTheServerMovesToThePublicOne(t *testing.T) {
	c := startCompany(t)
	c.provider.Next(ssotest.Employee("grace"))
	response, err := c.Stranger().HTTP.Get(strings.Replace(c.URL, "127.0.0.1", "localhost", 1) + "/sso/acme")
	Check(t, err)
	defer response.Body.Close()
	Equal(t, response.Request.URL.Path, "/sso/acme/join")
	Equal(t, response.StatusCode, http.StatusOK)
}

func TestAnOfficeBehindOneAddressCanJoinTogether(t *testing.T) {
	c := startCompany(t)
	for i := range 60 {
		name := fmt.Sprint("person", i)
		offer := Must(json.Marshal(servicetest.OfferOf(t, servicetest.NewKey(t), c.Service.Site())))(t)
		var challenge wire.KeyChallenge
		Check(t, json.Unmarshal([]byte(c.Stranger().Do(http.MethodPost, wire.DeviceStartPath, nil, bytes.NewReader(offer)).Want(http.StatusOK).Body), &challenge))
		browser := c.Stranger()
		c.joinIn(browser, ssotest.Employee(name), name).Want(http.StatusOK, name+" · acme")
		browser.Post("/device", "code", string(challenge.Code)).Want(http.StatusOK, "Is this your terminal?")
		browser.Post("/device/confirm", "code", string(challenge.Code)).Want(http.StatusOK, "is signed in")
	}
}

func TestOrganizationsDoNotShareSignIns(t *testing.T) {
	c := startCompany(t, func(c *service.Config) {
		c.Tenancy = model.MultiTenant
		Check(t, c.AllowedHosts.UnmarshalText([]byte("127.0.0.1")))
	})
	key := servicetest.NewKey(t)
	Must(c.Service.Join(t.Context(), path.Base(asOwner(c, wire.CreateOrg, wire.OrgRef{Name: "globex"}).URL), wire.Join{Name: "gus", Key: servicetest.PublicKey(key)}))(t)
	Must(service.Call(t.Context(), c.Service, c.SignIn("globex", key).Actor, wire.SetSSO, c.provider.Settings()))(t)
	c.join(ssotest.Employee("grace"), "grace").Want(http.StatusOK)

	c.provider.Next(ssotest.Employee("grace"))
	browser := c.Stranger()
	answer := answerFor(t, browser, "/sso/globex")
	browser.Get(strings.Replace(answer, "globex", "acme", 1)).Want(http.StatusNotFound)
	browser.Get(answer).Want(http.StatusOK, "Join globex")
}

func TestSettingsAreCheckedAndKeepTheirSecret(t *testing.T) {
	c := startCompany(t)
	var asked atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		http.Error(w, "a private page", http.StatusTeapot)
	}))
	t.Cleanup(other.Close)
	try := func(who servicetest.Person, change func(*wire.NewSSO)) error {
		settings := c.provider.Settings()
		change(&settings)
		return Err(service.Call(t.Context(), c.Service, who.Actor, wire.SetSSO, settings))
	}
	elsewhere := func(s *wire.NewSSO) { s.Issuer = other.URL }
	owner := c.Join("olga", model.Owner)
	Refused(t, try(owner, elsewhere), model.Forbidden, "loopback address")
	Equal(t, asked.Load(), 0)
	err := try(c.Owner, elsewhere)
	Refused(t, err, model.Unavailable, "does not answer as an OpenID Connect provider")
	Equal(t, strings.Contains(err.Error(), "private page"), false)
	Refused(t, try(c.Owner, func(s *wire.NewSSO) { s.Issuer += "/" }), model.Invalid, "calls itself")
	Refused(t, try(c.Owner, func(s *wire.NewSSO) { s.Issuer, s.Secret = ssotest.Start(t).Issuer(), "" }), model.Invalid, "needs its client secret")

	c.As(owner).Post("/settings/sso", "issuer", c.provider.Issuer(), "client_id", c.provider.ClientID, "domains", "@Example.com, b.example", "groups", `eng, "CN=a,OU=b"`).
		Want(http.StatusOK, "Saved.", "example.com, b.example", html.EscapeString(`eng, "CN=a,OU=b"`)).Lacks(c.provider.ClientSecret)
	c.signIn(ssotest.Person{Subject: "x", Groups: []string{"CN=a,OU=b"}}).Want(http.StatusOK, "Join acme")

	c.set(func(s *wire.NewSSO) { s.Secret = "mistyped" })
	c.signIn(ssotest.Employee("grace")).Want(http.StatusForbidden, "client ID and secret").Lacks("mistyped")
	c.provider.QueueError(&mockoidc.ServerError{Code: http.StatusServiceUnavailable})
	c.Stranger().Get("/sso/acme").Want(http.StatusServiceUnavailable)
}
