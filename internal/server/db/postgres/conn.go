package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"mend/internal/model"
)

// recheckAfter is how long a connection trusts the version of the schema that it last saw, outside a transaction.
const recheckAfter = time.Second

// A conn is one connection. database/sql calls its methods one at a time.
type conn struct {
	role
	inner    *stdlib.Conn
	watchdog watchdog

	// mu keeps the heartbeat from running during a call, and guards the fields below.
	mu sync.Mutex
	// beat is set during a transaction.
	beat *time.Timer
	// lost is the error that ended the connection.
	lost error
	// failed is the error that ended the transaction. Later statements return it too, as PostgreSQL's own answer hides the cause.
	failed   error
	checked  time.Time
	openRows int
}

func (c *conn) wire() *pgconn.PgConn { return c.inner.Conn().PgConn() }

// call runs one exchange with the server.
func (c *conn) call(ctx context.Context, exchange func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failed != nil {
		return c.failed
	}
	err := c.callLocked(ctx, exchange)
	if _, refused := errors.AsType[*pgconn.PgError](err); refused && c.beat != nil {
		c.failed = err
	}
	return err
}

func (c *conn) callLocked(ctx context.Context, exchange func() error) error {
	if c.lost != nil {
		return c.lost
	}
	c.watchdog.watch(c.server, c.wire())
	err := exchange()
	switch stalled := c.watchdog.rest(); {
	case stalled:
		c.lost = outage(errStalled)
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case c.wire().IsClosed():
		// The cause stays out of the chain: the end of a connection must not pass for the end of rows or of a request.
		c.lost = outage(errors.New(err.Error()))
	case isTransient(err):
		return outage(err)
	default:
		return err
	}
	return c.lost
}

// retryIfLost has database/sql try another connection if err ended this one, as a restart of the server does.
// It is for calls that change nothing.
func (c *conn) retryIfLost(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil && c.lost != nil && c.beat == nil && !errors.Is(err, errStalled) {
		return outage(fmt.Errorf("%w: %v", driver.ErrBadConn, err))
	}
	return err
}

// run sends statements that have no arguments in one exchange.
func (c *conn) run(ctx context.Context, statements string) (results []*pgconn.Result, err error) {
	err = c.call(ctx, func() (err error) {
		results, err = c.wire().Exec(ctx, statements).ReadAll()
		return err
	})
	return results, err
}

// runAndCheck is run, and then checks the schema in the same exchange.
func (c *conn) runAndCheck(ctx context.Context, statements string) error {
	if !c.checksSchema {
		_, err := c.run(ctx, statements)
		return err
	}
	results, err := c.run(ctx, statements+";"+c.server.schema.VersionQuery)
	if err != nil {
		return err
	}
	version, err := strconv.ParseInt(string(results[len(results)-1].Rows[0][0]), 10, 64)
	if err != nil {
		return fmt.Errorf("read the version of the schema: %w", err)
	}
	if err := c.server.schema.Accept(version); err != nil {
		return err
	}
	c.checked = time.Now()
	return nil
}

func (c *conn) start(ctx context.Context) error {
	// SQL_ASCII stores the bytes that it is given.
	if encoding := c.wire().ParameterStatus("server_encoding"); encoding != "UTF8" && encoding != "SQL_ASCII" {
		return model.Invalid.Errorf("the database has the encoding %s, which cannot hold all text", encoding).WithHint("create it with ENCODING 'UTF8'")
	}
	return c.runAndCheck(ctx, c.setup)
}

// Ping implements driver.Pinger.
func (c *conn) Ping(ctx context.Context) error { return c.retryIfLost(c.runAndCheck(ctx, "")) }

// IsValid implements driver.Validator.
func (c *conn) IsValid() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	const idle = 'I'
	return c.lost == nil && !c.wire().IsClosed() && c.wire().TxStatus() == idle
}

// ResetSession implements driver.SessionResetter. If it fails, a new connection is tried, whose error the caller gets.
func (c *conn) ResetSession(ctx context.Context) error {
	if c.server.recentStall() != nil || time.Since(c.checked) > recheckAfter && c.Ping(ctx) != nil {
		return driver.ErrBadConn
	}
	return nil
}

// Close implements driver.Conn.
func (c *conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lost = outage(driver.ErrBadConn)
	_ = c.inner.Close() // it fails only to say goodbye to a server that has gone
	return nil
}

