package upkeep

import (
	"context"
	"fmt"
	"slices"

	"mend/internal/model"
	"mend/internal/server/datadir"
	"mend/internal/server/db"
	"mend/internal/server/fault"
	"mend/internal/server/purge"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// Backup copies the database, the repositories and the keys while changes go on. The database is copied first.
// Repositories only grow during a backup, so their copies hold every commit that the database names. A server that starts
// on the copy records any newer commits, as it would after a crash. A cluster's backup is the same as one machine's.
func (s *Upkeep) Backup(ctx context.Context, req wire.BackupRequest) (wire.BackupReport, error) {
	ctx, release, err := purge.Dropping(s.Gate.Peers).Acquire(ctx)
	if err != nil {
		return wire.BackupReport{}, err
	}
	defer release()
	to := datadir.Dir(req.Dir)
	report, err := s.Data.Backup(to, s.Keys, func() (out wire.BackupReport, err error) {
		out.TakenAt = s.Now()
		inKeys, err := s.keyFileProblems()
		if err != nil {
			return out, err
		}
		unsaved, err := s.Sources.Mirror.SaveAll(ctx)
		if err != nil {
			return out, err
		}
		if err := s.Database.CopyTo(ctx, to.Database()); err != nil {
			return out, err
		}
		copied, err := db.Open(ctx, to.Database())
		if err != nil {
			return out, err
		}
		defer copied.Close()
		if err := forgetBucket(ctx, copied); err != nil {
			return out, err
		}
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		missing, err := s.Sources.Each(ctx, copied.Queries, func(src source.Source, _ func(error)) error {
			if !src.HasRepository() {
				return nil
			}
			if err := src.Repo.CopyTo(ctx, to.Store()); model.KindOf(err) == model.Damaged {
				return fmt.Errorf("it is NOT in this backup: %w", err)
			} else if err != nil {
				fail(err)
			}
			out.Repositories++
			return nil
		})
		out.Problems, out.Hint = describeProblems(slices.Concat(inKeys, missing, unsaved))
		return out, err
	})
	if fault.IsDiskFull(err) {
		err = model.Unavailable.Errorf("the disk that holds %s is full, so no backup was made", to).WithHint("make room there, or give a directory on another disk")
	}
	return report, err
}
