package db

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "mend/internal/testing/testenv"
)

func open(t *testing.T) *DB {
	d := Must(Open(t.Context(), filepath.Join(t.TempDir(), "mend.db")))(t)
	t.Cleanup(func() { Check(t, d.Close()) })
	return d
}

func TestEveryConnectionAsksForAFullSync(t *testing.T) {
	d := open(t)
	for _, conn := range []*sql.DB{d.writer, d.readers} {
		for _, pragma := range []string{"fullfsync", "checkpoint_fullfsync"} {
			var on bool
			Check(t, conn.QueryRowContext(t.Context(), "PRAGMA "+pragma).Scan(&on))
			Equal(t, on, true)
		}
	}
}

func TestEncryptedValuesReadsEveryTableThatHasThem(t *testing.T) {
	rows := Must(open(t).readers.QueryContext(t.Context(), `
		SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name LIKE 'sealed%' AND c.type = 'BLOB'`))(t)
	defer rows.Close()
	columns := 0
	for rows.Next() {
		var table string
		// What no backup keeps expires by itself.
		if Check(t, rows.Scan(&table)); slices.Contains(uncopiedTables, table) {
			continue
		}
		if columns++; !strings.Contains(selectEncrypted, "SELECT '"+table+"'") {
			t.Errorf("the encrypted values of %s would be neither checked nor reset", table)
		}
	}
	Check(t, rows.Err())
	Equal(t, columns, strings.Count(selectEncrypted, "SELECT '"))
}
