package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/bucket"
	"mend/internal/server/db"
)

const (
	// Grace is how long a packfile that no row names is kept, from its upload or its replacement. It covers changes and downloads
	// on their way, and a database that fails over to a copy that is a little behind.
	Grace = time.Hour
	// discardTimeout bounds the wait of a failed change for the deletion of its upload.
	discardTimeout = 2 * time.Second
)

// discard deletes uploads that no row will ever name. They may hold what a purge has just erased. A sweep repeats a failure.
func (o *Origin) discard(ctx context.Context, uploads []gitstore.Packfile) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardTimeout)
	defer cancel()
	for _, p := range uploads {
		if err := o.Bucket.Delete(ctx, p.Key); err != nil && o.Log != nil {
			o.Log.WarnContext(ctx, "an unused upload may be left in the bucket for a few minutes", "key", p.Key, "error", err.Error())
		}
	}
}

func names(state gitstore.State, key string) bool {
	return slices.ContainsFunc(state.Packfiles, func(p gitstore.Packfile) bool { return p.Key == key })
}

// isPast reports whether a key is one that the repository does not name in state, and cannot come to name.
func isPast(id model.SourceID, state gitstore.State, key string) bool {
	generation, ours := generationOf(id, key)
	return ours && generation < state.Generation && !names(state, key)
}

// Scrub implements gitstore.Origin.
func (o *Origin) Scrub(ctx context.Context, id model.SourceID) error {
	state, err := o.State(ctx, id)
	if err != nil {
		return err
	}
	return o.Bucket.DeleteIf(ctx, prefixOf(id), func(found bucket.Object) bool { return isPast(id, state, found.Key) })
}

// Sweep implements gitstore.Origin.
func (o *Origin) Sweep(ctx context.Context, id model.SourceID) (freed model.Size, _ error) {
	// Read the state first. A packfile that it no longer names is then among the replaced ones.
	state, err := o.State(ctx, id)
	if err != nil || state.Version == 0 {
		return 0, err
	}
	replaced, err := o.Database.ReplacedPackfiles(ctx, id)
	if err != nil {
		return 0, err
	}
	cutoff, replacedAt := o.now().Add(-Grace), map[string]time.Time{}
	for _, row := range replaced {
		replacedAt[row.ObjectKey] = row.ReplacedAt
	}
	var strays bool
	err = o.Bucket.DeleteIf(ctx, prefixOf(id), func(found bucket.Object) bool {
		at, wasNamed := replacedAt[found.Key]
		doomed := wasNamed && at.Before(cutoff) || !wasNamed && isPast(id, state, found.Key)
		if generation, ours := generationOf(id, found.Key); doomed {
			freed += model.Size(found.Size)
		} else if ours && generation == state.Generation && !wasNamed && !names(state, found.Key) && found.Modified.Before(cutoff) {
			strays = true
		}
		return doomed
	})
	if err != nil || !strays && len(replaced) == 0 {
		return freed, err
	}
	if strays {
		if err := o.raiseGeneration(ctx, id); err != nil {
			return freed, err
		}
	}
	// The packfiles of these rows are gone. Those of later rows were not replaced before cutoff.
	if err := o.Database.Write(ctx, func(q *db.Queries) error { return q.DeleteReplacedPackfiles(ctx, id, cutoff) }); err != nil || !strays {
		return freed, err
	}
	more, err := o.Sweep(ctx, id)
	return freed + more, err
}

// raiseGeneration makes sure that no upload so far will be named, if it is not by now. It takes the repository's lock, so that
// a change on its way ends first.
func (o *Origin) raiseGeneration(ctx context.Context, id model.SourceID) error {
	unlock, err := o.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	return o.Database.Write(ctx, func(q *db.Queries) error {
		state, err := readState(ctx, q, id)
		if err != nil {
			return err
		}
		state.Version, state.Generation = state.Version+1, state.Generation+1
		return writeState(ctx, q, id, state)
	})
}

var errInUse = model.Conflict.Errorf("the source is in use, so its repository was not deleted")

