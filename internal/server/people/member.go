// Package people keeps accounts, their keys and invites, and organizations.
package people

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/proposal"
	"mend/internal/server/purge"
	"mend/internal/server/secret"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// Members keeps an organization's accounts and their SSH keys.
type Members struct {
	DB   *db.Queries
	Now  func() time.Time
	Site model.Site

	Gate    *access.Gate
	Logins  *Logins
	Purges  *purge.Purges
	Sources *source.Sources
}

// Whoami returns the caller's account.
func (s *Members) Whoami(_ context.Context, who access.Actor, _ wire.None) (model.Account, error) {
	return who.Account, nil
}

// ListMembers returns the accounts of the caller's organization.
func (s *Members) ListMembers(ctx context.Context, who access.Actor, _ wire.None) ([]model.Account, error) {
	rows, err := s.DB.ListAccounts(ctx, who.OrgID)
	if err != nil {
		return nil, err
	}
	return db.Convert(rows, func(row db.Account) (model.Account, error) {
		account := access.AccountOf(row, who.Org)
		if !who.IsOwner() {
			return account, nil
		}
		hasKey, err := hasSignInKey(ctx, s.DB, row.ID)
		account.NoKey = !hasKey
		return account, err
	})
}

// AddMember makes an account with one SSH key.
func (s *Members) AddMember(ctx context.Context, who access.Actor, req wire.NewMember) (added model.Account, err error) {
	added = model.Account{Name: req.Name, Org: who.Org, Role: req.Role, CreatedAt: s.Now()}
	return added, s.Gate.Write(ctx, who, func(q *db.Queries) error {
		if err := requireNoLapseRule(ctx, q, who.OrgID); err != nil {
			return err
		}
		id, err := insertAccount(ctx, q, who.OrgID, added)
		if err != nil {
			return err
		}
		key, err := s.insertKey(ctx, q, who.OrgID, id, req.Key, nil)
		if err != nil {
			return err
		}
		return s.Gate.Audit(ctx, q, who, "member.add", added.Name, "as "+string(added.Role)+", with key "+key.Fingerprint)
	})
}

func insertAccount(ctx context.Context, q *db.Queries, org model.OrgID, a model.Account) (model.AccountID, error) {
	if err := a.Name.Check(); err != nil {
		return "", err
	}
	if err := a.Role.Check(); err != nil {
		return "", err
	}
	id := model.NewID[model.AccountID]()
	err := q.InsertAccount(ctx, db.InsertAccountParams{ID: id, OrgID: org, Name: a.Name, Role: a.Role, Operator: a.Operator, CreatedAt: a.CreatedAt})
	return id, db.IfTaken(err, model.Conflict.Errorf("%s already has a member named %q", a.Org, a.Name).WithHint("choose another name"))
}

// SetRole makes an account an owner or a member. An owner who becomes a member loses their open invites, and their
// schedules stop.
func (s *Members) SetRole(ctx context.Context, who access.Actor, req wire.MemberRole) (model.Account, error) {
	return s.changeMember(ctx, who, req.Name, func(q *db.Queries, row *db.Account) error {
		// Someone who is an owner only by the owners' group must not be able to make that last.
		if row.ID == who.ID && row.Role == req.Role {
			return nil
		}
		// A role that an owner gave does not end when its holder leaves the owners' group.
		if err := cmp.Or(req.Role.Check(), q.ForgetMadeOwner(ctx, row.ID)); err != nil || row.Role == req.Role {
			return err
		}
		row.Role = req.Role
		if row.Role != model.Owner {
			if err := s.endOwnership(ctx, q, who, *row); err != nil {
				return err
			}
		}
		return s.Gate.Audit(ctx, q, who, "member.role", row.Name, "to "+string(row.Role))
	})
}

