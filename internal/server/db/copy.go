package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pressly/goose/v3"

	"mend/internal/model"
)

// A table is a table of both schemas.
type table struct {
	name    string
	columns []string
	// serial is the column that the database numbers, if there is one.
	serial string
}

// uncopiedTables describe one running cluster, so they neither go into a backup nor come out of one.
var uncopiedTables = []string{"cluster_identity", "cluster_keys", "door_notes", "door_attempts", "marks"}

// A statement inserts at most this many rows, and ends after the row that takes it past this many bytes.
const (
	batchRows  = 200
	batchBytes = 1 << 20
)

// copiedTables lists the tables to copy, as a SQLite database describes them, each after those that it refers to.
func copiedTables(ctx context.Context, lite DBTX) (tables []table, _ error) {
	names, err := selectTexts(ctx, lite, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name != ?`, goose.DefaultTablename)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, name := range uncopiedTables {
		seen[name] = true
	}
	var add func(names []string) error
	add = func(names []string) error {
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			parents, parentsErr := selectTexts(ctx, lite, `SELECT "table" FROM pragma_foreign_key_list(?)`, name)
			columns, columnsErr := selectTexts(ctx, lite, `SELECT '"' || name || '"' FROM pragma_table_info(?)`, name)
			serial, serialErr := selectTexts(ctx, lite, `SELECT min(name) FROM pragma_table_info(?) WHERE pk HAVING count(*) = 1 AND min(type) = 'INTEGER'`, name)
			if err := errors.Join(parentsErr, columnsErr, serialErr, add(parents)); err != nil {
				return err
			}
			tables = append(tables, table{name: name, columns: columns, serial: strings.Join(serial, "")})
		}
		return nil
	}
	err = add(names)
	return tables, err
}

// placeholders returns a list of rows for VALUES, such as "(?, ?), (?, ?)".
func placeholders(rows, columns int) string {
	return strings.Repeat(", ("+strings.Repeat(", ?", columns)[2:]+")", rows)[2:]
}

// copyRows copies all rows of t, holding only a batch of them in memory.
func (t table) copyRows(ctx context.Context, from, to DBTX) error {
	columns := strings.Join(t.columns, ", ")
	rows, err := from.QueryContext(ctx, "SELECT "+columns+" FROM "+t.name)
	if err != nil {
		return err
	}
	defer rows.Close()
	var batch []any
	size := 0
	insert := func() error {
		if len(batch) == 0 {
			return nil
		}
		_, err := to.ExecContext(ctx, "INSERT INTO "+t.name+" ("+columns+") VALUES "+placeholders(len(batch)/len(t.columns), len(t.columns)), batch...)
		batch, size = batch[:0], 0
		return err
	}
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	for rows.Next() {
		cells := make([]any, len(types))
		for i, column := range types {
			cells[i] = newCell(column.DatabaseTypeName())
		}
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		for _, cell := range cells {
			switch cell := cell.(type) {
			case *sql.NullString:
				size += len(cell.String)
			case *blob:
				size += len(*cell)
			}
		}
		if batch = append(batch, cells...); len(batch) >= batchRows*len(types) || size >= batchBytes {
			if err := insert(); err != nil {
				return err
			}
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return insert()
}

// newCell returns a holder for a value of a column. It converts the value, since SQLite keeps a boolean as a number.
func newCell(columnType string) any {
	switch columnType {
	case "BOOLEAN":
		return new(sql.NullBool)
	case "TEXT":
		return new(sql.NullString)
	case "BLOB", "BYTEA":
		return new(blob)
	}
	return new(sql.Null[any])
}

// A blob is nil only for NULL. SQLite's driver gives an empty value as a nil slice.
type blob []byte

// Scan implements sql.Scanner.
func (b *blob) Scan(column any) error {
	var value sql.Null[[]byte]
	err := value.Scan(column)
	if *b = value.V; value.Valid && value.V == nil {
		*b = blob{}
	}
	return err
}

func (e postgresEngine) copyTo(ctx context.Context, path string) (err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.Remove(path))
		}
	}()
	if err := file.Close(); err != nil {
		return err
	}
	lite, err := Open(ctx, path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lite.Close()) }()
	snapshot, err := e.readers.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = snapshot.Rollback() }() // it has only read
	return lite.Write(ctx, func(q *Queries) error {
		tables, err := copiedTables(ctx, q.db)
		if err != nil {
			return err
		}
		return replaceRows(ctx, tables, snapshot, q.db)
	})
}

// replaceRows makes the tables in to hold the rows that they hold in from.
func replaceRows(ctx context.Context, tables []table, from, to DBTX) error {
	for _, t := range slices.Backward(tables) {
		if _, err := to.ExecContext(ctx, "DELETE FROM "+t.name); err != nil {
			return err
		}
	}
	for _, t := range tables {
		if err := t.copyRows(ctx, from, to); err != nil {
			return fmt.Errorf("copy the table %s: %w", t.name, err)
		}
	}
	return nil
}

// Load fills a PostgreSQL database that has no organization with every row of the SQLite file at path, and then runs the steps,
// all in one transaction. It first brings the file's schema up to date, so the file must be the caller's own copy.
func (d *DB) Load(ctx context.Context, path string, steps ...func(*Queries) error) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	lite, err := Open(ctx, path)
	if err != nil {
		return err
	}
	defer lite.Close()
	tables, err := copiedTables(ctx, lite.readers)
	if err != nil {
		return err
	}
	return d.Write(ctx, func(q *Queries) error {
		orgs, err := q.ListOrgs(ctx)
		if err != nil {
			return err
		}
		if len(orgs) > 0 {
			return model.Conflict.Errorf("the database is not empty: it holds the organization %q", orgs[0].Name).WithHint("use a new database")
		}
		if err := replaceRows(ctx, tables, lite.readers, q.db); err != nil {
			return err
		}
		for _, t := range tables {
			if err := t.prepareForUse(ctx, q.db); err != nil {
				return err
			}
		}
		for _, step := range steps {
			if err := step(q); err != nil {
				return err
			}
		}
		return nil
	})
}

// prepareForUse tells PostgreSQL what a table that was just filled holds: its next number, and statistics to plan queries with.
func (t table) prepareForUse(ctx context.Context, conn DBTX) error {
	if t.serial != "" {
		query := fmt.Sprintf("SELECT setval(pg_get_serial_sequence('%s', '%s'), max(%[2]s)) FROM %[1]s", t.name, t.serial)
		if _, err := conn.ExecContext(ctx, query); err != nil {
			return err
		}
	}
	_, err := conn.ExecContext(ctx, "ANALYZE "+t.name)
	return err
}
