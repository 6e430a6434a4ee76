package service

import (
	"context"

	"mend/internal/content/search"
	"mend/internal/model"
	"mend/internal/server/backend"
	"mend/internal/server/db"
	"mend/internal/server/purge"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// CollectDaily runs the collection that the server starts by itself.
func (s *Service) CollectDaily(ctx context.Context) (wire.GCReport, error) {
	return s.upkeep.CollectDaily(ctx)
}

// SearchIndex returns the index that searches fill.
func (s *Service) SearchIndex() *search.Index { return s.catalog.Index }

// HoldAsBackup takes the lock that a backup holds while it runs.
func (s *Service) HoldAsBackup(ctx context.Context) (release func(), err error) {
	_, release, err = purge.Dropping(s.gate.Peers).Acquire(ctx)
	return release, err
}

// CommitAndRecord commits a file, and runs record in the database transaction that records the commit.
func (s *Service) CommitAndRecord(ctx context.Context, who Actor, ref model.SourceRef, content string, record func() error) (model.Outcome, error) {
	return permitted(ctx, s, who, wire.EditItem.Declaration, func(who Actor) (model.Outcome, error) {
		src, err := s.sources.FindWritable(ctx, who, ref, "change")
		if err != nil {
			return model.Outcome{}, err
		}
		change := source.Change{Verb: "edit", Summary: "Edit", Also: func(*db.Queries) error { return record() }}
		return s.commits.ReplaceWithFile(ctx, who, src, "file", []byte(content), change)
	})
}

// RunAs runs a test use case under op's rule.
// The use case calls meanwhile, grants wire.Maintainers if grants is set, and writes an audit row.
func (s *Service) RunAs(ctx context.Context, who Actor, op wire.Declaration, grants bool, meanwhile func()) error {
	_, err := permitted(ctx, s, who, op, func(who Actor) (wire.None, error) {
		if meanwhile(); grants {
			who.Grant(wire.Maintainers)
		}
		return wire.None{}, s.gate.Write(ctx, who, func(q *db.Queries) error { return s.gate.Audit(ctx, q, who, "test.write", who.Name, "") })
	})
	return err
}

// OpenWithoutColocated is Open as it would be with package colocated deleted.
func OpenWithoutColocated(ctx context.Context, config Config, backends backend.Set) (*Service, error) {
	s, err := assemble(config, backends)
	if err != nil {
		return nil, err
	}
	return s, s.start(ctx)
}
