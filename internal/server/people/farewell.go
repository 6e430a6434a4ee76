package people

import (
	"context"
	"errors"
	"time"

	"golang.org/x/crypto/ssh"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
)

// keyFarewellLifetime is how long a removed key is told why. A browser is told for as long as its cookie lasts.
const keyFarewellLifetime = 90 * 24 * time.Hour

// leaveFarewells stores reason for each of an account's browsers and keys, before they are deleted. CI keys get none, because
// others read their jobs' logs.
func (s *Logins) leaveFarewells(ctx context.Context, q *db.Queries, account db.Account, reason string) error {
	put := func(proof string, until time.Time) error {
		return q.PutFarewell(ctx, db.PutFarewellParams{Proof: proof, OrgID: account.OrgID, Name: account.Name, Reason: reason, ExpiresAt: until})
	}
	browsers, err := q.BrowsersOf(ctx, account.ID)
	if err != nil {
		return err
	}
	keys, err := q.KeysOf(ctx, account.ID)
	for _, browser := range browsers {
		err = errors.Join(err, put(string(browser.TokenHash), browser.ExpiresAt))
	}
	for _, key := range keys {
		if !key.Limited {
			err = errors.Join(err, put(key.Fingerprint, s.Now().Add(keyFarewellLifetime)))
		}
	}
	return errors.Join(err, q.DeleteExpiredFarewells(ctx, s.Now()))
}

// BrowserFarewell returns why the browser with this token was signed out by someone else or has lapsed, or "".
func (s *Logins) BrowserFarewell(ctx context.Context, token access.WebCredential) (string, error) {
	if _, err := s.Gate.Identify(ctx, token); model.IsLapsed(err) {
		if own, ok := errors.AsType[*model.Error](err); ok && own.Hint != "" {
			return own.Message + "; " + own.Hint, nil
		}
		return err.Error(), nil
	}
	rows, err := s.DB.FarewellsFor(ctx, string(access.HashToken(string(token))), s.Now())
	if len(rows) == 0 {
		return "", err
	}
	return rows[0].Reason, err
}

// KeyFarewell returns why a key no longer signs in, or "". The caller must tell only a client that has proved that it has the
// private key.
func (s *Logins) KeyFarewell(ctx context.Context, user string, key ssh.PublicKey) (string, error) {
	org, err := s.findOrg(ctx, model.Name(user))
	if err != nil {
		return "", err
	}
	rows, err := s.DB.FarewellsFor(ctx, ssh.FingerprintSHA256(key), s.Now())
	for _, row := range rows {
		if row.OrgID == org.ID {
			return row.Reason, nil
		}
	}
	return "", err
}

func (s *Logins) today() string { return s.Now().UTC().Format("2 January 2006") }
