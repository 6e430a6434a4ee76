package service

import (
	"context"

	"mend/internal/db"
	"mend/internal/model"
)

// localCredential is whoever can open the data directory, acting as an account.
type localCredential model.AccountID

func (c localCredential) holder(context.Context, *db.Queries) (model.AccountID, error) {
	return model.AccountID(c), nil
}

func (localCredential) door() model.Door { return model.DoorAdmin }

// IsNew reports whether the server has no organization yet.
func (s *Service) IsNew(ctx context.Context) (bool, error) {
	orgs, err := s.db.ListOrgs(ctx)
	return len(orgs) == 0, err
}

// SetUp makes a new server's organization, and its first owner, who is also the operator. key is the text
// of their .pub file.
func (s *Service) SetUp(ctx context.Context, org, owner model.Name, key string) (Actor, error) {
	if err := org.Check(); err != nil {
		return Actor{}, err
	}
	who := Actor{
		Account: model.Account{Name: owner, Org: org, Role: model.Owner, Operator: true, CreatedAt: now()},
		org:     model.NewID[model.OrgID](),
	}
	err := s.db.Write(ctx, func(q *db.Queries) (err error) {
		if err := q.InsertOrg(ctx, who.org, org, who.CreatedAt); err != nil {
			return err
		}
		if who.id, err = insertAccount(ctx, q, who.org, who.Account); err != nil {
			return err
		}
		who.credential = localCredential(who.id)
		fingerprint, err := insertKey(ctx, q, who.org, who.id, key)
		if err != nil {
			return err
		}
		return audit(ctx, q, who, "member.add", owner, "as the first owner, with key "+fingerprint)
	})
	return who, err
}
