package service

import (
	"context"

	"mend/internal/db"
	"mend/internal/model"
)

// recover finishes or undoes whatever a crash left between the store and the database. A repository that
// cannot be settled is logged, and keeps no other from being served.
func (s *Service) recover(ctx context.Context) error {
	orgs, err := s.db.ListOrgs(ctx)
	if err != nil {
		return err
	}
	if len(orgs) > 1 && s.config.Tenancy != model.MultiTenant {
		return model.Conflict.Errorf("this data directory holds %d organizations", len(orgs)).WithHint("set MEND_TENANCY=multi")
	}
	for _, org := range orgs {
		sources, err := s.db.AllSources(ctx, org.ID)
		if err != nil {
			return err
		}
		for _, row := range sources {
			if err := s.recoverSource(ctx, s.source(org.Name, row)); err != nil {
				s.log.ErrorContext(ctx, "source cannot be recovered", "org", org.Name, "source", row.Ref().String(), "error", err.Error())
			}
		}
		s.link(ctx, org.ID, org.Name)
	}
	return nil
}

func (s *Service) recoverSource(ctx context.Context, src source) error {
	switch src.State {
	case db.Pending:
		return s.abandon(ctx, src)
	case db.Live:
		if err := src.repo.Recover(); err != nil {
			return err
		}
		reader, err := src.repo.Read()
		if err != nil {
			return err
		}
		defer reader.Close()
		return s.db.Write(ctx, func(q *db.Queries) error { return auditCommits(ctx, q, src.ID, reader) })
	default:
		return nil
	}
}

// link rebuilds an organization's links for operators. Nothing depends on them, so a failure is only logged.
func (s *Service) link(ctx context.Context, org model.OrgID, name model.Name) {
	s.linking.Lock()
	defer s.linking.Unlock()
	for _, policy := range model.Policies() {
		rows, err := s.db.LiveSources(context.WithoutCancel(ctx), org, policy.Kind)
		if err == nil {
			names := map[model.Name]model.SourceID{}
			for _, row := range rows {
				names[row.Name] = row.ID
			}
			err = s.store.SetLinks(name, policy.Plural, names)
		}
		if err != nil {
			s.log.WarnContext(ctx, "links for operators are out of date", "org", name, "error", err.Error())
		}
	}
}