// endOwnership ends what an account set going as an owner: its invites, its sign-in links for others, and its schedules.
func (s *Members) endOwnership(ctx context.Context, q *db.Queries, who access.Actor, account db.Account) error {
	open, err := q.OpenInvites(ctx, account.OrgID, s.Now())
	for _, row := range open {
		if row.Invite.CreatorID == account.ID {
			err = errors.Join(err, s.Gate.Audit(ctx, q, who, "invite.revoke", model.Name(row.Invite.ID), "ended with the rights of its maker, "+string(account.Name)))
		}
	}
	return errors.Join(err, q.DeleteOwnOrgInvitesBy(ctx, account.ID, account.OrgID), q.DeleteRecoveryLinksBy(ctx, account.ID), q.StopSchedulesOf(ctx, account.ID))
}

// endAccount ends every way into an account, and erases what is private to it. Its keys and browsers will be told reason. After
// the transaction, the caller must call Purges.EraseScoped.
func (s *Members) endAccount(ctx context.Context, q *db.Queries, who access.Actor, account db.Account, reason string) error {
	id := account.ID
	_, err := q.DeleteRecoveryLinkFor(ctx, id)
	return errors.Join(err, s.Logins.leaveFarewells(ctx, q, account, reason), s.endOwnership(ctx, q, who, account),
		q.DeleteKeysOf(ctx, id), q.DeleteLoginsOf(ctx, id), q.DeleteInvitesBy(ctx, id), q.DeleteGitKeyOf(ctx, id), q.DeleteGitTokensOf(ctx, id),
		q.EraseDraftsOf(ctx, id), q.EraseSourcesOf(ctx, id), secret.DropAllOfPerson(ctx, q, id), q.DropStatesOfPerson(ctx, id))
}

func findMember(ctx context.Context, q *db.Queries, who access.Actor, name model.Name) (db.Account, error) {
	row, err := q.AccountByName(ctx, who.OrgID, name)
	return row, db.OrElse(err, model.NotFound.Errorf("%s has no member %q", who.Org, name).WithCode(model.CodeMemberNotFound))
}

// RemoveMember ends an account with all its keys and browser sessions, at once, and frees its name. Its projects and
// sessions stay, and its personal sources are erased.
func (s *Members) RemoveMember(ctx context.Context, who access.Actor, req wire.MemberRef) (model.Account, error) {
	return s.changeMember(ctx, who, req.Name, func(q *db.Queries, row *db.Account) error {
		row.Removed = true
		reason := fmt.Sprintf("your account, %s, was removed from %s by %s on %s", row.Name, who.Org, who.Name, s.Logins.today())
		return errors.Join(s.endAccount(ctx, q, who, *row, reason), proposal.CloseByAuthor(ctx, q, row.ID, s.Now()),
			s.Gate.Audit(ctx, q, who, "member.remove", row.Name, ""))
	})
}

// changeMember applies change to an account and stores it. It refuses to leave the organization without an owner, or to remove
// the last operator of a server with several organizations.
func (s *Members) changeMember(ctx context.Context, who access.Actor, name model.Name, change func(*db.Queries, *db.Account) error) (model.Account, error) {
	var row db.Account
	err := s.Gate.WriteAndRevoke(ctx, who, access.Person(who.OrgID, name), func(q *db.Queries) (err error) {
		if row, err = findMember(ctx, q, who, name); err != nil {
			return err
		}
		if err := change(q, &row); err != nil {
			return err
		}
		if err := q.UpdateAccount(ctx, db.UpdateAccountParams{ID: row.ID, Role: row.Role, Operator: row.Operator, Removed: row.Removed}); err != nil {
			return err
		}
		left, err := q.ListAccounts(ctx, who.OrgID)
		if err == nil && !slices.ContainsFunc(left, func(a db.Account) bool { return a.Role == model.Owner }) {
			return model.Conflict.Errorf("%s is the last owner of %s", name, who.Org).WithCode(model.CodeLastOwner)
		}
		if row.Removed && row.Operator && s.Site.Tenancy == model.MultiTenant && !slices.ContainsFunc(left, func(a db.Account) bool { return a.Operator }) {
			return model.Conflict.Errorf("%s is the last operator in %s", name, who.Org).WithCode(model.CodeLastOperator)
		}
		return err
	})
	if err == nil && row.Removed {
		s.Purges.EraseScoped(ctx)
	}
	return access.AccountOf(row, who.Org), err
}
