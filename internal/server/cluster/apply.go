package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/db"
)

const (
	// settleTimeout is how long a change whose commit got no answer waits for the database to come back and say what happened.
	settleTimeout = 8 * time.Second
	settlePause   = 100 * time.Millisecond
)

var (
	errNotMade = model.Unavailable.Errorf("the server lost touch with its database; nothing was changed").WithHint("try again")
	errUnknown = model.Unavailable.Errorf("the server lost touch with its database as it saved the change, which may or may not have been made").
			WithHint("look at the source in a moment, and repeat the change if it is missing")
)

// Apply implements gitstore.Applier.
func (o *Origin) Apply(ctx context.Context, u gitstore.Update) (gitstore.State, error) {
	return o.Together(func(*db.Queries) error { return nil }).Apply(ctx, u)
}

// Together returns an Applier that runs also in each update's transaction, so that both happen or neither does.
func (o *Origin) Together(also func(*db.Queries) error) gitstore.Applier {
	return jointApplier{o, also}
}

type jointApplier struct {
	origin *Origin
	also   func(*db.Queries) error
}

func (j jointApplier) Apply(ctx context.Context, u gitstore.Update) (state gitstore.State, err error) {
	o := j.origin
	err = o.Database.Write(ctx, func(q *db.Queries) (err error) {
		if state, err = o.update(ctx, q, u); err != nil {
			return err
		}
		return j.also(q)
	})
	if db.IsUncertain(err) && len(u.Add) > 0 {
		err = o.settle(ctx, u)
	}
	switch {
	case err == nil && u.Drops:
		o.Peers.AnnounceHere(droppedTopic, string(u.Source))
	case err != nil && !errors.Is(err, errUnknown):
		o.discard(ctx, u.Add)
	}
	return state, err
}

// update writes the state that follows from u. Writes take turns across the cluster, so the row cannot change meanwhile.
func (o *Origin) update(ctx context.Context, q *db.Queries, u gitstore.Update) (gitstore.State, error) {
	state, err := readState(ctx, q, u.Source)
	if err != nil {
		return state, err
	}
	if !fits(u, state) {
		return state, gitstore.ErrOvertaken
	}
	state.Version++
	if !u.Head.IsZero() {
		state.Head, state.Summary = u.Head, u.Summary
	}
	state.Packfiles = append(slices.DeleteFunc(state.Packfiles, func(p gitstore.Packfile) bool { return slices.Contains(u.Remove, p) }), u.Add...)
	for _, p := range u.Remove {
		if err := q.InsertReplacedPackfile(ctx, u.Source, p.Key, o.now()); err != nil {
			return state, err
		}
	}
	for _, record := range u.Pushes {
		state.Pushes++
		if err := q.InsertRepositoryPush(ctx, u.Source, int64(state.Pushes), record); err != nil {
			return state, err
		}
	}
	if u.Drops {
		if err := o.raiseEpoch(ctx, q, u.Source, &state); err != nil {
			return state, err
		}
	}
	return state, writeState(ctx, q, u.Source, state)
}

// fits reports whether an update still means what it meant when it was made. A merge and a commit may pass each other.
func fits(u gitstore.Update, now gitstore.State) bool {
	switch {
	case now.Epoch != u.From.Epoch, now.Generation != u.From.Generation:
		return false
	case u.Drops && now.Version != u.From.Version:
		return false
	case !u.Head.IsZero() && now.Head != u.From.Head:
		return false
	}
	return !slices.ContainsFunc(u.Remove, func(p gitstore.Packfile) bool { return !slices.Contains(now.Packfiles, p) })
}

// raiseEpoch marks a state as having dropped objects, and has the other nodes told when the transaction commits.
func (o *Origin) raiseEpoch(ctx context.Context, q *db.Queries, id model.SourceID, state *gitstore.State) error {
	latest, err := q.LatestEpoch(ctx)
	if err != nil {
		return err
	}
	state.Epoch, state.Generation = latest+1, state.Generation+1
	return o.Peers.AnnounceOnCommit(ctx, q, droppedTopic, string(id))
}

// settle finds out whether an update was made, after the answer to its commit was lost. It was if its packfile is named, or
// has been replaced since. It asks in a Write, which starts only once the earlier transaction has ended.
func (o *Origin) settle(ctx context.Context, u gitstore.Update) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	for added := u.Add[0]; ctx.Err() == nil; time.Sleep(settlePause) {
		var made bool
		err := o.Database.Write(ctx, func(q *db.Queries) error {
			state, err := readState(ctx, q, u.Source)
			if err != nil {
				return err
			}
			replaced, err := q.ReplacedPackfiles(ctx, u.Source)
			made = slices.Contains(state.Packfiles, added) ||
				slices.ContainsFunc(replaced, func(row db.ReplacedPackfilesRow) bool { return row.ObjectKey == added.Key })
			return err
		})
		if err == nil && made {
			return nil
		} else if err == nil {
			return errNotMade
		}
	}
	return errUnknown
}
