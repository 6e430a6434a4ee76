// Package backend opens the places in which a server keeps things.
package backend

import (
	"context"
	"time"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/bucket"
	"mend/internal/server/datadir"
	"mend/internal/server/db"
	"mend/internal/server/doornotes"
	"mend/internal/server/peers"
	"mend/plan"
)

// A Set holds the storage, keys and clock that the service uses.
type Set struct {
	Database *db.DB
	Store    *gitstore.Store
	Archives *plan.Dir
	Keys     datadir.Keys
	// KeyDir is where Keys were read from.
	KeyDir    datadir.KeyDir
	DoorNotes doornotes.Notes
	// Bucket is nil on one machine. With DirectDownloads, executors download archives from it.
	Bucket          *bucket.Bucket
	DirectDownloads bool
	// Peers reaches the other nodes, of which one machine has none.
	Peers *peers.Peers
	// Now returns the time in UTC.
	Now func() time.Time
}

// Open opens a data directory whose lock the caller holds. The store writes through disk, and cached archives take at
// most archiveCache.
func Open(ctx context.Context, data datadir.Dir, disk gitstore.Disk, archiveCache model.Size) (set Set, err error) {
	set = Set{KeyDir: data.KeyDir(), DoorNotes: doornotes.InMemory(), Peers: peers.Alone(), Now: now}
	if set.Keys, err = data.OpenKeys(); err != nil {
		return set, err
	}
	if set.Store, err = gitstore.OpenOn(disk, data.Store()); err != nil {
		return set, err
	}
	if set.Archives, err = plan.OpenDir(data.Archives(), archiveCache); err != nil {
		return set, err
	}
	set.Database, err = db.Open(ctx, data.Database())
	return set, err
}

// now drops what PostgreSQL would not keep, so that a time reads back as it was first reported.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// Close closes the back ends. Close the service first.
func (s Set) Close() error {
	s.Peers.Close()
	return s.Database.Close()
}
