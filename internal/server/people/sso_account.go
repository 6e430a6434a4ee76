package people

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/fetch/openid"
)

// vouched is a person, and the provider that has just vouched for them.
type vouched struct {
	openid.Person
	org      model.Name
	provider db.Provider
	// replaces is the sign-in that the browser came with, if any. It ends, because the browser gets a new one in its place.
	replaces access.WebCredential
}

func (v vouched) admit() error { return v.Admit(v.org, settingsOf(v.provider)) }

func (v vouched) owns() bool { return v.Owns(settingsOf(v.provider)) }

// String names the person for the audit log.
func (v vouched) String() string {
	text := fmt.Sprintf("subject %q at %s", v.Subject, v.provider.Issuer)
	if v.Verified && v.Email != "" {
		return v.Email + ", " + text
	}
	return text
}

// identity returns the person's row, which is zero if they have none.
func (v vouched) identity(ctx context.Context, q *db.Queries) (db.Identity, error) {
	row, err := q.IdentityBySubject(ctx, v.provider.OrgID, v.provider.Issuer, v.Subject)
	return row, db.UnlessMissing(err)
}

// actorOf returns an account as the author of audit rows.
func actorOf(ctx context.Context, q *db.Queries, id model.AccountID) (access.Actor, error) {
	row, err := q.AccountWithOrg(ctx, id)
	return access.Actor{Account: access.AccountOf(row.Account, row.Org), ID: id, OrgID: row.Account.OrgID, Credential: access.WebCredential("")}, err
}

// signIn signs a browser in to the person's account. If they have none, it keeps what the provider said until they join.
func (s *SignOns) signIn(ctx context.Context, v vouched, ref SignOnRef) (arrival Arrival, err error) {
	refusal := v.admit()
	err = s.Gate.WriteAsServer(ctx, func(q *db.Queries) error {
		identity, err := v.identity(ctx, q)
		if err := cmp.Or(err, requireUnchanged(ctx, q, v.provider)); err != nil {
			return err
		}
		if identity.AccountID == "" {
			if refusal != nil {
				return refusal
			}
			arrival.New = true
			return s.keepNewcomer(ctx, q, v, ref)
		}
		who, err := actorOf(ctx, q, identity.AccountID)
		if err != nil {
			return db.OrElse(err, model.Forbidden.Errorf("your account was removed from %s", v.org).
				WithHint("to come back, ask an owner to readmit you, and sign in again"))
		}
		if refusal != nil {
			// The transaction must commit, so the refusal is returned after it.
			_, err := s.followOwnerGroup(ctx, q, who, v, identity.MadeOwner)
			return cmp.Or(err, s.Gate.Audit(ctx, q, who, "sso.refuse", who.Name, refusal.Error()))
		}
		arrival.Session, err = s.openSession(ctx, q, who, v, identity.MadeOwner)
		return cmp.Or(err, s.Gate.Audit(ctx, q, who, "sso.sign-in", who.Name, "as "+v.String()))
	})
	return arrival, cmp.Or(err, refusal)
}

// link binds the person to the account that began the sign-in, in place of whoever it was bound to. The browser must still be
// signed in to that account.
func (s *SignOns) link(ctx context.Context, v vouched, account model.AccountID, session access.WebCredential) (arrival Arrival, err error) {
	err = s.Gate.WriteAsServer(ctx, func(q *db.Queries) error {
		who, err := s.Gate.Identify(ctx, session)
		if model.KindOf(err) == model.Forbidden || err == nil && who.ID != account {
			return model.Forbidden.Errorf("this browser is no longer signed in to the account that you began to link")
		} else if err != nil {
			return err
		}
		identity, err := v.identity(ctx, q)
		if err := cmp.Or(err, requireUnchanged(ctx, q, v.provider), v.admit()); err != nil {
			return err
		}
		if other, err := actorOf(ctx, q, identity.AccountID); err == nil && other.ID != account {
			return model.Conflict.Errorf("that account at the provider is already linked to the member %s", other.Name).
				WithHint("if %s was made by mistake, ask an owner to remove it, and link again", other.Name)
		} else if db.UnlessMissing(err) != nil {
			return err
		}
		// A role that a former issuer's group gave can be taken back too.
		promotions, err := q.CountMadeOwner(ctx, account)
		if err := cmp.Or(err, q.DeleteIdentityOf(ctx, account, v.provider.Issuer), q.DeleteLogin(ctx, askingBrowser(who)),
			s.Gate.Audit(ctx, q, who, "sso.link", who.Name, "to "+v.String())); err != nil {
			return err
		}
		// Any time that they were given to link ends now, because the provider decides from here on.
		if err := q.DeleteReprieve(ctx, account); err != nil {
			return err
		}
		arrival.Linked = true
		arrival.Session, err = s.openSession(ctx, q, who, v, promotions > 0)
		return err
	})
	return arrival, err
}

