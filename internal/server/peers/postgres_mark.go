package peers

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// A row of the marks table is a node's mark, or a lease if its node is 0. A node is alive while its advisory lock cannot be shared.
const (
	markStands = "CASE WHEN node = 0 THEN expires_at > now() ELSE NOT pg_try_advisory_xact_lock_shared(node) END"

	// replaceMarks makes $2 the marks of node $1.
	replaceMarks = `WITH dropped AS (DELETE FROM marks WHERE node = $1 AND name NOT IN (SELECT unnest($2::text[])))
		INSERT INTO marks (name, node) SELECT unnest($2::text[]), $1 ON CONFLICT DO NOTHING`
	putLease = `INSERT INTO marks (name, node, expires_at) VALUES ($1, 0, now() + make_interval(secs => $2))
		ON CONFLICT (name, node) DO UPDATE SET expires_at = excluded.expires_at`

	// tidyInterval is how often a node deletes the marks of dead nodes and the leases that have ended.
	tidyInterval = time.Minute
)

// A publisher orders a node's writes to the marks table, so that the last write of a name says what the node's memory says.
type publisher struct {
	// whole is held to write all of the node's marks, and shared to write one. The name's key picks its lock in single.
	whole  sync.RWMutex
	single [64]sync.Mutex
	// stale is set while the table may differ from the node's memory.
	stale atomic.Bool
}

func (s *postgres) publish(name Name) {
	p := &s.publisher
	if p.stale.Load() {
		return // tidyMarks writes them all, so nobody need wait for a database that is down
	}
	p.whole.RLock()
	defer p.whole.RUnlock()
	single := &p.single[keyOf(name)%int64(len(p.single))]
	single.Lock()
	defer single.Unlock()
	statement := "DELETE FROM marks WHERE name = $1 AND node = $2"
	if s.marks.has(name) {
		statement = "INSERT INTO marks (name, node) VALUES ($1, $2) ON CONFLICT DO NOTHING"
	}
	if p.stale.Load() || s.exec(context.Background(), statement, name, s.node) != nil {
		p.stale.Store(true)
	}
}

// tidyMarks keeps the marks table true until ctx ends.
func (s *postgres) tidyMarks(ctx context.Context) {
	retry, tidy := time.Tick(reconnectDelay), time.Tick(tidyInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-retry:
			s.republish(ctx)
		case <-tidy:
			_ = s.exec(ctx, "DELETE FROM marks WHERE NOT "+markStands) // such rows mean nothing, and the next turn tries again
		}
	}
}

func (s *postgres) republish(ctx context.Context) {
	p := &s.publisher
	if !p.stale.Load() || ask(ctx, s.pool.Ping) != nil {
		return
	}
	p.whole.Lock()
	defer p.whole.Unlock()
	p.stale.Store(false)
	if s.exec(ctx, replaceMarks, s.node, s.marks.all()) != nil {
		p.stale.Store(true)
	}
}

func (s *postgres) lease(ctx context.Context, name Name, length time.Duration) error {
	return s.exec(ctx, putLease, name, length.Seconds())
}

func (s *postgres) marked(ctx context.Context, names []Name) (found []Name, err error) {
	err = s.askPool(ctx, func(ctx context.Context) error {
		rows, err := s.pool.Query(ctx, "SELECT name FROM marks WHERE name = ANY($1::text[]) AND node <> $2 AND "+markStands, names, s.node)
		if err == nil {
			found, err = pgx.CollectRows(rows, pgx.RowTo[Name])
		}
		return err
	})
	return found, err
}
