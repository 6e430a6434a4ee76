// Package access knows who a caller is, and applies the rule that each operation declares. Begin at Gate.Permit and Gate.Write.
package access

import (
	"context"
	"time"

	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/server/fetch/netguard"
)

// An Actor is the caller's account as it stood when an operation began. SSH and the web make a new Actor for each operation.
type Actor struct {
	model.Account
	ID         model.AccountID
	OrgID      model.OrgID
	Credential Credential
	// Limit is set for a CI key and for a schedule.
	Limit *Limit
	// LapsesAt is when Credential stops working without a fresh sign-in. It is zero if it never does.
	LapsesAt time.Time
	// exempt is set for a bot, whose keys would lapse but for an owner's word.
	exempt bool
	// permit is nil outside an operation.
	permit *permit
}

// ErrSignedOut is the error for a credential that no longer stands for an account.
var ErrSignedOut = model.Forbidden.Errorf("this login no longer works: it has ended, or its key or account was removed").
	WithHint("ask an owner of the organization")

var errCIKey = model.Forbidden.Errorf("this key can push to or refresh what it was added for, and do nothing else").WithCode(model.CodePushOnlyKey)

// Identify returns the Actor for a credential. The Actor can write nothing until Permit has let an operation start.
func (s *Gate) Identify(ctx context.Context, credential Credential) (Actor, error) {
	held, err := credential.holder(ctx, s.DB, s.Now())
	if err != nil {
		return Actor{}, db.OrElse(err, ErrSignedOut)
	}
	row, err := s.DB.AccountWithLapseRule(ctx, held.account)
	if err != nil {
		return Actor{}, db.OrElse(err, ErrSignedOut)
	}
	who := Actor{Account: AccountOf(row.Account, row.Org), ID: held.account, OrgID: row.Account.OrgID, Credential: credential, Limit: held.limit}
	if held.lapses && row.Minutes != nil {
		if who.LapsesAt, err = s.lapseTime(ctx, who, *row.Minutes); err != nil {
			return Actor{}, err
		}
		who.exempt = who.LapsesAt.IsZero()
	}
	return who, nil
}

// AccountOf returns an account's row as clients see it.
func AccountOf(row db.Account, org model.Name) model.Account {
	return model.Account{Name: row.Name, Org: org, Role: row.Role, Operator: row.Operator, CreatedAt: row.CreatedAt}
}

// IsOwner reports whether who owns their organization.
func (who Actor) IsOwner() bool { return who.Role == model.Owner }

// RequireOwner refuses a member, and tells them who has the right.
func (s *Gate) RequireOwner(ctx context.Context, who Actor, to string) error {
	if who.IsOwner() {
		return nil
	}
	return s.Refuse(ctx, who, model.Forbidden.Errorf("only an owner can %s", to))
}

// Refuse adds a hint to refusal that names the organization's owners, so that a member knows whom to ask.
func (s *Gate) Refuse(ctx context.Context, who Actor, refusal *model.Error) error {
	accounts, err := s.DB.ListAccounts(ctx, who.OrgID)
	if err != nil {
		return err
	}
	var owners []model.Name
	for _, a := range accounts {
		if a.Role == model.Owner {
			owners = append(owners, a.Name)
		}
	}
	if len(owners) == 1 {
		return refusal.WithHint("ask %s, who owns %s", owners[0], who.Org)
	}
	return refusal.WithHint("ask an owner of %s: %s", who.Org, model.And(owners))
}

// Door returns how the caller reached the server, such as by SSH or the web.
func (who Actor) Door() model.Door { return who.Credential.door() }

// SessionAuthor returns the Actor under whose name the server commits a session's writes. That Actor has no rights.
func SessionAuthor(name model.Name, org db.Org) Actor {
	return Actor{Account: model.Account{Name: name, Org: org.Name}, OrgID: org.ID, Credential: sessionCredential{}}
}

// IsSoleOperator reports whether who is the operator of a server with one organization.
func (who Actor) IsSoleOperator(site model.Site) bool {
	return who.Operator && site.Tenancy == model.SingleTenant
}

// FetchGuard returns the guard that decides which addresses the server may connect to for who.
func (s *Gate) FetchGuard(who Actor) netguard.Guard {
	return netguard.Guard{Tenancy: s.Site.Tenancy, Operator: who.Operator, Allowed: s.AllowedHosts}
}
