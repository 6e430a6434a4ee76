package db

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
	"mend/migrations"
)

func openAt(t *testing.T, url string) *DB {
	t.Helper()
	d := Must(OpenPostgres(t.Context(), url))(t)
	t.Cleanup(func() { Check(t, d.Close()) })
	return d
}

// onBoth runs test on an empty database of each kind.
func onBoth(t *testing.T, test func(t *testing.T, d *DB)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { test(t, open(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, openAt(t, clustertest.NewDatabase(t))) })
}

// generatedStatements returns sqlc's statements by their names.
func generatedStatements(t *testing.T) map[string]string {
	statements := map[string]string{}
	for _, name := range Must(filepath.Glob("*.sql.go"))(t) {
		for node := range ast.Preorder(Must(parser.ParseFile(token.NewFileSet(), name, nil, 0))(t)) {
			if literal, ok := node.(*ast.BasicLit); ok && strings.HasPrefix(literal.Value, "`-- name: ") {
				statements[strings.Fields(literal.Value)[2]] = Must(strconv.Unquote(literal.Value))(t)
			}
		}
	}
	if len(statements) < 200 {
		t.Fatalf("found only %d statements", len(statements))
	}
	return statements
}

func TestEveryStatementPrepares(t *testing.T) {
	onBoth(t, func(t *testing.T, d *DB) {
		statements := generatedStatements(t)
		statements["selectEncrypted"] = selectEncrypted
		for name, text := range statements {
			prepared, err := d.writer.PrepareContext(t.Context(), text)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			Check(t, prepared.Close())
		}
	})
}

func TestEachMigrationHasItsTwin(t *testing.T) {
	t.Parallel()
	for _, name := range Must(fs.Glob(migrations.Files, "*.sql"))(t) {
		if number := name[:4]; number > "0024" && len(Must(fs.Glob(migrations.Postgres, "postgres/"+number+"_*.sql"))(t)) != 1 {
			t.Errorf("%s has no twin in migrations/postgres", name)
		}
	}
}

// Both queries give one line for each column, index and foreign key, with its table first.
const (
	describeSQLite = `
	WITH tables AS (SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'),
	serials AS (SELECT t.name AS tbl, min(c.name) AS name FROM tables t, pragma_table_info(t.name) c WHERE pk GROUP BY t.name
		HAVING count(*) = 1 AND min(c.type) = 'INTEGER')
	SELECT t.name || ' column ' || c.name || ' ' ||
		CASE c.type WHEN 'TEXT' THEN 'text C' WHEN 'INTEGER' THEN 'bigint' WHEN 'BLOB' THEN 'bytea' WHEN 'TIMESTAMP' THEN 'timestamp with time zone' ELSE lower(c.type) END ||
		iif("notnull" OR pk, ' required', '') || iif((t.name, c.name) IN serials, ' serial', '') || COALESCE(' = ' || lower(dflt_value), '')
	FROM tables t, pragma_table_info(t.name) c
	UNION ALL SELECT t.name || ' index ' || (SELECT group_concat(name, ',') FROM pragma_index_info(i.name)) || iif("unique", ' unique', '') || iif(partial, ' partial', '')
	FROM tables t, pragma_index_list(t.name) i
	UNION ALL SELECT tbl || ' index ' || name || ' unique' FROM serials
	UNION ALL SELECT t.name || ' reference ' || group_concat("from", ',') || ' to ' || "table" || iif(on_delete = 'CASCADE', ' cascade', '')
	FROM tables t, pragma_foreign_key_list(t.name) f GROUP BY t.name, f.id`
	describePostgres = `
	WITH tables AS (SELECT oid, relname FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace)
	SELECT table_name || ' column ' || column_name || ' ' || data_type || COALESCE(' ' || collation_name, '') ||
		CASE is_nullable WHEN 'NO' THEN ' required' ELSE '' END || CASE identity_generation WHEN 'BY DEFAULT' THEN ' serial' ELSE '' END ||
		COALESCE(' = ' || split_part(column_default, '::', 1), '')
	FROM information_schema.columns WHERE table_schema = 'public'
	UNION ALL SELECT relname || ' index ' ||
		(SELECT string_agg(attname, ',' ORDER BY place) FROM unnest(indkey) WITH ORDINALITY AS k (num, place) JOIN pg_attribute ON attrelid = indrelid AND attnum = num) ||
		CASE WHEN indisunique THEN ' unique' ELSE '' END || CASE WHEN indpred IS NULL THEN '' ELSE ' partial' END
	FROM tables JOIN pg_index ON indrelid = tables.oid
	UNION ALL SELECT relname || ' reference ' ||
		(SELECT string_agg(attname, ',' ORDER BY place) FROM unnest(conkey) WITH ORDINALITY AS k (num, place) JOIN pg_attribute ON attrelid = conrelid AND attnum = num) ||
		' to ' || confrelid::regclass || CASE confdeltype WHEN 'c' THEN ' cascade' ELSE '' END
	FROM tables JOIN pg_constraint ON conrelid = tables.oid AND contype = 'f'`
)

func TestBothSchemasAgree(t *testing.T) {
	t.Parallel()
	lite := Must(selectTexts(t.Context(), open(t).readers, describeSQLite))(t)
	post := Must(selectTexts(t.Context(), openAt(t, clustertest.NewDatabase(t)).readers, describePostgres))(t)
	Equal(t, slices.Contains(post, `sources column name text C required`), true)
	compare := func(kind string, have, other []string) {
		for _, line := range have {
			table := strings.Fields(line)[0]
			if !slices.Contains(other, line) && table != "goose_db_version" && (table != "marks" || kind == "SQLite") {
				t.Errorf("only in %s: %s", kind, line)
			}
		}
	}
	compare("SQLite", lite, post)
	compare("PostgreSQL", post, lite)
}
