package upkeep

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/bucket"
	"mend/internal/server/cluster"
	"mend/internal/server/datadir"
	"mend/internal/server/db"
	"mend/internal/server/source"
)

// A NewCluster is the storage of a cluster that no node has started on, into which a backup is restored.
type NewCluster struct {
	Database *db.DB
	Bucket   *bucket.Bucket
	Keys     datadir.KeyDir
	Log      *slog.Logger
}

// RequireUnused refuses a cluster that a node has started on, or that a backup has been restored into.
func (c NewCluster) RequireUnused(ctx context.Context) error {
	return requireUnused(ctx, c.Database.Queries)
}

func requireUnused(ctx context.Context, q *db.Queries) error {
	keys, err := q.ClusterKeys(ctx)
	if err == nil && len(keys) > 0 {
		return model.Conflict.Errorf("the database is in use by a cluster already, so nothing was restored").
			WithHint("restore into a new database and a new bucket or prefix, before any node starts on them")
	}
	return err
}

// Fill moves one machine's data into the cluster. from is the caller's own copy, which a server has recovered and closed.
//
// The packfiles are uploaded first, and one transaction then adds every row. Until that commits the cluster is still unused, so
// a Fill that fails can be repeated. A repository that cannot be read is left out, for a check to report.
func (c NewCluster) Fill(ctx context.Context, from datadir.Dir) error {
	keys, err := from.OpenKeys()
	if err != nil {
		return err
	}
	if _, err := c.keysToWrite(keys); err != nil {
		return err
	}
	if err := c.upload(ctx, from); err != nil {
		return err
	}
	return c.Database.Load(ctx, from.Database(), func(q *db.Queries) error {
		if err := requireUnused(ctx, q); err != nil {
			return err
		}
		if err := recordKeys(ctx, q, keys); err != nil {
			return err
		}
		return c.writeKeys(keys)
	})
}

// upload puts the repositories in the bucket, and the rows that name their packfiles in from's database.
func (c NewCluster) upload(ctx context.Context, from datadir.Dir) (err error) {
	store, err := gitstore.Open(from.Store())
	if err != nil {
		return err
	}
	database, err := db.Open(ctx, from.Database())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	if err := forgetBucket(ctx, database); err != nil {
		return err
	}
	origin := &cluster.Origin{Database: database, Bucket: c.Bucket, Log: c.Log}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	_, err = (&source.Sources{Store: store}).Each(ctx, database.Queries, func(src source.Source, _ func(error)) error {
		if !src.HasRepository() {
			return nil
		}
		if err := src.Repo.Export(ctx, origin); err != nil && model.KindOf(err) != model.Damaged {
			fail(err)
		}
		return nil
	})
	return err
}

// forgetBucket deletes, from a copy of a database, the rows that describe what is in a cluster's bucket.
func forgetBucket(ctx context.Context, copied *db.DB) error {
	if err := cluster.Forget(ctx, copied); err != nil {
		return err
	}
	return copied.Write(ctx, func(q *db.Queries) error { return q.ForgetArchives(ctx) })
}

// keysToWrite returns those of keys that the cluster's directory lacks. It refuses a directory with other keys, which may be
// another cluster's only copy.
func (c NewCluster) keysToWrite(keys datadir.Keys) (missing []datadir.KeyName, _ error) {
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		present, err := os.ReadFile(c.Keys.File(name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			missing = append(missing, name)
		case err != nil:
			return nil, model.Invalid.Errorf("cannot read the keys in %s: %v", c.Keys, err)
		case keyDigest(name, present) != keyDigest(name, keys[name]):
			return nil, model.Conflict.Errorf("%s is not the backup's key, so nothing was restored", c.Keys.File(name)).
				WithHint("give --keys a new or empty directory")
		}
	}
	return missing, nil
}

func (c NewCluster) writeKeys(keys datadir.Keys) error {
	missing, err := c.keysToWrite(keys)
	for _, name := range missing {
		if err := c.Keys.Write(name, keys[name]); err != nil {
			return model.Invalid.Errorf("cannot write the keys to %s, so nothing was restored: %v", c.Keys, err).
				WithHint("give --keys a directory that can be written, or copy the backup's keys there")
		}
	}
	return err
}
