// Package upkeep is the operator's and the server's own work: recovery, checks, freeing space, backups and keys.
package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/datadir"
	"mend/internal/server/db"
	"mend/internal/server/purge"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// Upkeep checks, tidies, backs up and recovers the whole server.
type Upkeep struct {
	DB       *db.Queries
	Data     datadir.Dir
	Database *db.DB
	KeyDir   datadir.KeyDir
	Keys     datadir.Keys
	Log      *slog.Logger
	Now      func() time.Time
	Site     model.Site
	Store    *gitstore.Store

	Commits *source.Commits
	Gate    *access.Gate
	Purges  *purge.Purges
	Sources *source.Sources
}

// GC merges each repository into one packfile, and deletes the files that crashes left. It also erases the removed sources that
// no snapshot names, and trims the archive cache to its size limit. On a cluster, it first puts back from this node's cache what
// the bucket has lost, and deletes damaged archives from the bucket.
func (s *Upkeep) GC(ctx context.Context, _ wire.None) (wire.GCReport, error) {
	// What cannot be repaired is reported by the collection, which fails to read it.
	_, err := s.Sources.Each(ctx, s.DB, func(src source.Source, _ func(error)) error {
		if !src.HasRepository() {
			return nil
		}
		return src.Repo.Repair(ctx)
	})
	if err == nil {
		err = s.Sources.Planner.RepairShared(ctx)
	}
	if err != nil {
		return wire.GCReport{}, err
	}
	return s.collect(ctx, func(source.Source) bool { return false })
}

// CollectDaily is the GC that the server runs by itself. Nobody has asked for it, so it erases nothing that may be someone's
// only copy.
func (s *Upkeep) CollectDaily(ctx context.Context) (wire.GCReport, error) {
	return s.collect(ctx, mayBeOnlyCopy)
}

// mayBeOnlyCopy reports whether a removed source holds work whose loss nobody has agreed to. A reference can be
// fetched again, and whoever removes a scoped source is told that this cannot be undone.
func mayBeOnlyCopy(src source.Source) bool { return !src.Policy().Fetched && !src.Kind.Scoped() }

// ListRemoved returns the removed sources that the daily collection keeps.
func (s *Upkeep) ListRemoved(ctx context.Context, _ wire.None) ([]wire.RemovedSource, error) {
	removed := []wire.RemovedSource{}
	problems, err := s.Sources.Each(ctx, s.DB, func(src source.Source, _ func(error)) error {
		if src.State != db.Retired || !mayBeOnlyCopy(src) {
			return nil
		}
		// Reading fills a node's cache, so the path below leads to the files. A damaged source is listed all the same.
		if _, err := src.Head(); model.KindOf(err) == model.Unavailable {
			return err
		}
		org, orgErr := s.Sources.OrgName(ctx, src.OrgID)
		rows, err := s.DB.CountSnapshotRows(ctx, src.ID)
		removed = append(removed, wire.RemovedSource{
			Org: org, SourceRef: src.Ref(), CreatedAt: src.CreatedAt, InSnapshots: rows > 0,
			Repository: filepath.Join(s.Data.Store(), repositoryPath(org, src.ID)),
		})
		return errors.Join(orgErr, err)
	})
	return removed, errors.Join(err, errors.Join(problems...))
}

// collect does the work of GC, but does not erase the removed sources for which keep is true.
func (s *Upkeep) collect(ctx context.Context, keep func(source.Source) bool) (out wire.GCReport, err error) {
	ctx, release, err := purge.Dropping(s.Gate.Peers).Acquire(ctx)
	if err != nil {
		return out, err
	}
	defer release()
	problems, err := s.Sources.Each(ctx, s.DB, func(src source.Source, _ func(error)) error {
		var erased int64
		if src.State == db.Retired && !keep(src) {
			err := s.Gate.WriteAsServer(ctx, func(q *db.Queries) (err error) {
				erased, err = q.EraseIfUnused(ctx, src.ID)
				return err
			})
			if err != nil {
				return err
			}
		}
		switch {
		case src.State == db.Pending:
			return nil
		case src.State == db.Erased || erased > 0:
			out.Sources += int(erased)
			return s.Purges.Erase(ctx, src)
		case src.Purge == db.PurgeBegun:
			return s.Purges.FinishPurge(ctx, src)
		}
		// Sweep first, so that a source that cannot be compacted is swept all the same.
		swept, err := src.Repo.Sweep(ctx)
		if out.Bytes += swept; err != nil {
			return err
		}
		// If someone has moved the branch by hand, the commits that it no longer leads to must be kept.
		if err := s.compare(ctx, src); err != nil {
			return err
		}
		saving, err := src.Repo.Compact(ctx)
		out.Packs, out.Bytes = out.Packs+saving.Packs, out.Bytes+saving.Bytes
		return err
	})
	if err == nil {
		err = s.Store.SweepLate(ctx)
	}
	if out.Problems, out.Hint = describeProblems(problems); err == nil {
		var trimmed model.Size
		trimmed, err = s.Sources.Planner.Trim(ctx)
		out.Bytes += trimmed
	}
	return out, err
}
