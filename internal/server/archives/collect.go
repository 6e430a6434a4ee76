package archives

import (
	"context"
	"errors"
	"strings"
	"time"

	"mend/internal/model"
	"mend/internal/server/bucket"
	"mend/internal/server/db"
	"mend/plan"
)

const (
	// keptAtLeast is how long after its recorded use an archive stays, so that every link to it has expired first.
	keptAtLeast = touchEvery + 2*plan.LinkLifetime
	keptAtMost  = 7 * 24 * time.Hour
)

// Collect deletes the archives that have not been used for a week, and then the least recently used until the rest fit in limit.
// It also clears up after builds that never ended, and forgets archives that the bucket has lost, so that they are built again.
func (s *Store) Collect(ctx context.Context, limit model.Size) (freed model.Size, _ error) {
	// The rows are read first, so that the object of each published one is in the listing.
	rows, err := s.Database.ListArchives(ctx)
	if err != nil {
		return 0, err
	}
	objects, err := s.Bucket.List(ctx, prefix)
	if err != nil {
		return 0, err
	}
	sizes := map[string]model.Size{}
	for _, object := range objects {
		sizes[strings.TrimPrefix(object.Key, prefix)] = model.Size(object.Size)
	}
	now, kept := s.Now(), map[string]bool{}
	var total model.Size
	for _, row := range rows {
		archive, err := decode(row)
		published, idle := err == nil, now.Sub(row.UsedAt)
		total += sizes[row.Place]
		// Each row has a transaction of its own, so that no other change waits for long.
		switch {
		case published && sizes[row.Place] != archive.Bytes:
			err = s.Database.Write(ctx, func(q *db.Queries) error { return q.DeleteArchive(ctx, row.Place) })
		case idle > keptAtLeast && (!published || idle > keptAtMost || total > limit):
			err = s.Database.Write(ctx, func(q *db.Queries) error { return q.DeleteArchiveIfUnused(ctx, row.Place, now.Add(-keptAtLeast)) })
		default:
			kept[row.Place], err = true, nil
		}
		if err != nil {
			return 0, err
		}
	}
	return s.sweep(ctx, prefix, kept)
}

// Sweep implements plan.Shared.
func (s *Store) Sweep(ctx context.Context) error {
	rows, err := s.Database.ListArchives(ctx)
	if err != nil {
		return err
	}
	kept := map[string]bool{}
	for _, row := range rows {
		kept[row.Place] = true
	}
	_, err = s.sweep(ctx, prefix, kept)
	return err
}

// sweep deletes the objects under a prefix that have no row. It does not look for the rows of the places in kept.
func (s *Store) sweep(ctx context.Context, under string, kept map[string]bool) (freed model.Size, _ error) {
	var lookupErr error
	err := s.Bucket.DeleteIf(ctx, under, func(object bucket.Object) bool {
		place := strings.TrimPrefix(object.Key, prefix)
		if kept[place] || lookupErr != nil {
			return false
		}
		var rows int64
		if rows, lookupErr = s.Database.CountArchivesAt(ctx, place); rows > 0 || lookupErr != nil {
			return false
		}
		freed += model.Size(object.Size)
		return true
	})
	return freed, errors.Join(lookupErr, err)
}
