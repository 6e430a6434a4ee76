package people

import (
	"context"
	"errors"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

const (
	// justSignedIn is how long after a sign-in at the provider another is not worth the trip.
	justSignedIn = 2 * time.Minute
	// reprieveTime is long enough to link an account, or to mend the settings of a provider that lets nobody in.
	reprieveTime = time.Hour
)

// ShowLapse returns how long a sign-in lasts in the caller's organization, and when theirs ends.
func (s *Logins) ShowLapse(ctx context.Context, who access.Actor, _ wire.None) (model.Lapse, error) {
	rule, err := s.DB.LapseRuleOf(ctx, who.OrgID)
	if err != nil {
		return model.Lapse{}, db.UnlessMissing(err)
	}
	lapse := model.Lapse{After: model.LapseTime(time.Duration(rule.Minutes) * time.Minute), At: who.LapsesAt}
	identity, err := s.DB.IdentityOf(ctx, who.ID)
	lapse.Unlinked = db.IsMissing(err)
	lapse.Renewable = err == nil && s.Now().Sub(identity.SignedInAt) > justSignedIn
	return lapse, db.UnlessMissing(err)
}

// SetLapse sets how long a sign-in lasts. When it is turned on, everyone has that long from now.
func (s *Logins) SetLapse(ctx context.Context, who access.Actor, req wire.LapseRule) (model.Lapse, error) {
	err := s.Gate.WriteAndRevoke(ctx, who, access.Everyone, func(q *db.Queries) error {
		if req.After == 0 {
			return errors.Join(q.DeleteLapseRule(ctx, who.OrgID), s.Gate.Audit(ctx, q, who, "sso.lapse", who.Org, "sign-ins never lapse"))
		}
		if _, err := q.ProviderOf(ctx, who.OrgID); err != nil {
			return db.OrElse(err, model.Conflict.Errorf("%s has no single sign-on, so nobody could sign in again", who.Org).WithHint("set up single sign-on first"))
		}
		identity, err := q.IdentityOf(ctx, who.ID)
		if err != nil {
			return db.OrElse(err, model.Conflict.Errorf("your own account is not linked to single sign-on, so this would lock you out").
				WithHint("link it first, in Settings → Your account"))
		}
		after := time.Duration(req.After)
		if rule, err := q.LapseRuleOf(ctx, who.OrgID); db.UnlessMissing(err) != nil {
			return err
		} else if oldest := s.Now().Add(-after); err == nil && after < time.Duration(rule.Minutes)*time.Minute && !rule.Since.After(oldest) && !identity.SignedInAt.After(oldest) {
			return model.Conflict.Errorf("you last signed in over %s ago, so this would cut you off at once", req.After).
				WithFields(model.CodeSignInTooOld, model.ErrorFields{URL: s.Site.URL, Name: who.Org})
		}
		return errors.Join(q.PutLapseRule(ctx, who.OrgID, int64(after/time.Minute), s.Now()),
			s.Gate.Audit(ctx, q, who, "sso.lapse", who.Org, "sign-ins lapse after "+req.After.String()))
	})
	if err == nil {
		who, err = s.Gate.Identify(ctx, who.Credential)
	}
	if model.IsLapsed(err) { // the caller had only the operator's reprieve
		return model.Lapse{After: req.After, At: s.Now()}, nil
	} else if err != nil {
		return model.Lapse{}, err
	}
	return s.ShowLapse(ctx, who, wire.None{})
}

// requireNoLapseRule refuses to make an account that the provider has not vouched for, where sign-ins lapse. Someone who is
// about to leave could otherwise keep an invite, or a second account, as a way back in.
func requireNoLapseRule(ctx context.Context, q *db.Queries, org model.OrgID) error {
	if _, err := q.LapseRuleOf(ctx, org); err != nil {
		return db.UnlessMissing(err)
	}
	return model.Conflict.Errorf("this organization requires single sign-on, so people get in only through its provider").
		WithHint("open the server's web address, and sign in there")
}

// reprieve lets an account in for a short time without the provider. It is for the server's operator.
func (s *Logins) reprieve(ctx context.Context, q *db.Queries, who access.Actor) error {
	if _, err := q.LapseRuleOf(ctx, who.OrgID); err != nil {
		return db.UnlessMissing(err)
	}
	return errors.Join(q.PutReprieve(ctx, who.ID, s.Now().Add(reprieveTime)),
		s.Gate.Audit(ctx, q, who, "sso.reprieve", who.Name, "may work for an hour without single sign-on"))
}
