package db

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mend/internal/model"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

const filledRows = 2

var jsonColumns = strings.Fields("command workspace host_mounts revision packing work origin pinned failure domains member_groups person")

// fill puts rows in every table that is copied. Row n has n in each column of text or numbers, which satisfies every foreign key.
func fill(t *testing.T, d *DB) {
	ctx, schema := t.Context(), open(t).readers
	Check(t, d.Write(ctx, func(q *Queries) error {
		for _, table := range Must(copiedTables(ctx, schema))(t) {
			types := Must(selectTexts(ctx, schema, "SELECT type FROM pragma_table_info(?)", table.name))(t)
			for n := 1; n <= filledRows; n++ {
				var row []any
				for i, kind := range types {
					value := map[string]any{"TEXT": fmt.Sprint(n), "INTEGER": n, "BIGINT": n, "BOOLEAN": n == 1, "TIMESTAMP": noon, "BLOB": []byte("\x00\xff")[:2*(n-1)]}[kind]
					if special, ok := map[string]any{`"role"`: "owner", `"detail"`: "caf\xe9\x00", `"ended_at"`: nil}[table.columns[i]]; ok {
						value = special
					}
					if slices.Contains(jsonColumns, strings.Trim(table.columns[i], `"`)) {
						value = "null"
					}
					row = append(row, value)
				}
				Must(q.db.ExecContext(ctx, "INSERT INTO "+table.name+" ("+strings.Join(table.columns, ",")+") VALUES "+placeholders(1, len(row)), row...))(t)
			}
		}
		return nil
	}))
}

// dump returns every value of a SQLite database as it is stored, with its type.
func dump(t *testing.T, d *DB) (rows []string) {
	for _, table := range Must(copiedTables(t.Context(), d.readers))(t) {
		var cells []string
		for _, column := range table.columns {
			cells = append(cells, fmt.Sprintf("typeof(%s), hex(%[1]s)", column))
		}
		query := fmt.Sprintf("SELECT concat_ws(' ', '%s', %s) FROM %[1]s ORDER BY 1", table.name, strings.Join(cells, ", "))
		rows = append(rows, Must(selectTexts(t.Context(), d.readers, query))(t)...)
	}
	return rows
}

func fileOf(t *testing.T, d *DB) string {
	path := filepath.Join(t.TempDir(), "copy.db")
	Check(t, d.CopyTo(t.Context(), path))
	return path
}

func TestEveryRowSurvivesAMoveInAndOut(t *testing.T) {
	t.Parallel()
	ctx, lite, post := t.Context(), open(t), openAt(t, clustertest.NewDatabase(t))
	fill(t, lite)
	Check(t, lite.Write(ctx, func(q *Queries) (err error) {
		for range 2*batchRows + 1 {
			err = errors.Join(err, q.InsertAudit(ctx, InsertAuditParams{OrgID: "1", At: noon}))
		}
		return errors.Join(err, q.PutGitKey(ctx, "1", "large", make([]byte, 2*batchBytes)))
	}))
	Check(t, post.Load(ctx, fileOf(t, lite)))
	Equal(t, len(Must(post.Check(ctx))(t)), 0)

	path := fileOf(t, post)
	Equal(t, len(Must(os.ReadDir(filepath.Dir(path)))(t)), 1)
	back := Must(Open(ctx, path))(t)
	defer back.Close()
	want, got := dump(t, lite), dump(t, back)
	Equal(t, len(got), len(want))
	for i := range want {
		Equal(t, got[i], want[i])
	}
	Equal(t, errors.Is(post.CopyTo(ctx, path), os.ErrExist), true)

	Check(t, post.Write(ctx, func(q *Queries) error {
		next, err := q.InsertFileVersion(ctx, "1", "new", "new")
		Equal(t, next, filledRows+1)
		return errors.Join(err, q.InsertAudit(ctx, InsertAuditParams{OrgID: "1", At: noon}))
	}))
}

func TestALoadIsWholeAndNeedsAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	ctx, lite, post := t.Context(), open(t), openAt(t, clustertest.NewDatabase(t))
	Check(t, addOrg(t, lite, "acme"))
	path, failure := fileOf(t, lite), errors.New("the last step fails")
	Equal(t, errors.Is(post.Load(ctx, path+".missing"), os.ErrNotExist), true)
	Equal(t, errors.Is(post.Load(ctx, path, func(*Queries) error { return failure }), failure), true)
	Equal(t, orgNames(t, post), "")
	Check(t, post.Load(ctx, path))
	Refused(t, post.Load(ctx, path), model.Conflict, "not empty")
	Equal(t, orgNames(t, post), "acme")
}

func TestACopyIsOfOneMoment(t *testing.T) {
	t.Parallel()
	ctx, post := t.Context(), openAt(t, clustertest.NewDatabase(t))
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		var err error
		for n := 0; err == nil; n++ {
			select {
			case <-stop:
				stopped <- nil
				return
			default:
			}
			id := model.OrgID(fmt.Sprint(n))
			err = post.Write(ctx, func(q *Queries) error {
				return errors.Join(q.InsertOrg(ctx, id, model.Name(id), noon), q.InsertAudit(ctx, InsertAuditParams{OrgID: id, At: noon}))
			})
		}
		stopped <- err
	}()
	path := fileOf(t, post)
	close(stop)
	Check(t, <-stopped)
	back := Must(Open(ctx, path))(t)
	defer back.Close()
	counts := Must(selectTexts(ctx, back.readers, "SELECT count(*) FROM orgs UNION ALL SELECT count(*) FROM audit"))(t)
	Equal(t, counts[0], counts[1])
}

func TestCheckFindsARowWhoseParentIsMissing(t *testing.T) {
	t.Parallel()
	server := clustertest.StartPostgres(t)
	d := openAt(t, server.SuperuserURL())
	fill(t, d)
	clustertest.Query(t, server.SuperuserURL(), "SET session_replication_role = replica; DELETE FROM launch_commits WHERE launch_id = '1'")
	if got := Must(d.Check(t.Context()))(t); !slices.Equal(got, []string{"a row of launch_squashes names a missing row of launch_commits"}) {
		t.Errorf("got %q", got)
	}
}
