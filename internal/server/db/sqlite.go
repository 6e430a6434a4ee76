package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"mend/internal/model"
	"mend/migrations"
)

type sqliteEngine struct {
	dsn             string
	readers, writer *sql.DB
}

// Open opens the database at an absolute path, making it if need be, and brings its schema up to date.
func Open(ctx context.Context, path string) (*DB, error) {
	// On macOS a plain fsync leaves data in the drive's cache. Any connection may run a checkpoint, so all of them set fullfsync.
	dsn := (&url.URL{Scheme: "file", Path: path}).String() +
		"?_time_format=sqlite&_pragma=busy_timeout(10000)&_pragma=fullfsync(ON)&_pragma=checkpoint_fullfsync(ON)"
	writer, err := sql.Open("sqlite", dsn+"&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(ON)&_pragma=secure_delete(ON)")
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	if err := migrate(ctx, goose.DialectSQLite3, writer, migrations.Files); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), writer.Close())
	}
	readers, err := sql.Open("sqlite", dsn+"&_pragma=query_only(ON)")
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	readers.SetMaxOpenConns(readConnections)
	readers.SetMaxIdleConns(readConnections)
	return &DB{Queries: New(readers), readers: readers, writer: writer, ownWriters: []*sql.DB{writer}, engine: sqliteEngine{dsn: dsn, readers: readers, writer: writer}}, nil
}

func (e sqliteEngine) copyTo(ctx context.Context, path string) error {
	conn, err := sql.Open("sqlite", e.dsn)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.ExecContext(ctx, "VACUUM INTO ?", path)
	return err
}

func (e sqliteEngine) check(ctx context.Context) ([]string, error) {
	return selectTexts(ctx, e.readers, `
		SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
		UNION ALL SELECT 'a row of ' || "table" || ' names a missing row of ' || parent FROM pragma_foreign_key_check`)
}

// writeAndWipe empties the write-ahead log, which holds earlier copies of the pages that secure_delete has cleared.
func (e sqliteEngine) writeAndWipe(ctx context.Context, d *DB, change func(*Queries) error) error {
	if err := d.Write(ctx, change); err != nil {
		return err
	}
	var busy bool
	err := e.writer.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int))
	if busy {
		return model.Unavailable.Errorf("a long read keeps the database's log from being emptied").WithHint("try again")
	}
	return err
}

func (e sqliteEngine) ready(ctx context.Context) error { return e.readers.PingContext(ctx) }

// IsFull reports whether err says that the disk is full. SQLite returns SQLITE_IOERR_SHMSIZE instead of SQLITE_FULL when it has
// no room for the index of its write-ahead log, which is the first file that it writes.
func IsFull(err error) bool {
	return hasCode(err, sqlite3.SQLITE_FULL) || hasCode(err, sqlite3.SQLITE_IOERR_SHMSIZE) || postgresCode(err) == diskFull
}

func hasCode(err error, code int) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code() == code
}
