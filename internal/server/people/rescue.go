package people

import (
	"cmp"
	"context"

	"golang.org/x/crypto/ssh"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
	"mend/internal/wire/sshkey"
)

func (s *Members) onlyOrNamedOrg(ctx context.Context, name model.Name) (db.Org, error) {
	orgs, err := s.DB.ListOrgs(ctx)
	if err != nil {
		return db.Org{}, err
	}
	for _, org := range orgs {
		if org.Name == name || name == "" && len(orgs) == 1 {
			return org, nil
		}
	}
	if name == "" {
		return db.Org{}, model.Invalid.Errorf("this server holds %s", model.Count(len(orgs), "organization")).WithCode(model.CodeOrgNeeded)
	}
	return db.Org{}, model.NotFound.Errorf("organization %q was not found", name)
}

// RescueLink returns a sign-in link for any account. The organization's audit log shows it.
func (s *Members) RescueLink(ctx context.Context, req wire.AccountRef) (model.Link, error) {
	org, err := s.onlyOrNamedOrg(ctx, req.Org)
	if err != nil {
		return model.Link{}, err
	}
	row, err := s.DB.AccountByName(ctx, org.ID, req.Name)
	if err != nil {
		return model.Link{}, db.OrElse(err, model.NotFound.Errorf("%s has no member %q", org.Name, req.Name).WithCode(model.CodeNobodyToSignIn))
	}
	who, err := s.Gate.Identify(ctx, access.AccountCredential(row.ID))
	if err != nil {
		return model.Link{}, err
	}
	if who, err = s.Gate.Permit(ctx, who, wire.LoginLink.Declaration); err != nil {
		return model.Link{}, err
	}
	if err := s.Gate.Write(ctx, who, func(q *db.Queries) error { return s.Logins.reprieve(ctx, q, who) }); err != nil {
		return model.Link{}, err
	}
	return s.Logins.CreateLoginLink(ctx, who, wire.None{})
}

// AddOwner makes an account an owner, creating the account if need be. It adds the key unless the account already has it.
func (s *Members) AddOwner(ctx context.Context, req wire.NewOwner) (model.Account, error) {
	org, err := s.onlyOrNamedOrg(ctx, req.Org)
	if err != nil {
		return model.Account{}, err
	}
	var who access.Actor
	err = s.Gate.WriteAsServer(ctx, func(q *db.Queries) error {
		if who, err = s.makeOwner(ctx, q, org, req); err != nil {
			return err
		}
		return s.Logins.reprieve(ctx, q, who)
	})
	return who.Account, err
}

func (s *Members) makeOwner(ctx context.Context, q *db.Queries, org db.Org, req wire.NewOwner) (access.Actor, error) {
	who := access.Actor{Account: model.Account{Name: req.Name, Org: org.Name, Role: model.Owner, Operator: req.Operator, CreatedAt: s.Now()}, OrgID: org.ID}
	row, err := q.AccountByName(ctx, org.ID, req.Name)
	if db.IsMissing(err) {
		who.ID, err = insertAccount(ctx, q, org.ID, who.Account)
	} else if err == nil {
		who.ID, who.Operator, who.CreatedAt = row.ID, who.Operator || row.Operator, row.CreatedAt
		err = q.UpdateAccount(ctx, db.UpdateAccountParams{ID: row.ID, Role: model.Owner, Operator: who.Operator})
	}
	if err != nil {
		return who, err
	}
	who.Credential = access.AccountCredential(who.ID)
	public, _, err := sshkey.ParsePublic(req.Key)
	if err != nil {
		return who, err
	}
	// The key is looked up first, because on PostgreSQL an insert that fails ends the transaction.
	fingerprint := ssh.FingerprintSHA256(public)
	held, err := q.KeyByFingerprint(ctx, org.ID, fingerprint)
	if db.UnlessMissing(err) == nil && (held.AccountID != who.ID || held.Limited) {
		_, err = s.insertKey(ctx, q, org.ID, who.ID, req.Key, nil)
	}
	return who, cmp.Or(err, s.Gate.Audit(ctx, q, who, "member.add", who.Name, "as owner, with key "+fingerprint))
}
