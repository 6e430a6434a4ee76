// Package cluster keeps the repositories that nodes share: the state of each in the database, and its packfiles in the bucket.
// Begin at Origin.
//
// A packfile's key is packs/SOURCE/GENERATION/NAME-RANDOM, and no key is used twice. A row takes a new key only while it is at
// that key's generation. So a key of an earlier generation that the row does not name will never be named, and is safe to delete
// whatever a paused node does later. A purge raises the generation, and so does a sweep that finds an old upload.
package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/bucket"
	"mend/internal/server/db"
	"mend/internal/server/peers"
)

const packsPrefix = "packs/"

// An Origin is a cluster's gitstore.Origin.
type Origin struct {
	Database *db.DB
	Bucket   *bucket.Bucket
	// Peers may be nil in an Origin that only takes exported repositories.
	Peers *peers.Peers
	Log   *slog.Logger
	// Now is the clock by which uploads age. If it is nil, that is time.Now.
	Now func() time.Time
}

func (o *Origin) now() time.Time {
	if o.Now == nil {
		return time.Now().UTC()
	}
	return o.Now()
}

// State implements gitstore.Origin.
func (o *Origin) State(ctx context.Context, id model.SourceID) (gitstore.State, error) {
	return readState(ctx, o.Database.Queries, id)
}

// readState returns the zero State for a repository that was never made.
func readState(ctx context.Context, q *db.Queries, id model.SourceID) (gitstore.State, error) {
	row, err := q.RepositoryOf(ctx, id)
	if db.IsMissing(err) {
		return gitstore.State{}, nil
	} else if err != nil {
		return gitstore.State{}, err
	}
	state := gitstore.State{Version: row.Version, Epoch: row.Epoch, Generation: row.Generation, Pushes: int(row.Pushes), Summary: row.Summary}
	if row.Head != "" {
		state.Head, err = object.ParseID(row.Head)
	}
	if errors.Join(err, json.Unmarshal([]byte(row.Packfiles), &state.Packfiles)) != nil {
		return state, model.Damaged.Errorf("the database's row for repository %s is malformed", id)
	}
	return state, nil
}

func writeState(ctx context.Context, q *db.Queries, id model.SourceID, state gitstore.State) error {
	packfiles, err := json.Marshal(state.Packfiles)
	if err != nil {
		return err
	}
	row := db.PutRepositoryParams{
		SourceID: id, Version: state.Version, Epoch: state.Epoch, Generation: state.Generation, Packfiles: string(packfiles),
		Pushes: int64(state.Pushes), Summary: state.Summary,
	}
	if !state.Head.IsZero() {
		row.Head = state.Head.String()
	}
	return q.PutRepository(ctx, row)
}

// Pushes implements gitstore.Origin.
func (o *Origin) Pushes(ctx context.Context, id model.SourceID, skip int) ([][]byte, error) {
	return o.Database.RepositoryPushesAfter(ctx, id, int64(skip))
}

// Lock implements gitstore.Origin.
func (o *Origin) Lock(ctx context.Context, id model.SourceID) (unlock func(), err error) {
	_, unlock, err = o.Peers.Lock(peers.Name("repository " + id)).Acquire(ctx)
	return unlock, err
}

func prefixOf(id model.SourceID) string { return packsPrefix + string(id) + "/" }

// generationOf returns the generation in one of a source's keys. It reports false for a key that Mend did not make.
func generationOf(id model.SourceID, key string) (int64, bool) {
	text, _, _ := strings.Cut(strings.TrimPrefix(key, prefixOf(id)), "/")
	generation, err := strconv.ParseInt(text, 10, 64)
	return generation, err == nil
}

// Upload implements gitstore.Origin.
func (o *Origin) Upload(ctx context.Context, id model.SourceID, from gitstore.State, p gitstore.Packfile, content io.ReaderAt) (gitstore.Packfile, error) {
	p.Key = fmt.Sprintf("%s%d/%s-%s", prefixOf(id), from.Generation, p.Name, strings.ToLower(rand.Text()[:12]))
	err := o.Bucket.Put(ctx, p.Key, content, p.Size+p.IndexSize)
	if err != nil {
		go o.discard(ctx, []gitstore.Packfile{p}) // it may have arrived, but the caller is not to wait for a bucket that is down
	}
	return p, err
}

// Download implements gitstore.Origin.
func (o *Origin) Download(ctx context.Context, p gitstore.Packfile, to io.Writer) error {
	err := o.Bucket.Get(ctx, p.Key, to)
	if errors.Is(err, bucket.ErrMissing) {
		return gitstore.ErrPackfileMissing
	}
	return err
}

// Forget empties the tables that describe the bucket, in a copy of a cluster's database.
func Forget(ctx context.Context, database *db.DB) error {
	return database.Write(ctx, func(q *db.Queries) error {
		return errors.Join(q.ForgetRepositories(ctx), q.ForgetRepositoryPushes(ctx), q.ForgetReplacedPackfiles(ctx))
	})
}