// openSession ends every fresh sign-in at the provider: it records it, settles the role, and signs the browser in.
func (s *SignOns) openSession(ctx context.Context, q *db.Queries, who access.Actor, v vouched, madeOwner bool) (WebSession, error) {
	madeOwner, err := s.followOwnerGroup(ctx, q, who, v, madeOwner)
	if err != nil {
		return WebSession{}, err
	}
	err = q.PutIdentity(ctx, db.PutIdentityParams{
		OrgID: who.OrgID, Issuer: v.provider.Issuer, Subject: v.Subject, AccountID: who.ID, Email: v.Email, MadeOwner: madeOwner, SignedInAt: s.Now(),
	})
	if err != nil {
		return WebSession{}, err
	}
	if err := q.DeleteLogin(ctx, access.HashToken(string(v.replaces))); err != nil {
		return WebSession{}, err
	}
	return s.Logins.insertLogin(ctx, q, who.ID, db.BrowserSession, webSessionLifetime)
}

// followOwnerGroup makes an owner of someone in the owners' group. It takes the role back only if the group gave it, and never
// from the last owner. It returns whether the account is now an owner because of the group.
func (s *SignOns) followOwnerGroup(ctx context.Context, q *db.Queries, who access.Actor, v vouched, madeOwner bool) (bool, error) {
	setRole := func(role model.Role, why string) error {
		return cmp.Or(q.UpdateAccount(ctx, db.UpdateAccountParams{ID: who.ID, Role: role, Operator: who.Operator}),
			s.Gate.Audit(ctx, q, who, "member.role", who.Name, fmt.Sprintf("to %s, %s the group %s", role, why, v.provider.OwnerGroup)))
	}
	if v.owns() && !who.IsOwner() {
		return true, setRole(model.Owner, "as a member of")
	}
	if v.owns() || !madeOwner || v.provider.OwnerGroup == "" {
		return madeOwner, nil
	}
	accounts, err := q.ListAccounts(ctx, who.OrgID)
	if err != nil || !slices.ContainsFunc(accounts, func(a db.Account) bool { return a.Role == model.Owner && a.ID != who.ID }) {
		return true, err
	}
	return false, cmp.Or(setRole(model.Member, "after leaving"), q.ForgetMadeOwner(ctx, who.ID),
		s.Members.endOwnership(ctx, q, who, db.Account{ID: who.ID, OrgID: who.OrgID, Name: who.Name}))
}

// A Newcomer is someone who may join, and has yet to choose a name.
type Newcomer struct {
	Email string
	// Name is a suggestion.
	Name model.Name
	Role model.Role
}

func (s *SignOns) keepNewcomer(ctx context.Context, q *db.Queries, v vouched, ref SignOnRef) error {
	person, err := json.Marshal(v.Person)
	if err != nil {
		return err
	}
	return q.InsertSignOn(ctx, db.InsertSignOnParams{TokenHash: ref.row(), OrgID: v.provider.OrgID, Person: string(person), ExpiresAt: s.Now().Add(signOnLifetime)})
}

func (s *SignOns) findNewcomer(ctx context.Context, q *db.Queries, ref SignOnRef) (vouched, error) {
	provider, row, err := findSignOn(ctx, q, ref, s.Now())
	if err != nil {
		return vouched{}, err
	}
	if row.Person == "" {
		return vouched{}, errDeadSignOn
	}
	v := vouched{org: ref.Org, provider: provider}
	err = json.Unmarshal([]byte(row.Person), &v.Person)
	return v, err
}

func (v vouched) role() model.Role {
	if v.owns() {
		return model.Owner
	}
	return model.Member
}

// PeekNewcomer says who is about to join.
func (s *SignOns) PeekNewcomer(ctx context.Context, ref SignOnRef) (Newcomer, error) {
	v, err := s.findNewcomer(ctx, s.DB, ref)
	return Newcomer{Email: v.Email, Name: v.Name, Role: v.role()}, err
}

// Join makes a newcomer's account, and signs their browser in. If the name is taken, they can try another.
func (s *SignOns) Join(ctx context.Context, ref SignOnRef, name model.Name) (session WebSession, err error) {
	err = s.Gate.WriteAsServer(ctx, func(q *db.Queries) error {
		v, err := s.findNewcomer(ctx, q, ref)
		if err != nil {
			return err
		}
		// They may have joined or linked in another tab.
		if identity, err := v.identity(ctx, q); err != nil {
			return err
		} else if identity.AccountID != "" {
			return errDeadSignOn
		}
		who := access.Actor{Account: model.Account{Name: name, Org: v.org, Role: v.role(), CreatedAt: s.Now()}, OrgID: v.provider.OrgID, Credential: access.WebCredential("")}
		if who.ID, err = insertAccount(ctx, q, who.OrgID, who.Account); err != nil {
			return err
		}
		session, err = s.openSession(ctx, q, who, v, v.owns())
		return cmp.Or(err, q.DeleteSignOn(ctx, ref.row()), s.Gate.Audit(ctx, q, who, "member.join", name, fmt.Sprintf("as %s, by single sign-on: %s", who.Role, v)))
	})
	return session, err
}