// Prepare implements driver.Conn. It only checks the statement: pgx prepares and keeps those that are run.
func (c *conn) Prepare(query string) (driver.Stmt, error) {
	ctx := context.Background()
	err := c.call(ctx, func() error {
		_, err := c.wire().Prepare(ctx, "", numberPlaceholders(query), nil)
		return err
	})
	return statement{c, query}, err
}

// ExecContext implements driver.ExecerContext.
func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (result driver.Result, err error) {
	err = c.call(ctx, func() (err error) {
		result, err = c.inner.ExecContext(ctx, numberPlaceholders(query), encodeArgs(args))
		return err
	})
	return result, err
}

// QueryContext implements driver.QueryerContext. Outside a transaction, the query must change nothing.
func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	var result driver.Rows
	err := c.call(ctx, func() error {
		inner, err := c.inner.QueryContext(ctx, numberPlaceholders(query), encodeArgs(args))
		if err == nil {
			result = &rows{Rows: inner.(*stdlib.Rows), conn: c, ctx: ctx}
			c.openRows++
		}
		return err
	})
	if err != nil {
		return nil, c.retryIfLost(err)
	}
	return result, nil
}

// Begin implements driver.Conn.
func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

// BeginTx implements driver.ConnBeginTx. The role decides the kind of transaction.
func (c *conn) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	begin := c.begin
	if c.locks {
		begin += ";" + takeWriteLock(ctx)
	}
	if err := c.runAndCheck(ctx, begin); err != nil {
		// IsValid keeps a connection with a transaction half begun out of the pool.
		return nil, c.retryIfLost(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.beat = time.AfterFunc(heartbeat, c.showLife)
	return c, nil
}

// showLife tells the server that the node is running, while a transaction does other work between statements.
func (c *conn) showLife() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.beat == nil {
		return
	}
	if ctx := context.Background(); c.openRows == 0 {
		_ = c.callLocked(ctx, func() error { return c.wire().Ping(ctx) }) // the next statement returns c.lost
	}
	c.beat.Reset(heartbeat)
}

// stopHeartbeat also returns the error that ended the connection, if one has.
func (c *conn) stopHeartbeat() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.beat.Stop()
	c.beat, c.failed = nil, nil
	return c.lost
}

// Commit implements driver.Tx.
func (c *conn) Commit() error {
	if lost := c.stopHeartbeat(); lost != nil {
		return lost
	}
	results, err := c.run(context.Background(), "COMMIT")
	switch {
	case err != nil && !c.IsValid():
		return uncertain(err)
	case err == nil && results[0].CommandTag.String() != "COMMIT":
		return pgx.ErrTxCommitRollback
	}
	return err
}

// Rollback implements driver.Tx.
func (c *conn) Rollback() error {
	if lost := c.stopHeartbeat(); lost != nil {
		return lost
	}
	_, err := c.run(context.Background(), "ROLLBACK")
	return err
}

type rows struct {
	*stdlib.Rows
	conn *conn
	ctx  context.Context
}

// Next implements driver.Rows.
func (r *rows) Next(values []driver.Value) error {
	ended := false
	err := r.conn.call(r.ctx, func() error {
		err := r.Rows.Next(values)
		if ended = err == io.EOF && !r.conn.wire().IsClosed(); ended { //nolint:errorlint // a wrapped EOF is a broken connection
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	if ended {
		return io.EOF
	}
	decodeValues(values)
	return nil
}

// Close implements driver.Rows. It reads the rows that are left.
func (r *rows) Close() error {
	r.conn.mu.Lock()
	defer r.conn.mu.Unlock()
	r.conn.openRows--
	return r.conn.callLocked(r.ctx, r.Rows.Close)
}

type statement struct {
	conn  *conn
	query string
}

func (statement) Close() error  { return nil }
func (statement) NumInput() int { return -1 }

func (s statement) Exec(args []driver.Value) (driver.Result, error) {
	return s.conn.ExecContext(context.Background(), s.query, inOrder(args))
}

func (s statement) Query(args []driver.Value) (driver.Rows, error) {
	return s.conn.QueryContext(context.Background(), s.query, inOrder(args))
}

func inOrder(args []driver.Value) (named []driver.NamedValue) {
	for i, arg := range args {
		named = append(named, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	return named
}
