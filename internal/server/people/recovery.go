package people

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// A recovery link is the sign-in link that an owner makes for someone who has no key. The owner could use it too, so it
// never opens the person's account. It ends that account, as a removal does, and makes a new one with the same name, role and
// shared work. All that is private belongs to the old account's id, and so is erased or out of reach.

const recoveryLinkLifetime = 24 * time.Hour

var errDeadRecoveryLink = model.NotFound.Errorf("this sign-in link has been used or cancelled, or has expired").WithHint("ask an owner for a new one")

func hasSignInKey(ctx context.Context, q *db.Queries, id model.AccountID) (bool, error) {
	keys, err := q.KeysOf(ctx, id)
	return slices.ContainsFunc(keys, func(key db.SSHKey) bool { return !key.Limited }), err
}

// CreateRecoveryLink returns a sign-in link for someone else, in place of any earlier one.
func (s *Members) CreateRecoveryLink(ctx context.Context, who access.Actor, req wire.MemberRef) (model.Link, error) {
	token, expires := rand.Text(), s.Now().Add(recoveryLinkLifetime)
	err := s.Gate.Write(ctx, who, func(q *db.Queries) error {
		row, err := findMember(ctx, q, who, req.Name)
		if err := cmp.Or(err, requireNoLapseRule(ctx, q, who.OrgID)); err != nil {
			return err
		}
		switch hasKey, err := hasSignInKey(ctx, q, row.ID); {
		case err != nil:
			return err
		case row.ID == who.ID:
			return model.Conflict.Errorf("you cannot make this kind of link for yourself").WithHint("sign in with an SSH key of your own")
		case hasKey:
			return model.Conflict.Errorf("%s has an SSH key, and signs in with that", row.Name).
				WithHint("if it is lost, the server's operator can make them a link that erases nothing")
		case row.Operator:
			return model.Forbidden.Errorf("%s is an operator, so their link is made on the server's machine", row.Name)
		}
		return errors.Join(q.PutRecoveryLink(ctx, db.PutRecoveryLinkParams{AccountID: row.ID, TokenHash: access.HashToken(token), CreatorID: who.ID, ExpiresAt: expires}),
			s.Gate.Audit(ctx, q, who, "member.link", row.Name, "made a sign-in link for them"))
	})
	if err != nil {
		return model.Link{}, err
	}
	return s.Logins.newLink("/recover/", token, expires), nil
}

// ShowStanding tells the caller whether they could sign in again, and whether an owner's link for them is open.
func (s *Members) ShowStanding(ctx context.Context, who access.Actor, _ wire.None) (standing model.Standing, err error) {
	if standing.HasKey, err = hasSignInKey(ctx, s.DB, who.ID); err != nil || standing.HasKey {
		return standing, err
	}
	_, err = s.DB.IdentityOf(ctx, who.ID)
	if standing.SignsOn = err == nil; db.UnlessMissing(err) != nil {
		return standing, err
	}
	link, err := s.DB.RecoveryLinkFor(ctx, who.ID, s.Now())
	if db.IsMissing(err) {
		return standing, nil
	} else if err == nil {
		standing.LinkBy, err = s.DB.AccountName(ctx, link.CreatorID)
	}
	return standing, err
}

// CancelRecoveryLink ends the link that an owner made for the caller, if there is one.
func (s *Members) CancelRecoveryLink(ctx context.Context, who access.Actor, _ wire.None) (wire.None, error) {
	return wire.None{}, s.Gate.Write(ctx, who, func(q *db.Queries) error {
		if count, err := q.DeleteRecoveryLinkFor(ctx, who.ID); err != nil || count == 0 {
			return err
		}
		return s.Gate.Audit(ctx, q, who, "member.cancel-link", who.Name, "cancelled an owner's sign-in link")
	})
}

func (s *Members) findRecovery(ctx context.Context, q *db.Queries, token string) (db.Account, model.Recovery, error) {
	link, err := q.RecoveryLinkByToken(ctx, access.HashToken(token), s.Now())
	if err != nil {
		return db.Account{}, model.Recovery{}, db.OrElse(err, errDeadRecoveryLink)
	}
	row, err := q.AccountWithOrg(ctx, link.AccountID)
	if err != nil {
		return db.Account{}, model.Recovery{}, db.OrElse(err, errDeadRecoveryLink)
	}
	creator, err := q.AccountName(ctx, link.CreatorID)
	return row.Account, model.Recovery{Account: access.AccountOf(row.Account, row.Org), CreatedBy: creator}, cmp.Or(err, requireNoLapseRule(ctx, q, row.Account.OrgID))
}

// PeekRecoveryLink says whom a link is for and who made it, without using it up.
func (s *Members) PeekRecoveryLink(ctx context.Context, token string) (model.Recovery, error) {
	_, recovery, err := s.findRecovery(ctx, s.DB, token)
	return recovery, err
}

// RedeemRecoveryLink uses up a link, and signs a browser in to the account that takes the old one's place.
func (s *Members) RedeemRecoveryLink(ctx context.Context, token string) (session WebSession, err error) {
	err = s.Gate.RevokeAsServer(ctx, func(q *db.Queries) error {
		former, recovery, err := s.findRecovery(ctx, q, token)
		if err != nil {
			return err
		}
		who := access.Actor{Account: recovery.Account, OrgID: former.OrgID, Credential: access.WebCredential("")}
		reason := fmt.Sprintf("a sign-in link that %s made for %s was used on %s, which signed this browser out and erased your private settings and files",
			recovery.CreatedBy, former.Name, s.Logins.today())
		if err := errors.Join(s.endAccount(ctx, q, who, former, reason),
			q.UpdateAccount(ctx, db.UpdateAccountParams{ID: former.ID, Role: former.Role, Removed: true})); err != nil {
			return err
		}
		if who.ID, err = insertAccount(ctx, q, who.OrgID, who.Account); err != nil {
			return err
		}
		session, err = s.Logins.insertLogin(ctx, q, who.ID, db.BrowserSession, webSessionLifetime)
		return cmp.Or(err, q.MoveProjects(ctx, who.ID, former.ID), q.MoveHandedProjects(ctx, &who.ID, &former.ID),
			q.MoveSharedSources(ctx, &who.ID, &former.ID), q.MoveProposals(ctx, who.ID, former.ID),
			s.Gate.Audit(ctx, q, who, "member.recover", who.Name, "signed in with a link from "+string(recovery.CreatedBy)+", which erased their private data"))
	})
	if err == nil {
		s.Purges.EraseScoped(ctx)
	}
	return session, err
}
