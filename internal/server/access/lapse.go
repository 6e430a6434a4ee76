package access

import (
	"context"
	"errors"
	"slices"
	"time"

	"mend/internal/model"
	"mend/internal/server/db"
)

// The time to sign in again belongs to the account, and not to each key or browser. So no key, link or browser that a person adds
// can outlast it, and one sign-in at the provider renews them all.

// lapseTime returns when an account's keys and browsers lapse under a rule of so many minutes. It returns an error if they have,
// and the zero time for a bot.
func (s *Gate) lapseTime(ctx context.Context, who Actor, minutes int64) (lapsesAt time.Time, _ error) {
	rows, err := s.DB.SignInTimesOf(ctx, who.ID)
	if err != nil || len(rows) == 0 {
		return lapsesAt, err
	}
	// Only an account that was never linked can be a bot.
	if rows[0].SignedInAt == nil {
		bots, err := s.DB.BotsOf(ctx, who.OrgID)
		if err != nil || slices.ContainsFunc(bots, func(bot db.BotsOfRow) bool { return bot.Name == who.Name }) {
			return lapsesAt, err
		}
	}
	after := time.Duration(minutes) * time.Minute
	extend := func(until time.Time) {
		if until.After(lapsesAt) {
			lapsesAt = until
		}
	}
	// A sign-in at an earlier provider counts, so that changing the provider leaves people time to link again.
	for _, row := range rows {
		extend(row.Since.Add(after))
		if row.SignedInAt != nil {
			extend(row.SignedInAt.Add(after))
		}
		if row.ReprievedUntil != nil {
			extend(*row.ReprievedUntil)
		}
	}
	if s.Now().Before(lapsesAt) {
		return lapsesAt, nil
	}
	lapsed := model.Forbidden.Errorf("your sign-in has lapsed: %s asks for a fresh one every %s", who.Org, model.LapseTime(after)).
		WithFields(model.CodeSignInLapsed, model.ErrorFields{URL: s.Site.URL})
	if _, err := s.DB.IdentityOf(ctx, who.ID); err != nil {
		return lapsesAt, db.OrElse(err, lapsed.WithMessage(lapsed.Message+", and your account is not linked to its single sign-on").
			WithHint("ask an owner for more time, and then link your account in Settings → Your account"))
	}
	return lapsesAt, lapsed
}

// IsCutOff reports whether an error from Identify says that the credential does not work, and not that it could not be checked.
func IsCutOff(err error) bool { return errors.Is(err, ErrSignedOut) || model.IsLapsed(err) }
