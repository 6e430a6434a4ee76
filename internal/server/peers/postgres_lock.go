package peers

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// maxLockers is how many connections a node uses for locks, unless one stays wanted for longer than placeWait. The bound has
	// to give way, because those who hold all the connections may each need a second lock to finish.
	maxLockers = 12
	placeWait  = 2 * time.Second
	// maxIdleLockers is how many connections wait for the next lock. Making one takes longer than a small push.
	maxIdleLockers = 4

	// limitSilence goes with each statement that takes a lock, so that only a connection which holds one has to keep speaking.
	limitSilence = "set_config('idle_session_timeout', $2, false)"
)

// lockers are the connections on which a node takes locks, one lock to each.
type lockers struct {
	places chan struct{}
	mu     sync.Mutex // guards idle
	idle   []*pgx.Conn
}

func (l *lockers) awaitPlace(ctx context.Context) (leave func(), err error) {
	select {
	case l.places <- struct{}{}:
		return func() { <-l.places }, nil
	case <-time.After(placeWait):
		return func() {}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// takeIdle returns nil if no connection is idle.
func (l *lockers) takeIdle() (conn *pgx.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := len(l.idle) - 1; last >= 0 {
		conn, l.idle = l.idle[last], l.idle[:last]
	}
	return conn
}

// putBack keeps or closes a connection that holds no lock.
func (l *lockers) putBack(conn *pgx.Conn) {
	l.mu.Lock()
	kept := len(l.idle) < maxIdleLockers
	if kept {
		l.idle = append(l.idle, conn)
	}
	l.mu.Unlock()
	if !kept {
		hangUp(conn)
	}
}

func (l *lockers) closeIdle() {
	for conn := l.takeIdle(); conn != nil; conn = l.takeIdle() {
		hangUp(conn)
	}
}

// waitForLock takes an advisory lock. It waits in short turns, to tell a busy lock from a database that has stopped answering.
func waitForLock(ctx context.Context, conn *pgx.Conn, key int64) error {
	const lockNotAvailable = "55P03"
	for {
		err := execOn(ctx, conn, "SELECT pg_advisory_lock($1), "+limitSilence, key, milliseconds(silenceLimit))
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != lockNotAvailable {
			return err
		}
	}
}

func tryForLock(ctx context.Context, conn *pgx.Conn, key int64) error {
	var taken pgconn.CommandTag
	err := ask(ctx, func(ctx context.Context) (err error) {
		taken, err = conn.Exec(ctx, "SELECT "+limitSilence+" WHERE pg_try_advisory_lock($1)", key, milliseconds(silenceLimit))
		return err
	})
	if err == nil && taken.RowsAffected() == 0 {
		return ErrBusy
	}
	return err
}

func unlockAll(conn *pgx.Conn) error {
	return execOn(context.Background(), conn, "SELECT pg_advisory_unlock_all(), set_config('idle_session_timeout', '0', false)")
}

// An attempt takes a lock on a connection.
type attempt func(ctx context.Context, conn *pgx.Conn, key int64) error

func (s *postgres) lock(ctx context.Context, name Name, lost func()) (func(), error) {
	return s.holdLock(ctx, name, lost, waitForLock)
}

func (s *postgres) tryLock(ctx context.Context, name Name, lost func()) (func(), error) {
	return s.holdLock(ctx, name, lost, tryForLock)
}

// holdLock takes a lock, and keeps its connection speaking until unlock.
func (s *postgres) holdLock(ctx context.Context, name Name, lost func(), take attempt) (unlock func(), _ error) {
	leave, err := s.lockers.awaitPlace(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := s.takeLock(ctx, keyOf(name), take)
	if err != nil {
		leave()
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	keeper.Go(func() {
		defer leave()
		if keepAlive(ctx, conn, func(string) {}) != nil {
			lost()
		} else if unlockAll(conn) == nil {
			s.lockers.putBack(conn)
			return
		}
		hangUp(conn)
	})
	return func() {
		stop()
		keeper.Wait()
	}, nil
}

// takeLock returns the connection on which it took a lock. It passes over idle ones that a restart of the database has broken.
func (s *postgres) takeLock(ctx context.Context, key int64, take attempt) (_ *pgx.Conn, err error) {
	for {
		conn := s.lockers.takeIdle()
		reused := conn != nil
		if !reused {
			if conn, err = s.connect(ctx); err != nil {
				return nil, err
			}
		}
		switch err = take(ctx, conn, key); {
		case err == nil:
			return conn, nil
		case errors.Is(err, ErrBusy):
			s.lockers.putBack(conn)
			return nil, err
		}
		hangUp(conn)
		if !reused || ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) {
			return nil, err
		}
	}
}
