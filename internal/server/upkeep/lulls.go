package upkeep

import (
	"context"
	"sync"
	"time"
)

// lulls is a queue that holds each job back until nobody has asked for it for a while.
type lulls[T comparable] struct {
	// quiet is that while. limit is the longest that a job is held back.
	quiet, limit time.Duration
	added        chan struct{}

	mu      sync.Mutex // guards waiting
	waiting map[T]lull
}

type lull struct{ due, latest time.Time }

func newLulls[T comparable](quiet, limit time.Duration) *lulls[T] {
	return &lulls[T]{quiet: quiet, limit: limit, added: make(chan struct{}, 1), waiting: map[T]lull{}}
}

// touch adds a job, or puts it off if it is waiting.
func (l *lulls[T]) touch(job T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	wait, known := l.waiting[job]
	if !known {
		wait.latest = now.Add(l.limit)
		offer(l.added, struct{}{})
	}
	wait.due = now.Add(min(l.quiet, wait.latest.Sub(now)))
	l.waiting[job] = wait
}

// take removes a job that is due. If none is, next fires when one may be; it is nil if none is waiting.
func (l *lulls[T]) take() (job T, ok bool, next <-chan time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var first time.Time
	for other, wait := range l.waiting {
		if first.IsZero() || wait.due.Before(first) {
			job, first = other, wait.due
		}
	}
	switch left := time.Until(first); {
	case first.IsZero():
		return job, false, nil
	case left > 0:
		return job, false, time.After(left)
	}
	delete(l.waiting, job)
	return job, true, nil
}

// drain runs each job when it is due, one at a time, until ctx ends.
func (l *lulls[T]) drain(ctx context.Context, run func(T)) {
	for ctx.Err() == nil {
		job, ok, next := l.take()
		if ok {
			run(job)
			continue
		}
		select {
		case <-next:
		case <-l.added:
		case <-ctx.Done():
		}
	}
}
