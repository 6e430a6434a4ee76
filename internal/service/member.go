package service

import (
	"context"
	"strings"

	"golang.org/x/crypto/ssh"

	"mend/internal/db"
	"mend/internal/model"
	"mend/internal/sshkey"
	"mend/internal/wire"
)

// Whoami returns the caller's account.
func (s *Service) Whoami(_ context.Context, who Actor, _ wire.None) (model.Account, error) {
	return who.Account, nil
}

// ListMembers returns the accounts of the caller's organization.
func (s *Service) ListMembers(ctx context.Context, who Actor, _ wire.None) ([]model.Account, error) {
	rows, err := s.db.ListAccounts(ctx, who.org)
	if err != nil {
		return nil, err
	}
	return each(rows, func(row db.Account) (model.Account, error) { return account(row, who.Org), nil })
}

// AddMember makes an account with one SSH key.
func (s *Service) AddMember(ctx context.Context, who Actor, req wire.NewMember) (added model.Account, err error) {
	if err := s.requireOwner(ctx, who, "add members"); err != nil {
		return added, err
	}
	added = model.Account{Name: req.Name, Org: who.Org, Role: req.Role, CreatedAt: now()}
	return added, s.db.Write(ctx, func(q *db.Queries) error {
		id, err := insertAccount(ctx, q, who.org, added)
		if err != nil {
			return err
		}
		fingerprint, err := insertKey(ctx, q, who.org, id, req.Key)
		if err != nil {
			return err
		}
		return audit(ctx, q, who, "member.add", added.Name, "as "+string(added.Role)+", with key "+fingerprint)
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
	return id, ifTaken(err, model.Conflict.Errorf("%s already has a member named %q", a.Org, a.Name).WithHint("choose another name"))
}

// insertKey registers the key in the text of a .pub file, and returns its fingerprint.
func insertKey(ctx context.Context, q *db.Queries, org model.OrgID, account model.AccountID, text string) (string, error) {
	key, comment, err := sshkey.ParsePublic(text)
	if err != nil {
		return "", err
	}
	fingerprint := ssh.FingerprintSHA256(key)
	err = q.InsertKey(ctx, db.InsertKeyParams{
		ID: model.NewID[model.KeyID](), OrgID: org, AccountID: account, Fingerprint: fingerprint,
		PublicKey: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))),
		Comment:   model.Shorten(model.Escape(comment), model.MaxLineLength), CreatedAt: now(),
	})
	return fingerprint, ifTaken(err, model.Conflict.Errorf("the key %s is already registered in this organization", fingerprint).
		WithHint("a key stands for one account; make another with ssh-keygen -t ed25519"))
}