// Delete implements gitstore.Origin. It refuses a source that is live or retired, and takes a pending one's row with it, because
// the node that is making that source may be at work still.
func (o *Origin) Delete(ctx context.Context, id model.SourceID) error {
	state, err := o.State(ctx, id)
	if err == nil && !isDeleted(state) {
		err = o.Database.Write(ctx, func(q *db.Queries) error { return o.markDeleted(ctx, q, id) })
		o.Peers.AnnounceHere(droppedTopic, string(id))
	}
	if err != nil {
		return err
	}
	return o.Bucket.DeleteAll(ctx, prefixOf(id))
}

func isDeleted(state gitstore.State) bool { return state.Version > 0 && state.Head.IsZero() }

func (o *Origin) markDeleted(ctx context.Context, q *db.Queries, id model.SourceID) error {
	if row, err := q.SourceByID(ctx, id); err != nil && !db.IsMissing(err) {
		return err
	} else if row.State == db.Live || row.State == db.Retired {
		return errInUse
	}
	was, err := readState(ctx, q, id)
	if err != nil {
		return err
	}
	state := gitstore.State{Version: was.Version + 1, Generation: was.Generation}
	if err := o.raiseEpoch(ctx, q, id, &state); err != nil {
		return err
	}
	return errors.Join(writeState(ctx, q, id, state), q.DeleteRepositoryPushes(ctx, id), q.DeleteReplacedPackfiles(ctx, id, o.now().Add(Grace)), q.DeletePendingSource(ctx, id))
}

func sourceOf(key string) model.SourceID {
	name, _, _ := strings.Cut(strings.TrimPrefix(key, packsPrefix), "/")
	return model.SourceID(name)
}

// SweepLate implements gitstore.Origin. It lists every packfile, because a paused node may end its upload at any later time.
func (o *Origin) SweepLate(ctx context.Context) error {
	rows, err := o.Database.RepositoriesPastEpoch(ctx, 0)
	if err != nil || len(rows) == 0 {
		return err
	}
	dropped := map[model.SourceID]bool{}
	for _, row := range rows {
		dropped[row.SourceID] = true
	}
	tests := map[model.SourceID]func(key string) bool{}
	var lookupErr error
	err = o.Bucket.DeleteIf(ctx, packsPrefix, func(found bucket.Object) bool {
		id := sourceOf(found.Key)
		if dropped[id] && tests[id] == nil && lookupErr == nil {
			tests[id], lookupErr = o.lateTest(ctx, id)
		}
		return tests[id] != nil && tests[id](found.Key)
	})
	return errors.Join(lookupErr, err)
}

// lateTest returns a function that tells whether a key of a repository came too late ever to be named.
func (o *Origin) lateTest(ctx context.Context, id model.SourceID) (func(key string) bool, error) {
	// Read the state first. A packfile that it no longer names is then among the replaced ones, which have their grace.
	state, err := o.State(ctx, id)
	if err != nil {
		return nil, err
	}
	replaced, err := o.Database.ReplacedPackfiles(ctx, id)
	if err != nil {
		return nil, err
	}
	return func(key string) bool {
		wasNamed := slices.ContainsFunc(replaced, func(row db.ReplacedPackfilesRow) bool { return row.ObjectKey == key })
		return isDeleted(state) || isPast(id, state, key) && !wasNamed
	}, nil
}

// Strays implements gitstore.Origin.
func (o *Origin) Strays(ctx context.Context) (strays []model.SourceID, err error) {
	objects, err := o.Bucket.List(ctx, packsPrefix)
	seen := map[model.SourceID]bool{}
	for _, found := range objects {
		id := sourceOf(found.Key)
		if seen[id] {
			continue
		}
		seen[id] = true
		if _, err := o.Database.SourceByID(ctx, id); err == nil {
			continue
		} else if !db.IsMissing(err) {
			return nil, err
		}
		if state, err := o.State(ctx, id); err != nil {
			return nil, err
		} else if !isDeleted(state) {
			strays = append(strays, id)
		}
	}
	return strays, err
}
