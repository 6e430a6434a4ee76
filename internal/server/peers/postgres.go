package peers

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"mend/internal/model"
)

const (
	// silenceLimit is how long PostgreSQL keeps a connection that says nothing, and so how long a paused node keeps its locks.
	silenceLimit = 5 * time.Second
	// beatInterval is how often a connection that holds something speaks.
	beatInterval = 500 * time.Millisecond
	// answerLimit is how long a node waits for PostgreSQL. With beatInterval it is under silenceLimit, so that a node that is cut
	// off gives up a lock before another can take it.
	answerLimit = 4 * time.Second
	// reconnectDelay is the pause between attempts to reach PostgreSQL again.
	reconnectDelay = 200 * time.Millisecond
	poolSize       = 4
)

// postgres reaches the other nodes through the database that they share.
type postgres struct {
	// node is the key of the advisory lock that this node holds for as long as it lives.
	node      int64
	log       *slog.Logger
	listeners *listeners
	marks     *marks
	// pool runs single statements, and config makes the connections that hold a lock or listen.
	pool   *pgxpool.Pool
	config *pgx.ConnConfig

	lockers   lockers
	publisher publisher
	stop      context.CancelFunc
	workers   sync.WaitGroup
}

// Join returns the Peers of a node whose cluster shares the PostgreSQL database at url, which must have Mend's schema.
func Join(ctx context.Context, url string, log *slog.Logger) (*Peers, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, model.Invalid.Errorf("the database's URL cannot be read") // pgx's own error may quote the password
	}
	p := new(Peers)
	s := &postgres{node: keyOf(Name(rand.Text())), log: log, listeners: &p.listeners, marks: &p.marks, config: config.ConnConfig.Copy()}
	s.lockers.places = make(chan struct{}, maxLockers)
	s.config.RuntimeParams["lock_timeout"] = milliseconds(answerLimit / 2)
	// Nothing here has to outlast a crash of the database, so no statement waits for its disk.
	config.ConnConfig.RuntimeParams["synchronous_commit"] = "off"
	config.ConnConfig.ConnectTimeout, config.MaxConns = answerLimit, poolSize
	if s.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, unavailable(ctx, err)
	}
	conn, err := s.enter(ctx)
	if err != nil {
		s.pool.Close()
		return nil, err
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.workers.Go(func() { s.stayConnected(ctx, conn) })
	s.workers.Go(func() { s.tidyMarks(ctx) })
	p.others = s
	return p, nil
}

func (s *postgres) close() {
	s.stop()
	s.workers.Wait()
	s.lockers.closeIdle()
	s.pool.Close()
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

// keyOf returns the number of a name's advisory lock.
func keyOf(name Name) int64 {
	sum := sha256.Sum256([]byte("mend peers " + name))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// ask runs a call to PostgreSQL within answerLimit.
func ask(ctx context.Context, call func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	return unavailable(ctx, call(limited))
}

// askPool is ask for a statement that is safe to repeat. It repeats it if the pool's connections date from before a restart.
func (s *postgres) askPool(ctx context.Context, call func(context.Context) error) error {
	return ask(ctx, func(ctx context.Context) error {
		if err := call(ctx); err == nil || ctx.Err() != nil {
			return err
		}
		s.pool.Reset()
		return call(ctx)
	})
}

func (s *postgres) exec(ctx context.Context, statement string, args ...any) error {
	return s.askPool(ctx, func(ctx context.Context) error {
		_, err := s.pool.Exec(ctx, statement, args...)
		return err
	})
}

var errUnreachable = model.Unavailable.Errorf("the server cannot reach its database").WithHint("try again")

// unavailable turns a failed call into an error whose model.Error names no address.
func unavailable(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w: %w", errUnreachable, err)
}

func (s *postgres) connect(ctx context.Context) (conn *pgx.Conn, err error) {
	err = ask(ctx, func(ctx context.Context) (err error) {
		conn, err = pgx.ConnectConfig(ctx, s.config)
		return err
	})
	return conn, err
}

func hangUp(conn *pgx.Conn) {
	_ = ask(context.Background(), conn.Close) // the socket is closed whatever the error
}

func execOn(ctx context.Context, conn *pgx.Conn, statement string, args ...any) error {
	return ask(ctx, func(ctx context.Context) error {
		_, err := conn.Exec(ctx, statement, args...)
		return err
	})
}

// keepAlive speaks on a connection every beatInterval, and passes on the notifications that come. It returns nil when ctx ends,
// and an error as soon as the connection breaks.
func keepAlive(ctx context.Context, conn *pgx.Conn, hear func(payload string)) error {
	for ctx.Err() == nil {
		beat, cancel := context.WithTimeout(ctx, beatInterval)
		for beat.Err() == nil {
			if heard, err := conn.WaitForNotification(beat); err == nil {
				hear(heard.Payload)
			} else if beat.Err() == nil {
				cancel()
				return err
			}
		}
		cancel()
		if ctx.Err() != nil {
			break
		}
		if err := ask(context.WithoutCancel(ctx), conn.Ping); err != nil {
			return err
		}
	}
	return nil
}
