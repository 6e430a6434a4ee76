package service

import (
	"context"
	"fmt"

	"mend/internal/datadir"
	"mend/internal/db"
	"mend/internal/model"
	"mend/internal/wire"
)

// Backup copies the database, the repositories and the keys while changes go on. The database is copied
// first: repositories only grow while nothing is dropped, so their copies hold all that it names, and a
// start settles the rest as it would after a crash.
func (s *Service) Backup(ctx context.Context, req wire.BackupRequest) (wire.BackupReport, error) {
	if err := s.upkeep.dropping.Acquire(ctx, 1); err != nil {
		return wire.BackupReport{}, err
	}
	defer s.upkeep.dropping.Release(1)
	to := datadir.Dir(req.Dir)
	return s.config.Data.Backup(to, func() (out wire.BackupReport, err error) {
		out.TakenAt = now()
		unsaved, err := s.saveAllCheckouts(ctx, visit{})
		if err != nil {
			return out, err
		}
		if err := s.db.CopyTo(ctx, to.Database()); err != nil {
			return out, err
		}
		copied, err := db.Open(ctx, to.Database())
		if err != nil {
			return out, err
		}
		defer copied.Close()
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		out.Problems, err = s.eachSource(ctx, copied.Queries, func(src source, _ func(error)) error {
			if !src.hasRepository() {
				return nil
			}
			if err := src.repo.CopyTo(ctx, to.Store()); model.KindOf(err) == model.Damaged {
				return fmt.Errorf("it is NOT in this backup: %w", err)
			} else if err != nil {
				fail(err)
			}
			out.Repositories++
			return nil
		})
		out.Problems = append(out.Problems, unsaved...)
		return out, err
	})
}
