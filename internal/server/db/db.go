// Package db holds all of Mend's SQL. sqlc generates the calls from the files in queries/, which keep to
// what SQLite and PostgreSQL share.
package db

import (
	"context"
	"database/sql"
	"errors"
	"hash/crc32"
	"io/fs"

	"github.com/pressly/goose/v3"
	sqlite3 "modernc.org/sqlite/lib"

	"mend/internal/model"
	"mend/internal/server/db/postgres"
)

const (
	readConnections = 8
	// ownConnections is how many calls of WriteOwn one node runs at once on PostgreSQL.
	ownConnections = 4
)

// A DB is the metadata of a server, in SQLite or PostgreSQL. Its own queries can only read; changes go through Write.
type DB struct {
	*Queries
	readers *sql.DB
	// writer has one connection, so that concurrent writes wait in Go's pool. They do not poll SQLite's lock, and a node
	// that stops has only one place in the queue for PostgreSQL's.
	writer *sql.DB
	// ownWriters are like writer, for WriteOwn. An account always uses the same one, so a node never queues twice for its lock.
	// On SQLite there is only writer itself.
	ownWriters []*sql.DB
	engine     engine
}

// An engine does what SQLite and PostgreSQL have no common SQL for. The methods of DB that call it give the contracts.
type engine interface {
	ready(ctx context.Context) error
	writeAndWipe(ctx context.Context, d *DB, change func(*Queries) error) error
	check(ctx context.Context) (problems []string, err error)
	copyTo(ctx context.Context, path string) error
}

func migrate(ctx context.Context, dialect goose.Dialect, conn *sql.DB, files fs.FS) error {
	provider, err := goose.NewProvider(dialect, conn, files)
	if err != nil {
		return err
	}
	have, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if have > known {
		return errNewerSchema(model.Conflict, have, known)
	}
	_, err = provider.Up(ctx)
	return err
}

func errNewerSchema(kind model.ErrorKind, have, known int64) error {
	return kind.Errorf("a newer Mend wrote this database: its schema is version %d, and this program knows up to %d", have, known).
		WithHint("upgrade mend")
}

// Close closes the database.
func (d *DB) Close() error {
	err := errors.Join(d.readers.Close(), d.writer.Close())
	for _, writer := range d.ownWriters {
		err = errors.Join(err, writer.Close())
	}
	return err
}

// Write runs change in a transaction, and returns once the transaction is on the disk. Only one Write runs at a time,
// on all nodes together. A statement that fails may end the transaction, so change must return its error.
func (d *DB) Write(ctx context.Context, change func(*Queries) error) error {
	return d.writeOn(ctx, d.writer, change)
}

func (d *DB) writeOn(ctx context.Context, writer *sql.DB, change func(*Queries) error) error {
	tx, err := writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // after Commit it does nothing
	if err := change(d.WithTx(tx)); err != nil {
		return err
	}
	return tx.Commit()
}

// WriteOwn is Write for a change that may run beside WriteOwn for other accounts. It never runs beside a Write.
// change may read anything that only Write changes. It may change only the account's own sessions and what belongs to them,
// add to the audit log, add versions of files in sorted order, and as its last step call AddUsage.
func (d *DB) WriteOwn(ctx context.Context, account model.AccountID, change func(*Queries) error) error {
	writer := d.ownWriters[crc32.ChecksumIEEE([]byte(account))%uint32(len(d.ownWriters))]
	return d.writeOn(postgres.ForPart(ctx, string(account)), writer, change)
}

// WriteAndWipe is Write for a change that erases text. It then clears the earlier copies of the rows, as far as the database allows.
func (d *DB) WriteAndWipe(ctx context.Context, change func(*Queries) error) error {
	return d.engine.writeAndWipe(ctx, d, change)
}

// IsMissing reports whether err says that a query for one row found none.
func IsMissing(err error) bool { return errors.Is(err, sql.ErrNoRows) }

// IsDuplicate reports whether err says that a row would have repeated a unique value.
func IsDuplicate(err error) bool {
	return hasCode(err, sqlite3.SQLITE_CONSTRAINT_UNIQUE) || hasCode(err, sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY) || postgresCode(err) == uniqueViolation
}
