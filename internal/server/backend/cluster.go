package backend

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/bucket"
	"mend/internal/server/cluster"
	"mend/internal/server/crypt"
	"mend/internal/server/datadir"
	"mend/internal/server/db"
	"mend/internal/server/doornotes"
	"mend/internal/server/peers"
	"mend/internal/server/upkeep"
	"mend/plan"
)

// running is the mark that every node holds for as long as it has the keys.
const running peers.Name = "node"

// A Cluster names what the nodes of a cluster share.
type Cluster struct {
	// DatabaseURL and BucketURL may hold passwords, so they are never printed.
	DatabaseURL string
	BucketURL   string
	Keys        datadir.KeyDir
	// DirectDownloads lets executors download archives from the bucket itself.
	DirectDownloads bool
}

// Connect opens the database and the bucket, and refuses a pair that does not belong together. The caller closes the database.
func (c Cluster) Connect(ctx context.Context) (*db.DB, *bucket.Bucket, error) {
	objects, err := bucket.Open(c.BucketURL, os.Getenv)
	if err != nil {
		return nil, nil, err
	}
	database, err := db.OpenPostgres(ctx, c.DatabaseURL)
	if err != nil {
		return nil, nil, err
	}
	if err := tie(ctx, database, objects); err != nil {
		return nil, nil, errors.Join(err, database.Close())
	}
	return database, objects, nil
}

// OpenNode is Open for a node of a cluster. cache is a directory whose LockCache the caller holds.
func OpenNode(ctx context.Context, c Cluster, cache datadir.Dir, disk gitstore.Disk, archiveCache model.Size, log *slog.Logger) (set Set, err error) {
	set = Set{KeyDir: c.Keys, DirectDownloads: c.DirectDownloads, Now: now}
	if set.Database, set.Bucket, err = c.Connect(ctx); err != nil {
		return set, err
	}
	if set.Peers, err = peers.Join(ctx, c.DatabaseURL, log); err != nil {
		return set, errors.Join(err, set.Database.Close())
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, set.Close())
		}
	}()
	set.Peers.Mark(running) // Close ends it
	if set.Keys, err = upkeep.OpenClusterKeys(ctx, set.Database, c.Keys); err != nil {
		return set, err
	}
	cipher, err := crypt.New(set.Keys[datadir.SealingKey])
	if err != nil {
		return set, err
	}
	set.DoorNotes = doornotes.InDatabase(set.Database, cipher)
	identity, err := set.Database.ClusterIdentity(ctx)
	if err != nil {
		return set, err
	}
	if err := cache.CacheFor(identity.ID); err != nil {
		return set, err
	}
	origin := &cluster.Origin{Database: set.Database, Bucket: set.Bucket, Peers: set.Peers, Log: log}
	if set.Store, err = gitstore.OpenCache(disk, cache.Store(), origin); err != nil {
		return set, err
	}
	set.Archives, err = plan.OpenDir(cache.Archives(), archiveCache)
	return set, err
}

// ResetKeys is upkeep.ResetKeys for a cluster. It refuses while a node runs, because that node would go on with the old keys.
func (c Cluster) ResetKeys(ctx context.Context, log *slog.Logger, approve func(upkeep.KeyLoss) error) (loss upkeep.KeyLoss, err error) {
	database, _, err := c.Connect(ctx)
	if err != nil {
		return loss, err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	others, err := peers.Join(ctx, c.DatabaseURL, log)
	if err != nil {
		return loss, err
	}
	defer others.Close()
	requireStopped := func() error {
		marked, err := others.Marked(ctx, running)
		if marked[running] {
			return model.Conflict.Errorf("a node of this cluster is running, and still has its keys").
				WithHint("mend admin backup on that node saves them; to replace them all the same, stop every node first")
		}
		return err
	}
	if err := requireStopped(); err != nil {
		return loss, err
	}
	return upkeep.ResetKeysIn(ctx, c.Keys, database, func(loss upkeep.KeyLoss) error {
		if err := approve(loss); err != nil {
			return err
		}
		return requireStopped() // a person may have taken a while to approve
	})
}
