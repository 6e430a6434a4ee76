// Package ssotest runs an OpenID Connect provider on loopback. The protocol is mockoidc's; this package only chooses who signs
// in, and what is wrong with their token.
package ssotest

import (
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"mend/internal/model"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
)

// Domain is the one that Settings admits.
const Domain = "example.com"

// A Provider signs in whoever Next names, without asking anything.
type Provider struct {
	*mockoidc.MockOIDC
	t testing.TB
	// mu is held for each request, because mockoidc has no locks of its own.
	mu sync.Mutex
	// published, if set, is served in place of the key that signs.
	published []byte
}

// Start runs a provider until the test ends. Its tokens last a year, so that a test may move the server's clock on.
func Start(t testing.TB) *Provider {
	t.Helper()
	p := &Provider{MockOIDC: testenv.Must(mockoidc.NewServer(nil))(t), t: t}
	p.AccessTTL, p.CodeChallengeMethodsSupported = 365*24*time.Hour, []string{"S256"}
	testenv.Check(t, p.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			p.mu.Lock()
			defer p.mu.Unlock()
			// mockoidc would let a client leave these out.
			if query := r.URL.Query(); r.URL.Path == mockoidc.AuthorizationEndpoint && (query.Get("code_challenge") == "" || query.Get("nonce") == "") {
				http.Error(w, "PKCE and a nonce are required", http.StatusBadRequest)
				return
			}
			if r.URL.Path == mockoidc.JWKSEndpoint && p.published != nil {
				_, _ = w.Write(p.published) // the client reports a short answer
				return
			}
			next.ServeHTTP(w, r)
		})
	}))
	testenv.Check(t, p.Start(testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t), nil))
	t.Cleanup(func() { _ = p.Server.Close() })
	return p
}

// Settings returns the request that makes this an organization's provider.
func (p *Provider) Settings() wire.NewSSO {
	return wire.NewSSO{SSOSettings: model.SSOSettings{Issuer: p.Issuer(), ClientID: p.ClientID, Domains: []string{Domain}}, Secret: p.ClientSecret}
}

// Next says who the next browser to arrive is.
func (p *Provider) Next(person Person) { p.QueueUser(user{person}) }

// RotateKey replaces the key that the provider signs with and publishes.
func (p *Provider) RotateKey() {
	key := testenv.Must(mockoidc.RandomKeypair(2048))(p.t)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Keypair = key
}

// Withdraw publishes a new key, and goes on signing with the old one.
func (p *Provider) Withdraw() {
	keys := testenv.Must(testenv.Must(mockoidc.RandomKeypair(2048))(p.t).JWKS())(p.t)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.published = keys
}

// A Person is someone with an account at the provider.
type Person struct {
	Subject, Email string
	Unverified     bool
	Groups         []string
	// Token and UserInfo replace claims of the ID token, and of the answer of the UserInfo endpoint. A nil value drops a claim.
	Token, UserInfo Claims
}

// Claims are a JSON object.
type Claims = jwt.MapClaims

// Employee returns a person with a verified address at Domain.
func Employee(name string, groups ...string) Person {
	return Person{Subject: "id-of-" + name, Email: name + "@" + Domain, Groups: groups}
}

type user struct{ Person }

func (u user) ID() string { return u.Subject }

func (u user) claims(replaced Claims) Claims {
	claims := Claims{"sub": u.Subject, "email": u.Email, "email_verified": !u.Unverified, "groups": append([]string{}, u.Groups...)}
	maps.Copy(claims, replaced)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

func (u user) Userinfo([]string) ([]byte, error) { return json.Marshal(u.claims(u.UserInfo)) }

func (u user) Claims(_ []string, standard *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	var claims Claims
	encoded, err := json.Marshal(standard)
	if err == nil {
		err = json.Unmarshal(encoded, &claims)
	}
	maps.Copy(claims, u.Token)
	return u.claims(claims), err
}
