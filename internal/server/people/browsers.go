package people

import (
	"context"
	"errors"
	"slices"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// askingBrowser returns the hash of the caller's cookie. For any other credential, it returns one that no browser has.
func askingBrowser(who access.Actor) db.TokenHash {
	token, _ := who.Credential.(access.WebCredential)
	return access.HashToken(string(token))
}

// ListBrowsers returns the browsers that are signed in as the caller, oldest first.
func (s *Logins) ListBrowsers(ctx context.Context, who access.Actor, _ wire.None) ([]model.Browser, error) {
	rows, err := s.DB.BrowsersOf(ctx, who.ID)
	browsers := []model.Browser{}
	for _, row := range rows {
		if row.ExpiresAt.After(s.Now()) {
			browsers = append(browsers, model.Browser{
				SignedInAt: row.ExpiresAt.Add(-webSessionLifetime), ExpiresAt: row.ExpiresAt, Current: row.TokenHash == askingBrowser(who),
			})
		}
	}
	slices.SortFunc(browsers, func(a, b model.Browser) int { return a.SignedInAt.Compare(b.SignedInAt) })
	return browsers, err
}

// SignOutOthers signs out all of the caller's browsers but the one that asks, and ends the caller's unused sign-in links.
func (s *Logins) SignOutOthers(ctx context.Context, who access.Actor, _ wire.None) (wire.None, error) {
	return wire.None{}, s.Gate.WriteAndRevoke(ctx, who, who.Self(), func(q *db.Queries) error {
		return errors.Join(q.DeleteOtherLogins(ctx, who.ID, askingBrowser(who)),
			s.Gate.Audit(ctx, q, who, "account.sign-out-others", who.Name, "signed their other browsers out"))
	})
}
