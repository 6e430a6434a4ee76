package webui

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/wire"
)

const (
	chooseOrgPath = "/sso"
	linkPath      = accountPath + "/link"
)

func ssoRoutes() []route {
	return []route{
		{"GET " + chooseOrgPath, public, chooseOrg, 0},
		{"GET /sso/{name}", inSignOn, limitStarts(beginSignOn), 0},
		{"GET /sso/{name}/callback", inSignOn, finishSignOn, 0},
		{"GET /sso/{name}/join", inSignOn, showNewcomer, 0},
		{"POST /sso/{name}/join", inSignOn, submit(joinBySignOn, showNewcomer), 0},
		{"POST " + linkPath, signedIn, submit(beginLink, showAccount), 0},

		{"GET " + ssoPath, signedIn, showSSO, 0},
		{"POST " + ssoPath, signedIn, submit(setSSO, showSSO), 0},
		{"POST " + ssoOffPath, signedIn, submit(removeSSO, showSSO), 0},
		{"POST " + extendPath, signedIn, submit(extendSignIn, showSSO), 0},
		{"POST " + readmitPath, signedIn, submit(readmit, showSSO), 0},
	}
}

// signOnURL returns the address that signs a browser in at org's provider, and then leads to the local page next, if it is set.
func signOnURL(org model.Name, next string) string {
	if next == "" {
		return model.SignOnPath(org)
	}
	return model.SignOnPath(org) + "?next=" + url.QueryEscape(next)
}

// signOnOffer offers nothing if the service fails, because the page that asks is already one for an error.
func signOnOffer(v *visit) service.SignOnOffer {
	offer, _ := v.door.service.OfferSignOn(v.ctx())
	return offer
}

// identity returns the zero Identity if the service fails, and the page is then shown without it.
func identity(v *visit) model.Identity {
	found, _ := call(v, wire.ShowIdentity, wire.None{})
	return found
}

// browserSecret returns the secret that ties a sign-in to this browser, and keeps its cookie from ending midway.
func (v *visit) browserSecret() string {
	v.setCookie(browserCookie, cmp.Or(v.cookie(browserCookie), rand.Text()), browserLifetime)
	return v.cookie(browserCookie)
}

func (v *visit) signOnRef() (service.SignOnRef, error) {
	org, err := v.name()
	return service.SignOnRef{Org: org, Browser: v.cookie(browserCookie), State: v.r.Form.Get("state")}, err
}

func chooseOrg(v *visit) error {
	org := model.NameFrom(v.query("org"))
	if org == "" {
		return v.redirect("/projects")
	}
	return v.render(leavingPage(signOnURL(org, "")))
}

func beginSignOn(v *visit) error {
	org, err := v.name()
	if err != nil {
		return err
	}
	// A cookie is for one host name, and the provider sends the browser back to the public one. A proxy may rewrite the Host
	// header, so the browser is moved only once.
	if _, host, _ := strings.Cut(v.door.service.Site().URL, "://"); host != v.r.Host && !v.r.Form.Has("moved") {
		v.r.Form.Set("moved", "")
		http.Redirect(v.w, v.r, v.door.service.Site().URL+model.SignOnPath(org)+"?"+v.r.Form.Encode(), http.StatusSeeOther)
		return nil
	}
	provider, err := v.door.service.BeginSignOn(v.ctx(), org, v.browserSecret())
	if err != nil {
		return err
	}
	if next := localURL(v.query("next")); next != nil {
		v.setCookie(returnCookie, url.QueryEscape(next.String()), returnLifetime)
	}
	http.Redirect(v.w, v.r, provider, http.StatusSeeOther)
	return nil
}

func beginLink(v *visit) error {
	provider, err := v.door.service.BeginLink(v.ctx(), v.who, v.browserSecret())
	if err != nil {
		return err
	}
	return v.render(leavingPage(provider))
}

func finishSignOn(v *visit) error {
	ref, err := v.signOnRef()
	if err != nil {
		return err
	}
	arrival, err := v.door.service.FinishSignOn(v.ctx(), service.ProviderAnswer{
		SignOnRef: ref, Code: v.query("code"), Error: v.query("error"), ErrorDescription: v.query("error_description"),
		Session: service.WebCredential(v.cookie(sessionCookie)),
	})
	switch {
	case err != nil:
		return err
	case arrival.New:
		return v.redirect(joinPath(ref) + "?state=" + url.QueryEscape(ref.State))
	case arrival.Linked:
		v.keepSession(arrival.Session)
		return v.done(accountPath, "Your account is linked. You can now sign in with single sign-on.")
	default:
		return v.enter(arrival.Session)
	}
}

func joinPath(ref service.SignOnRef) string { return model.SignOnPath(ref.Org) + "/join" }

func showNewcomer(v *visit) error {
	ref, err := v.signOnRef()
	if err != nil {
		return err
	}
	newcomer, err := v.door.service.PeekNewcomer(v.ctx(), ref)
	if err != nil {
		return err
	}
	return v.render(newcomerPage(v, ref, newcomer))
}

func joinBySignOn(v *visit) error {
	ref, err := v.signOnRef()
	if err != nil {
		return err
	}
	name, err := model.ParseName(v.form("name"))
	if err != nil {
		return err
	}
	session, err := v.door.service.JoinBySignOn(v.ctx(), ref, name)
	if err != nil {
		return err
	}
	return v.enter(session)
}
