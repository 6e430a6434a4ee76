package people

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// Invites lets people join an organization, and the operator start one.
type Invites struct {
	DB   *db.Queries
	Now  func() time.Time
	Site model.Site

	Gate    *access.Gate
	Logins  *Logins
	Members *Members
}

const (
	defaultInviteHours = 7 * 24
	maxInviteHours     = 30 * 24
)

// CreateInvite returns a link with which one person makes an account.
func (s *Invites) CreateInvite(ctx context.Context, who access.Actor, req wire.NewInvite) (made model.Invite, err error) {
	err = s.Gate.Write(ctx, who, func(q *db.Queries) (err error) {
		if err := requireNoLapseRule(ctx, q, who.OrgID); err != nil {
			return err
		}
		if made, err = s.insertInvite(ctx, q, who, db.Org{ID: who.OrgID, Name: who.Org}, req); err != nil {
			return err
		}
		return s.Gate.Audit(ctx, q, who, "invite.create", model.Name(made.ID), "for one "+string(made.Role))
	})
	return made, err
}

func (s *Invites) insertInvite(ctx context.Context, q *db.Queries, who access.Actor, org db.Org, req wire.NewInvite) (model.Invite, error) {
	role, hours := cmp.Or(req.Role, model.Member), cmp.Or(req.Hours, defaultInviteHours)
	if err := role.Check(); err != nil {
		return model.Invite{}, err
	}
	if hours < 1 || hours > maxInviteHours {
		return model.Invite{}, model.Invalid.Errorf("an invite lasts from 1 to %d hours", maxInviteHours)
	}
	token := rand.Text()
	row := db.Invite{
		ID: model.NewID[model.InviteID](), TokenHash: access.HashToken(token), OrgID: org.ID, Role: role, CreatorID: who.ID,
		CreatedAt: s.Now(), ExpiresAt: s.Now().Add(time.Duration(hours) * time.Hour),
	}
	made := describeInvite(db.InviteByTokenRow{Invite: row, Org: org.Name, Creator: who.Name})
	made.Link = s.Logins.newLink("/invite/", token, row.ExpiresAt)
	made.Loopback = made.Loopback || model.IsLoopback(s.Site.SSH)
	return made, q.InsertInvite(ctx, db.InsertInviteParams(row))
}

func describeInvite(row db.InviteByTokenRow) model.Invite {
	return model.Invite{
		ID: row.Invite.ID, Org: row.Org, Role: row.Invite.Role, CreatedBy: row.Creator, CreatedAt: row.Invite.CreatedAt,
		Link: model.Link{ExpiresAt: row.Invite.ExpiresAt},
	}
}

// ListInvites returns the invites that can still be used.
func (s *Invites) ListInvites(ctx context.Context, who access.Actor, _ wire.None) ([]model.Invite, error) {
	rows, err := s.DB.OpenInvites(ctx, who.OrgID, s.Now())
	if err != nil {
		return nil, err
	}
	return db.Convert(rows, func(row db.OpenInvitesRow) (model.Invite, error) {
		return describeInvite(db.InviteByTokenRow(row)), nil
	})
}

// RevokeInvite makes an invite's link stop working.
func (s *Invites) RevokeInvite(ctx context.Context, who access.Actor, req wire.InviteRef) (model.Invite, error) {
	var found model.Invite
	err := s.Gate.Write(ctx, who, func(q *db.Queries) error {
		// The transaction keeps anyone from using the invite between this list and the deletion.
		open, err := s.ListInvites(ctx, who, wire.None{})
		if err != nil {
			return err
		}
		for _, found = range open {
			if found.ID == req.ID {
				return errors.Join(q.DeleteInvite(ctx, found.ID), s.Gate.Audit(ctx, q, who, "invite.revoke", model.Name(found.ID), ""))
			}
		}
		return model.NotFound.Errorf("there is no open invite %q", model.Shorten(string(req.ID), model.MaxNameLength)).WithCode(model.CodeInviteNotFound)
	})
	return found, err
}

func (s *Invites) findInvite(ctx context.Context, q *db.Queries, token string) (db.InviteByTokenRow, error) {
	row, err := q.InviteByToken(ctx, access.HashToken(token), s.Now())
	if err != nil {
		return row, db.OrElse(err, model.NotFound.Errorf("this invite has been used or revoked, or has expired").WithHint("ask an owner for a new one"))
	}
	return row, requireNoLapseRule(ctx, q, row.Invite.OrgID)
}

// PeekInvite returns the invite that has this token, without using the invite up.
func (s *Invites) PeekInvite(ctx context.Context, token string) (model.Invite, error) {
	row, err := s.findInvite(ctx, s.DB, token)
	return describeInvite(row), err
}

// useInvite makes an account, and calls wayIn to give it a key or a browser session. If anything fails, the invite can still
// be used.
func (s *Invites) useInvite(ctx context.Context, token string, name model.Name, wayIn func(*db.Queries, access.Actor) error) (who access.Actor, err error) {
	err = s.Gate.WriteAsServer(ctx, func(q *db.Queries) error {
		row, err := s.findInvite(ctx, q, token)
		if err != nil {
			return err
		}
		who = access.Actor{Account: model.Account{Name: name, Org: row.Org, Role: row.Invite.Role, CreatedAt: s.Now()}, OrgID: row.Invite.OrgID, Credential: access.WebCredential("")}
		if who.ID, err = insertAccount(ctx, q, who.OrgID, who.Account); err != nil {
			return err
		}
		detail := fmt.Sprintf("as %s, with invite %s from %s", who.Role, row.Invite.ID, row.Creator)
		return cmp.Or(s.Gate.Audit(ctx, q, who, "member.join", name, detail), wayIn(q, who), q.DeleteInvite(ctx, row.Invite.ID))
	})
	return who, err
}

// AcceptInvite uses up an invite for an account, and signs a browser in to it.
func (s *Invites) AcceptInvite(ctx context.Context, token string, name model.Name) (session WebSession, err error) {
	_, err = s.useInvite(ctx, token, name, func(q *db.Queries, who access.Actor) (err error) {
		session, err = s.Logins.insertLogin(ctx, q, who.ID, db.BrowserSession, webSessionLifetime)
		return err
	})
	return session, err
}

// Join uses up an invite for an account with an SSH key.
func (s *Invites) Join(ctx context.Context, token string, req wire.Join) (wire.Joined, error) {
	who, err := s.useInvite(ctx, token, req.Name, func(q *db.Queries, who access.Actor) error {
		_, err := s.Members.addKey(ctx, q, who, req.Key, nil)
		return err
	})
	return wire.Joined{Account: who.Account, Site: s.Site}, err
}
