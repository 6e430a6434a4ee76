package upkeep

import (
	"context"

	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/server/proposal"
	"mend/internal/server/source"
)

// Recover finishes or undoes the changes that a crash interrupted, so that the store and the database agree. A repository that
// cannot be recovered is logged, and the others are still served. In a cluster, what looks interrupted may be another node's work in
// progress, so a node leaves it to takeOver.
func (s *Upkeep) Recover(ctx context.Context) error {
	if err := s.requireFittingKey(ctx); err != nil {
		return err
	}
	orgs, err := s.DB.ListOrgs(ctx)
	if err != nil {
		return err
	}
	if len(orgs) > 1 && s.Site.Tenancy != model.MultiTenant {
		return model.Conflict.Errorf("this data directory holds %d organizations", len(orgs)).WithHint("set MEND_TENANCY=multi")
	}
	if s.Gate.Peers.Shared() {
		return nil
	}
	problems, err := s.Sources.Each(ctx, s.DB, func(src source.Source, _ func(error)) error { return s.recoverSource(ctx, src) })
	for _, problem := range problems {
		s.Log.ErrorContext(ctx, "source cannot be recovered", "error", problem.Error())
	}
	for _, org := range orgs {
		s.Commits.UpdateLinks(ctx, org.ID, org.Name)
	}
	if err != nil {
		return err
	}
	problems, err = s.Sources.Mirror.Recover(ctx)
	for _, problem := range problems {
		s.Log.ErrorContext(ctx, "what sessions wrote is not committed yet", "error", problem.Error())
	}
	return err
}

func (s *Upkeep) recoverSource(ctx context.Context, src source.Source) error {
	switch src.State {
	case db.Pending:
		return s.Commits.Abandon(ctx, src)
	case db.Erased:
		return s.Purges.Erase(ctx, src)
	}
	if err := src.Repo.Recover(); err != nil {
		return err
	}
	reader, err := src.Repo.Read()
	if err != nil {
		return err
	}
	defer reader.Close()
	if err := source.CheckBranch(src, reader); err != nil {
		return err
	}
	if err := proposal.RecordAccepted(ctx, s.Gate, src.ID, reader); err != nil {
		return err
	}
	if err := s.Gate.WriteAsServer(ctx, func(q *db.Queries) error { return source.AuditCommits(ctx, q, src.ID, reader) }); err != nil || src.Purge != db.PurgeBegun {
		return err
	}
	return s.Purges.FinishPurge(ctx, src)
}
