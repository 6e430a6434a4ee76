package db

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"

	"mend/internal/model"
	"mend/internal/server/db/postgres"
	"mend/migrations"
)

// PostgreSQL's codes for errors.
const (
	uniqueViolation = "23505"
	diskFull        = "53100"
)

type postgresEngine struct {
	server  *postgres.Server
	readers *sql.DB
}

// OpenPostgres opens the database at a postgres:// URL, and brings its schema up to date. Any number of nodes may do so at once.
// Every outage, now or later, is a model.Unavailable within seconds. No error holds the URL's password.
func OpenPostgres(ctx context.Context, url string) (*DB, error) {
	files, err := fs.Sub(migrations.Postgres, "postgres")
	if err != nil {
		return nil, err
	}
	return openPostgres(ctx, url, files)
}

func openPostgres(ctx context.Context, url string, files fs.FS) (*DB, error) {
	known, err := latestVersion(files)
	if err != nil {
		return nil, err
	}
	server, err := postgres.NewServer(url, postgres.Schema{
		VersionQuery: "SELECT max(version_id) FROM " + goose.DefaultTablename,
		Accept: func(have int64) error {
			if have > known {
				// Another node can serve the request.
				return errNewerSchema(model.Unavailable, have, known)
			}
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	migrator := server.Migrator()
	if err := errors.Join(migrate(ctx, goose.DialectPostgres, migrator, files), migrator.Close()); err != nil {
		return nil, server.ExplainToOperator(err)
	}
	readers := server.Readers(readConnections)
	d := &DB{Queries: New(readers), readers: readers, writer: server.Writer(), engine: postgresEngine{server, readers}}
	for range ownConnections {
		d.ownWriters = append(d.ownWriters, server.Writer())
	}
	return d, nil
}

func latestVersion(files fs.FS) (int64, error) {
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return 0, err
	}
	return goose.NumericComponent(names[len(names)-1])
}

func (e postgresEngine) ready(ctx context.Context) error { return e.readers.PingContext(ctx) }

// vacuumLimit bounds how long a purge waits for PostgreSQL to clean up.
const vacuumLimit = 5 * time.Second

// writeAndWipe has PostgreSQL drop the erased rows, and take new samples for its statistics. It cannot have their bytes
// overwritten, nor reach the write-ahead log or replicas.
func (e postgresEngine) writeAndWipe(ctx context.Context, d *DB, change func(*Queries) error) error {
	var tables []string
	err := d.Write(ctx, func(q *Queries) (err error) {
		if err = change(q); err == nil {
			tables, err = selectTexts(ctx, q.db, "SELECT relid::regclass::text FROM pg_stat_xact_user_tables WHERE n_tup_upd + n_tup_del > 0")
		}
		return err
	})
	if err != nil || len(tables) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, vacuumLimit)
	defer cancel()
	conn := e.server.Maintainer()
	defer conn.Close()
	// The change is made, and autovacuum does later what this leaves undone.
	_, _ = conn.ExecContext(ctx, "VACUUM (ANALYZE, SKIP_LOCKED, INDEX_CLEANUP ON, TRUNCATE OFF) "+strings.Join(tables, ", "))
	return nil
}

// selectOrphanQueries writes a query for each foreign key. PostgreSQL enforces them, but not while an operator has its triggers off,
// as some tools for restoring and replicating do.
const selectOrphanQueries = `
	SELECT format('SELECT %L FROM %s child WHERE (%s) IS NOT NULL AND NOT EXISTS (SELECT 1 FROM %s parent WHERE (%s) = (%3$s))',
		format('a row of %s names a missing row of %s', conrelid::regclass, confrelid::regclass),
		conrelid::regclass, string_agg('child.' || quote_ident(child.attname), ', ' ORDER BY place),
		confrelid::regclass, string_agg('parent.' || quote_ident(parent.attname), ', ' ORDER BY place))
	FROM pg_constraint CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY AS pair (child_column, parent_column, place)
	JOIN pg_attribute child ON child.attrelid = conrelid AND child.attnum = child_column
	JOIN pg_attribute parent ON parent.attrelid = confrelid AND parent.attnum = parent_column
	WHERE contype = 'f' AND connamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
	GROUP BY conname, conrelid, confrelid ORDER BY conname`

const selectInvalidIndexes = `
	SELECT format('the index %s is not valid', relname) FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
	WHERE NOT indisvalid AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())`

func (e postgresEngine) check(ctx context.Context) (problems []string, _ error) {
	queries, err := selectTexts(ctx, e.readers, selectOrphanQueries)
	if err != nil {
		return nil, err
	}
	for _, query := range append(queries, selectInvalidIndexes) {
		found, err := selectTexts(ctx, e.readers, query)
		if err != nil {
			return nil, err
		}
		problems = append(problems, found...)
	}
	return problems, nil
}

// IsUncertain reports whether err says that the database was lost while Write was committing, so the change may have been made.
// A later Write sees whether it was: it starts only once the earlier transaction has ended.
func IsUncertain(err error) bool { return errors.Is(err, postgres.ErrUncertain) }

func postgresCode(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}
