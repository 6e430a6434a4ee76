// Package openid asks an OpenID Connect provider who a person is, by the code flow with PKCE. Every connection is made under
// the address guard. Nothing is cached, so a provider's new key or endpoint counts at once, on every node. Begin at Discover.
package openid

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"mend/internal/model"
	"mend/internal/server/fetch/netguard"
)

const (
	// patience bounds each request to the provider.
	patience      = 10 * time.Second
	maxAnswerSize = 1 << 20
)

// A Client is Mend as one organization has registered it with its provider.
type Client struct {
	model.SSOSettings
	Secret      string
	RedirectURL string
	Guard       netguard.Guard
	Now         func() time.Time
}

// An Attempt holds the values that tie the two halves of one sign-in together.
type Attempt struct{ State, Nonce, Verifier string }

// A Provider is one that has answered Discover.
type Provider struct {
	client Client
	http   *http.Client
	oidc   *oidc.Provider
	oauth  oauth2.Config
}

// Discover reads the provider's description of itself.
func Discover(ctx context.Context, client Client) (*Provider, error) {
	transport := client.Guard.Transport(patience)
	transport.DisableKeepAlives = true
	p := &Provider{client: client, http: &http.Client{Transport: boundedTransport{transport}, CheckRedirect: checkRedirect, Timeout: patience}}
	var err error
	if p.oidc, err = oidc.NewProvider(oidc.ClientContext(ctx, p.http), client.Issuer); err != nil {
		if other, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok {
			return nil, model.Invalid.Errorf("the provider at %q calls itself %q, and the issuer must be exactly that", client.Issuer, quotable(other.Discovered))
		}
		return nil, cmp.Or(unreachable(err), model.Unavailable.Errorf("%q does not answer as an OpenID Connect provider", client.Issuer).
			WithHint("check that %s/.well-known/openid-configuration opens", strings.TrimSuffix(client.Issuer, "/")))
	}
	var described struct {
		Keys   string   `json:"jwks_uri"`
		Scopes []string `json:"scopes_supported"`
	}
	err = p.oidc.Claims(&described)
	for _, endpoint := range []string{p.oidc.Endpoint().AuthURL, p.oidc.Endpoint().TokenURL, described.Keys} {
		if parsed, malformed := url.Parse(endpoint); err != nil || malformed != nil || !model.IsProtectedURL(parsed) {
			return nil, model.Invalid.Errorf("the provider at %q does not name https addresses for signing in, for tokens and for its keys", client.Issuer)
		}
	}
	p.oauth = oauth2.Config{
		ClientID: client.ClientID, ClientSecret: client.Secret, RedirectURL: client.RedirectURL, Endpoint: p.oidc.Endpoint(),
		Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}
	// Some providers send groups only for this scope, and others refuse a scope that they do not know.
	if client.UsesGroups() && slices.Contains(described.Scopes, "groups") {
		p.oauth.Scopes = append(p.oauth.Scopes, "groups")
	}
	return p, nil
}

// SignInURL returns the provider's page to which the browser is sent.
func (p *Provider) SignInURL(attempt Attempt) string {
	return p.oauth.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier))
}

// Redeem trades the code that a browser brought back for the person whom the provider vouches for.
func (p *Provider) Redeem(ctx context.Context, attempt Attempt, code string) (Person, error) {
	ctx = oidc.ClientContext(ctx, p.http)
	tokens, err := p.oauth.Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return Person{}, explainExchange(err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := p.oidc.VerifierContext(ctx, &oidc.Config{ClientID: p.client.ClientID, Now: p.client.Now}).Verify(ctx, raw)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return Person{}, refuse("it has expired").WithHint("try again; if it happens again, the clock of the server or of the provider is wrong")
	} else if err != nil {
		return Person{}, &RefusedToken{err}
	}
	var said claims
	switch err := token.Claims(&said); {
	case err != nil || token.Subject == "" || len(token.Subject) > maxSubjectLength || !model.Printable(token.Subject):
		return Person{}, refuse("it does not say who you are")
	case token.Nonce != attempt.Nonce:
		return Person{}, refuse("it was made for another sign-in")
	case len(token.Audience) > 1 && said.text("azp") != "" && said.text("azp") != p.client.ClientID:
		return Person{}, refuse("it was made for another application")
	}
	if said.lacks(p.client.SSOSettings) && p.oidc.UserInfoEndpoint() != "" {
		if err := p.addUserInfo(ctx, tokens, token.Subject, said); err != nil {
			return Person{}, err
		}
	}
	return said.person(token.Subject, p.client.SSOSettings), nil
}

// addUserInfo adds the claims that some providers leave out of an ID token. A failure is an error, because a person who seems
// to have no groups may lose their role.
func (p *Provider) addUserInfo(ctx context.Context, tokens *oauth2.Token, subject string, said claims) error {
	var more claims
	info, err := p.oidc.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err == nil {
		err = info.Claims(&more)
	}
	if err != nil {
		return cmp.Or(unreachable(err), model.Unavailable.Errorf("the provider did not give your email address and groups").WithHint("try again"))
	}
	if info.Subject != subject {
		return refuse("its details are of another person")
	}
	said.add(more)
	return nil
}
