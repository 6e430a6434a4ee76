package people

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"golang.org/x/crypto/ssh"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// Logins turns SSH keys and sign-in links into credentials.
type Logins struct {
	DB   *db.Queries
	Now  func() time.Time
	Site model.Site

	Gate *access.Gate
}

// FindKey returns the credential of a registered key. The SSH user name picks the organization, if the server holds several. The
// caller must check that the client has the private key.
func (s *Logins) FindKey(ctx context.Context, user string, key ssh.PublicKey) (access.KeyCredential, error) {
	org, err := s.findOrg(ctx, model.Name(user))
	if err != nil {
		return "", err
	}
	row, err := s.DB.KeyByFingerprint(ctx, org.ID, ssh.FingerprintSHA256(key))
	return access.KeyCredential(row.ID), db.OrElse(err, model.Forbidden.Errorf("the key is not registered"))
}

func (s *Logins) findOrg(ctx context.Context, name model.Name) (db.Org, error) {
	missing := model.NotFound.Errorf("organization %q was not found", name)
	if s.Site.Tenancy == model.MultiTenant {
		org, err := s.DB.OrgByName(ctx, name)
		return org, db.OrElse(err, missing)
	}
	orgs, err := s.DB.ListOrgs(ctx)
	if err != nil {
		return db.Org{}, err
	}
	if len(orgs) == 0 {
		return db.Org{}, missing
	}
	return orgs[0], nil
}

const (
	loginLinkLifetime  = 15 * time.Minute
	webSessionLifetime = 30 * 24 * time.Hour
)

// A WebSession is what a browser keeps in its cookie.
type WebSession struct {
	Token     string
	ExpiresAt time.Time
}

// ShowSite returns how people reach the server.
func (s *Logins) ShowSite(context.Context, access.Actor, wire.None) (model.Site, error) {
	return s.Site, nil
}

func (s *Logins) newLink(path, token string, expires time.Time) model.Link {
	return model.Link{URL: s.Site.URL + path + token, ExpiresAt: expires, Loopback: s.Site.Loopback}
}

func (s *Logins) insertLogin(ctx context.Context, q *db.Queries, account model.AccountID, purpose db.LoginPurpose, lifetime time.Duration) (WebSession, error) {
	login := WebSession{Token: rand.Text(), ExpiresAt: s.Now().Add(lifetime)}
	return login, errors.Join(q.DeleteExpiredLogins(ctx, s.Now()), q.InsertLogin(ctx, db.InsertLoginParams{
		TokenHash: access.HashToken(login.Token), Purpose: purpose, AccountID: account, ExpiresAt: login.ExpiresAt,
	}))
}

// CreateLoginLink returns a link that signs one browser in as the caller.
func (s *Logins) CreateLoginLink(ctx context.Context, who access.Actor, _ wire.None) (model.Link, error) {
	var login WebSession
	err := s.Gate.Write(ctx, who, func(q *db.Queries) (err error) {
		if login, err = s.insertLogin(ctx, q, who.ID, db.LoginLink, loginLinkLifetime); err != nil {
			return err
		}
		return s.Gate.Audit(ctx, q, who, "account.link", who.Name, "made a sign-in link")
	})
	if err != nil {
		return model.Link{}, err
	}
	return s.newLink("/login/", login.Token, login.ExpiresAt), nil
}

var errDeadLoginLink = model.NotFound.Errorf("this sign-in link has been used, or has expired").WithCode(model.CodeSignInLinkDead)

// PeekLoginLink returns the account that a sign-in link is for, without using the link up.
func (s *Logins) PeekLoginLink(ctx context.Context, token string) (model.Account, error) {
	id, err := s.DB.LoginHolder(ctx, access.HashToken(token), db.LoginLink, s.Now())
	if err != nil {
		return model.Account{}, db.OrElse(err, errDeadLoginLink)
	}
	who, err := s.Gate.Identify(ctx, access.AccountCredential(id))
	return who.Account, err
}

// RedeemLoginLink uses up a link for a browser's session.
func (s *Logins) RedeemLoginLink(ctx context.Context, token string) (session WebSession, err error) {
	err = s.Gate.WriteAsServer(ctx, func(q *db.Queries) error {
		id, err := q.LoginHolder(ctx, access.HashToken(token), db.LoginLink, s.Now())
		if err != nil {
			return db.OrElse(err, errDeadLoginLink)
		}
		if session, err = s.insertLogin(ctx, q, id, db.BrowserSession, webSessionLifetime); err != nil {
			return err
		}
		return q.DeleteLogin(ctx, access.HashToken(token))
	})
	return session, err
}

// SignOut ends the browser session that made this request.
func (s *Logins) SignOut(ctx context.Context, who access.Actor) error {
	return s.Gate.WriteAndRevoke(ctx, who, who.Self(), func(q *db.Queries) error { return q.DeleteLogin(ctx, askingBrowser(who)) })
}
