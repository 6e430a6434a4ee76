package people

import (
	"context"
	"errors"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// IsNew reports whether the server has no organization yet.
func (s *Members) IsNew(ctx context.Context) (bool, error) {
	orgs, err := s.DB.ListOrgs(ctx)
	return len(orgs) == 0, err
}

// SetUp makes a new server's organization, and its first owner, who is also the operator. key is the text
// of their .pub file.
func (s *Members) SetUp(ctx context.Context, name, owner model.Name, key string) (access.Actor, error) {
	return s.setUp(ctx, name, owner, key, func(*db.Queries) error { return nil })
}

// ErrSetUpAlready is SetUpIfNew's error for a server that has an organization.
var ErrSetUpAlready = errors.New("the server is set up already")

// SetUpIfNew is SetUp for a server without an organization. Of nodes that start together, one succeeds.
func (s *Members) SetUpIfNew(ctx context.Context, name, owner model.Name, key string) (access.Actor, error) {
	return s.setUp(ctx, name, owner, key, func(q *db.Queries) error {
		orgs, err := q.ListOrgs(ctx)
		if len(orgs) > 0 {
			return ErrSetUpAlready
		}
		return err
	})
}

func (s *Members) setUp(ctx context.Context, name, owner model.Name, key string, check func(*db.Queries) error) (who access.Actor, err error) {
	if err := name.Check(); err != nil {
		return who, err
	}
	err = s.Gate.WriteAsServer(ctx, func(q *db.Queries) (err error) {
		if err := check(q); err != nil {
			return err
		}
		org := db.Org{ID: model.NewID[model.OrgID](), Name: name}
		if err := q.InsertOrg(ctx, org.ID, name, s.Now()); err != nil {
			return err
		}
		who, err = s.makeOwner(ctx, q, org, wire.NewOwner{AccountRef: wire.AccountRef{Name: owner}, Key: key, Operator: true})
		return err
	})
	return who, err
}
