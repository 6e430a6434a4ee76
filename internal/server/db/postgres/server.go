// Package postgres makes PostgreSQL behave, through database/sql, as Mend's queries expect of SQLite: placeholders are question marks,
// text holds any bytes, times are in UTC, and one transaction writes at a time. It also turns every outage into a quick error.
package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"mend/internal/model"
)

// The server ends the connection of a node that holds the write lock and stays silent for silenceLimit, so that a paused node
// does not hold up the others. A node that is only busy says so every heartbeat.
const (
	silenceLimit = "3s"
	heartbeat    = 500 * time.Millisecond
)

// A Schema says how to tell whether this program may use the database.
type Schema struct {
	// VersionQuery selects one number.
	VersionQuery string
	Accept       func(version int64) error
}

// A Server is a database to connect to.
type Server struct {
	config *pgx.ConnConfig
	schema Schema
	// stalledAt is when the server was last found not to answer.
	stalledAt atomic.Pointer[time.Time]
}

// NewServer reads a postgres:// URL. It does not connect.
func NewServer(url string, schema Schema) (*Server, error) {
	url = strings.TrimSpace(url)
	config, err := pgx.ParseConfig(url)
	// The parser's error quotes the URL. A password with a stray / or @ would be taken for a part that errors show.
	isURL := strings.HasPrefix(url, "postgres://") || strings.HasPrefix(url, "postgresql://")
	if err != nil || !isURL || strings.Contains(config.Host+config.Database, "@") {
		return nil, model.Invalid.Errorf("the database's URL is not valid, or names a file that cannot be read").
			WithHint("write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any punctuation in the password percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectLimit
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "mend"
	}
	maps.Copy(config.RuntimeParams, map[string]string{"client_encoding": "UTF8", "standard_conforming_strings": "on", "jit": "off"})
	return &Server{config: config, schema: schema}, nil
}

// A role is what the connections of one pool are for.
type role struct {
	server *Server
	// settings are the server's parameters for the connection, and setup runs once it is made.
	settings map[string]string
	setup    string
	// begin starts a transaction, which takes the write lock if locks is set.
	begin string
	locks bool
	// checksSchema is set once the migrations have run.
	checksSchema bool
}

// Readers returns a pool that can only read. Each of its transactions sees one snapshot.
func (s *Server) Readers(connections int) *sql.DB {
	return role{
		server: s, begin: "BEGIN ISOLATION LEVEL REPEATABLE READ", checksSchema: true,
		settings: map[string]string{"default_transaction_read_only": "on"},
	}.pool(connections)
}

// durable overrides a server's setting that would acknowledge a commit before it is on the disk.
const durable = "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"

// Writer returns a pool of one connection. Each of its transactions holds the write lock, and sees all that came before it.
func (s *Server) Writer() *sql.DB {
	return role{
		server: s, setup: durable, checksSchema: true,
		begin: "BEGIN ISOLATION LEVEL READ COMMITTED", locks: true,
		// tcp_user_timeout covers a node that stops in the middle of reading a large result.
		settings: map[string]string{"idle_in_transaction_session_timeout": silenceLimit, "tcp_user_timeout": silenceLimit, "lock_timeout": "30s"},
	}.pool(1)
}

// Migrator returns a pool of one connection, which holds the write lock for as long as it is open.
func (s *Server) Migrator() *sql.DB {
	return role{
		server: s, setup: durable + "; SELECT pg_advisory_lock(" + writeLock + ")", begin: "BEGIN",
		settings: map[string]string{"idle_in_transaction_session_timeout": silenceLimit, "idle_session_timeout": silenceLimit},
	}.pool(1)
}

// Maintainer returns a pool of one connection that takes no lock, for statements that change no row.
func (s *Server) Maintainer() *sql.DB { return role{server: s, begin: "BEGIN"}.pool(1) }

func (r role) pool(connections int) *sql.DB {
	pool := sql.OpenDB(r)
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool
}

// Driver implements driver.Connector.
func (role) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

// Connect implements driver.Connector.
func (r role) Connect(ctx context.Context) (driver.Conn, error) {
	if err := r.server.recentStall(); err != nil {
		return nil, err
	}
	config := r.server.config.Copy()
	maps.Copy(config.RuntimeParams, r.settings)
	inner, err := stdlib.GetConnector(*config).Connect(ctx)
	if err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if isTimeout(err) {
			r.server.noteStall()
		}
		return nil, outage(err)
	}
	c := &conn{role: r, inner: inner.(*stdlib.Conn)}
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}
