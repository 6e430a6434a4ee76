package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"mend/internal/model"
	"mend/internal/server/peers"
)

// droppedTopic announces that a repository has dropped objects.
const droppedTopic peers.Topic = "dropped"

// watchRetry is the pause before a watch tries again after a failure.
const watchRetry = time.Second

// A watch follows the epochs. Each new one is above all others, so one number says how far it has come, and an announcement
// only has to wake it.
type watch struct {
	origin  *Origin
	dropped func(context.Context, model.SourceID) error
	seen    int64
	// reconnected is set if the database may have failed over to a copy whose epochs are behind seen.
	reconnected atomic.Bool
}

// Watch implements gitstore.Origin.
func (o *Origin) Watch(ctx context.Context, dropped func(context.Context, model.SourceID) error) (stop func(), err error) {
	w, wake := &watch{origin: o, dropped: dropped}, make(chan struct{}, 1)
	stopListening := o.Peers.Listen(droppedTopic, func(subject string) {
		if subject == peers.Anything {
			w.reconnected.Store(true)
		}
		select {
		case wake <- struct{}{}:
		default:
		}
	})
	if err := w.catchUp(ctx); err != nil {
		stopListening()
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var worker sync.WaitGroup
	worker.Go(func() { w.run(ctx, wake) })
	return func() {
		stopListening()
		cancel()
		worker.Wait()
	}, nil
}

func (w *watch) run(ctx context.Context, wake <-chan struct{}) {
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-wake:
		case <-retry:
		}
		failing, err := retry != nil, w.catchUp(ctx)
		if retry = nil; err == nil || ctx.Err() != nil {
			continue
		}
		if retry = time.After(watchRetry); !failing {
			w.origin.Log.WarnContext(ctx, "this node's cache may still hold purged content", "error", err.Error())
		}
	}
}

// catchUp goes on past a failure, so that one source cannot keep the others in the cache.
func (w *watch) catchUp(ctx context.Context) error {
	if w.reconnected.Swap(false) {
		w.seen = 0
	}
	rows, failure := w.origin.Database.RepositoriesPastEpoch(ctx, w.seen)
	for _, row := range rows {
		err := w.dropped(ctx, row.SourceID)
		switch {
		case model.KindOf(err) == model.Unavailable || ctx.Err() != nil:
			return err
		case err != nil:
			failure = err
		case failure == nil:
			w.seen = row.Epoch
		}
	}
	return failure
}
