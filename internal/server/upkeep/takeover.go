package upkeep

import (
	"context"
	"errors"
	"time"

	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/server/peers"
	"mend/internal/server/purge"
	"mend/internal/server/source"
)

const (
	// takeoverInterval is how often a node looks for work that another left unfinished.
	takeoverInterval = 2 * time.Second
	// longestTakeoverPause bounds the pause before a source that could not be finished is tried again.
	longestTakeoverPause = 30 * time.Second
	// unmarkedLooks is how many looks in a row must find a pending source without its mark. After an outage of the database,
	// the node that is making it needs a moment to mark it again.
	unmarkedLooks = 4
)

// A takeover finishes the purges and erasures that a node left when it died or met an outage, and removes the sources that it
// was making. It is to a cluster what recovery at the start is to one machine. One goroutine uses it.
type takeover struct {
	*Upkeep
	// unmarked counts the looks in a row that found each pending source without its mark.
	unmarked map[model.SourceID]int
	// setbacks has the sources whose last try failed.
	setbacks map[model.SourceID]setback
}

type setback struct {
	at    time.Time
	pause time.Duration
}

// takeOver looks for unfinished work until ctx ends.
func (s *Upkeep) takeOver(ctx context.Context) {
	t := &takeover{Upkeep: s}
	drain(ctx, time.Tick(takeoverInterval), func(time.Time) {
		if err := t.look(ctx); err != nil && ctx.Err() == nil {
			s.Log.WarnContext(ctx, "unfinished work was not looked for", "error", err.Error())
		}
	})
}

func (t *takeover) look(ctx context.Context) error {
	unmarked, setbacks := t.unmarked, t.setbacks
	t.unmarked = map[model.SourceID]int{}
	rows, err := t.DB.UnfinishedSources(ctx)
	if err != nil {
		return err
	}
	var pending []peers.Name
	for _, row := range rows {
		if row.Source.State == db.Pending {
			pending = append(pending, source.PendingMark(row.Source.ID))
		}
	}
	marked, err := t.Gate.Peers.Marked(ctx, pending...)
	if err != nil {
		return err
	}
	t.setbacks = map[model.SourceID]setback{}
	due := map[model.SourceID]bool{}
	for _, row := range rows {
		id := row.Source.ID
		if row.Source.State == db.Pending && !marked[source.PendingMark(id)] {
			t.unmarked[id] = unmarked[id] + 1
		}
		last, failed := setbacks[id]
		if failed {
			t.setbacks[id] = last
		}
		if (row.Source.State != db.Pending || t.unmarked[id] >= unmarkedLooks) && time.Since(last.at) >= last.pause {
			due[id] = true
		}
	}
	if len(due) == 0 {
		return nil
	}
	return t.finishAll(ctx, due)
}

// finishAll does nothing while Dropping is held, because its holder is alive and may be doing this very work.
func (t *takeover) finishAll(ctx context.Context, due map[model.SourceID]bool) error {
	ctx, release, err := purge.Dropping(t.Gate.Peers).TryAcquire(ctx)
	if errors.Is(err, peers.ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	rows, err := t.DB.UnfinishedSources(ctx)
	for _, row := range rows {
		id := row.Source.ID
		if !due[id] {
			continue
		}
		if err := t.finish(ctx, t.Sources.Of(row.Org, row.Source)); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			t.Log.WarnContext(ctx, "a purge or removal is still unfinished", "source", id, "error", err.Error())
			t.setbacks[id] = setback{time.Now(), min(2*t.setbacks[id].pause+takeoverInterval, longestTakeoverPause)}
		}
	}
	return err
}

func (t *takeover) finish(ctx context.Context, src source.Source) error {
	switch src.State {
	case db.Pending:
		// If its node was only paused and has made it live meanwhile, the store refuses this.
		return t.Commits.Abandon(ctx, src)
	case db.Erased:
		if err := t.Purges.Erase(ctx, src); err != nil {
			return err
		}
		return t.Gate.WriteAsServer(ctx, func(q *db.Queries) error { return q.FinishErasure(ctx, src.ID) })
	default:
		return t.Purges.FinishPurge(ctx, src)
	}
}
