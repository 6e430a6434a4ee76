// Package archives keeps a cluster's archives: their bytes in the bucket, and their hashes and sizes in the database, so that
// making a plan needs no request to the bucket.
//
// A row is written before its object, and deleted before it. So an object without a row can be deleted at any time.
package archives

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"mend/internal/model"
	"mend/internal/server/bucket"
	"mend/internal/server/db"
	"mend/plan"
)

const prefix = "archives/"

// touchEvery is how old the time of an archive's last use may be. It spares nearly every plan a write.
const touchEvery = time.Hour

// A Store implements [plan.Shared].
type Store struct {
	Bucket   *bucket.Bucket
	Database *db.DB
	Now      func() time.Time
}

// Find implements plan.Shared.
func (s *Store) Find(ctx context.Context, name plan.ArchiveName) (archive plan.Archive, found bool, _ error) {
	row, err := s.Database.FindArchive(ctx, name.Group, name.File)
	if db.IsMissing(err) {
		return archive, false, nil
	} else if err != nil {
		return archive, false, err
	}
	if now := s.Now(); now.Sub(row.UsedAt) > touchEvery {
		touched, err := s.update(ctx, func(q *db.Queries) (int64, error) { return q.TouchArchive(ctx, now, row.Place) })
		if !touched {
			return archive, false, err
		}
	}
	archive, err = decode(row)
	return archive, err == nil, err
}

func decode(row db.Archive) (plan.Archive, error) {
	archive := plan.Archive{Place: plan.Place(row.Place)}
	err := json.Unmarshal([]byte(row.Record), &archive)
	return archive, err
}

// update reports whether change found its row.
func (s *Store) update(ctx context.Context, change func(*db.Queries) (int64, error)) (bool, error) {
	var rows int64
	err := s.Database.Write(ctx, func(q *db.Queries) (err error) {
		rows, err = change(q)
		return err
	})
	return err == nil && rows > 0, err
}

// Reserve implements plan.Shared. No place is used twice, so deleting one build's object never takes another's.
func (s *Store) Reserve(ctx context.Context, name plan.ArchiveName) (plan.Place, error) {
	place := name.Group + "/" + model.NewID[string]() + "-" + name.File
	return plan.Place(place), s.Database.Write(ctx, func(q *db.Queries) error {
		return q.ReserveArchive(ctx, db.ReserveArchiveParams{Place: place, ArchiveGroup: name.Group, File: name.File, UsedAt: s.Now()})
	})
}

// Publish implements plan.Shared.
func (s *Store) Publish(ctx context.Context, archive plan.Archive, content io.ReaderAt) (bool, error) {
	record, err := json.Marshal(archive)
	if err != nil {
		return false, err
	}
	place := string(archive.Place)
	if !archive.TooLarge {
		// Looking first keeps purged content out of the bucket, unless the purge comes during the upload itself.
		if reserved, err := s.Database.CountArchivesAt(ctx, place); reserved == 0 || err != nil {
			return false, err
		}
		if err := s.Bucket.Put(ctx, prefix+place, content, int64(archive.Bytes)); err != nil {
			return false, err
		}
	}
	published, err := s.update(ctx, func(q *db.Queries) (int64, error) { return q.PublishArchive(ctx, string(record), place) })
	if err == nil && !published {
		err = s.Bucket.Delete(ctx, prefix+place)
	}
	return published, err
}

// Withdraw implements plan.Shared.
func (s *Store) Withdraw(ctx context.Context, place plan.Place) error {
	if err := s.Database.Write(ctx, func(q *db.Queries) error { return q.DeleteArchive(ctx, string(place)) }); err != nil {
		return err
	}
	return s.Bucket.Delete(ctx, prefix+string(place))
}

// Download implements plan.Shared.
func (s *Store) Download(ctx context.Context, place plan.Place, w io.Writer) error {
	err := s.Bucket.Get(ctx, prefix+string(place), w)
	if errors.Is(err, bucket.ErrMissing) {
		return model.NotFound.Errorf("the bucket has lost the archive")
	}
	return err
}

// Link implements plan.Shared.
func (s *Store) Link(ctx context.Context, place plan.Place, filename string) (string, error) {
	return s.Bucket.Presign(ctx, prefix+string(place), filename, plan.LinkLifetime)
}

// Drop implements plan.Shared.
func (s *Store) Drop(ctx context.Context, group string) error {
	if err := s.Database.Write(ctx, func(q *db.Queries) error { return q.DeleteArchiveGroup(ctx, group) }); err != nil {
		return err
	}
	_, err := s.sweep(ctx, prefix+group+"/", nil)
	return err
}
