package peers

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"

	"mend/internal/model"
)

var (
	// ErrBusy is TryAcquire's error for a lock that someone holds.
	ErrBusy = errors.New("the lock is held")
	// ErrLost is the cause with which a lock's context ends if the node loses the lock.
	ErrLost error = model.Unavailable.Errorf("the server lost touch with its database in the middle of the work").WithHint("try again")
)

// locks has a semaphore for each name that was ever locked, so a name stands for something lasting, such as a source.
type locks struct {
	mu     sync.Mutex
	byName map[Name]*semaphore.Weighted
}

// A Lock has one holder at a time in the whole cluster. A node that is killed, paused or cut off loses it within seconds. A paused
// holder may take one more step before it learns of that, so a step that would do harm then must check its facts in a transaction.
type Lock struct {
	name   Name
	local  *semaphore.Weighted
	others others
}

// Lock returns the lock of that name. In a cluster, holding it takes a connection to the database.
func (p *Peers) Lock(name Name) Lock {
	p.locks.mu.Lock()
	defer p.locks.mu.Unlock()
	if p.locks.byName == nil {
		p.locks.byName = map[Name]*semaphore.Weighted{}
	}
	if p.locks.byName[name] == nil {
		p.locks.byName[name] = semaphore.NewWeighted(1)
	}
	return Lock{name, p.locks.byName[name], p.others}
}

// Acquire waits for the lock. Do the work under held, which ends with ctx, or with the cause ErrLost if the lock is lost. The
// lock is kept until release, even if ctx ends. With an error, held is ctx.
func (l Lock) Acquire(ctx context.Context) (held context.Context, release func(), err error) {
	if err := l.local.Acquire(ctx, 1); err != nil {
		return ctx, nil, err
	}
	return l.hold(ctx, l.others.lock)
}

// TryAcquire is Acquire that returns ErrBusy instead of waiting.
func (l Lock) TryAcquire(ctx context.Context) (held context.Context, release func(), err error) {
	if !l.local.TryAcquire(1) {
		return ctx, nil, ErrBusy
	}
	return l.hold(ctx, l.others.tryLock)
}

// lossKey finds, in a context from Acquire, the context that ends only if the lock is lost or released.
type lossKey struct{}

// hold takes the lock from the other nodes. The caller has taken l.local.
func (l Lock) hold(ctx context.Context, take func(context.Context, Name, func()) (func(), error)) (context.Context, func(), error) {
	kept, lose := context.WithCancelCause(context.Background())
	held, end := context.WithCancelCause(context.WithValue(ctx, lossKey{}, kept))
	stop := func(cause error) {
		lose(cause)
		end(cause)
	}
	unlock, err := take(ctx, l.name, func() { stop(ErrLost) })
	if err != nil {
		stop(err)
		l.local.Release(1)
		return ctx, nil, err
	}
	return held, sync.OnceFunc(func() {
		stop(nil)
		unlock()
		l.local.Release(1)
	}), nil
}

// WithoutCancel is context.WithoutCancel for work under a lock: the work goes on if its caller leaves, but not if the lock is lost.
func WithoutCancel(held context.Context) context.Context {
	detached := context.WithoutCancel(held)
	kept, ok := held.Value(lossKey{}).(context.Context)
	if !ok {
		return detached
	}
	detached, end := context.WithCancelCause(detached)
	context.AfterFunc(kept, func() { end(context.Cause(kept)) })
	return detached
}

// Explain returns ErrLost in place of the error of work that stopped because its lock was lost.
func Explain(held context.Context, err error) error {
	if kept, ok := held.Value(lossKey{}).(context.Context); ok && errors.Is(err, context.Canceled) && errors.Is(context.Cause(kept), ErrLost) {
		return ErrLost
	}
	return err
}
