package db

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 123456000, time.UTC)

func addOrg(t *testing.T, d *DB, name string) error {
	return d.Write(t.Context(), func(q *Queries) error { return q.InsertOrg(t.Context(), model.OrgID(name), model.Name(name), noon) })
}

func orgNames(t *testing.T, d *DB) string {
	t.Helper()
	var names []string
	for _, org := range Must(d.ListOrgs(t.Context()))(t) {
		names = append(names, string(org.Name))
	}
	return strings.Join(names, " ")
}

func TestTextHoldsAnyBytesAndSortsByThem(t *testing.T) {
	onBoth(t, func(t *testing.T, d *DB) {
		names := []string{"B", "Z", "a", "a\x00b", "a\x01", "a-c", "ab", "caf\xe9", `c\d?'`, "é", "\U0010FFFF"}
		slices.Sort(names)
		for _, name := range slices.Backward(names) {
			Check(t, addOrg(t, d, name))
			org := Must(d.OrgByName(t.Context(), model.Name(name)))(t)
			Equal(t, string(org.ID), name)
			Equal(t, org.CreatedAt.String(), noon.String())
		}
		Equal(t, orgNames(t, d), strings.Join(names, " "))
		Equal(t, IsMissing(Err(d.OrgByName(t.Context(), "caf\xe8"))), true)
	})
}

func TestADuplicateUndoesItsWriteAndIsTheOnlyError(t *testing.T) {
	onBoth(t, func(t *testing.T, d *DB) {
		ctx := t.Context()
		Check(t, addOrg(t, d, "acme"))
		err := d.Write(ctx, func(q *Queries) error {
			return errors.Join(q.InsertOrg(ctx, "1", "first", noon), q.InsertOrg(ctx, "2", "acme", noon), q.InsertOrg(ctx, "3", "last", noon))
		})
		if !IsDuplicate(err) || strings.Contains(err.Error(), "aborted") {
			t.Fatalf("got %v", err)
		}
		Equal(t, IsDuplicate(addOrg(t, d, "acme")), true)
		Check(t, addOrg(t, d, "next"))
		Equal(t, orgNames(t, d), "acme next")
	})
}

func TestOnlyWriteCanChangeRows(t *testing.T) {
	onBoth(t, func(t *testing.T, d *DB) {
		Equal(t, d.InsertOrg(t.Context(), "1", "acme", noon) != nil, true)
		Equal(t, orgNames(t, d), "")
		Check(t, d.Ready(t.Context()))
	})
}

func TestTrimmingKeepsTheNewestRetiredSettings(t *testing.T) {
	onBoth(t, func(t *testing.T, d *DB) {
		ctx := t.Context()
		Check(t, d.Write(ctx, func(q *Queries) (err error) {
			for _, label := range []model.SettingName{"A", "B", "C"} {
				err = errors.Join(err, q.RetireSetting(ctx, RetireSettingParams{Holder: "h", Label: label, Sealed: []byte("x")}))
			}
			return errors.Join(err, q.TrimRetiredSettings(ctx, "h", 1))
		}))
		kept := Must(d.RetiredSettingsOf(ctx, "h"))(t)
		Equal(t, len(kept), 1)
		Equal(t, kept[0].Label, "C")
	})
}

func TestUsageAddsUpOverSeveralStatements(t *testing.T) {
	onBoth(t, func(t *testing.T, d *DB) {
		var add UsageAdditions
		for i := range batchRows + 1 {
			add.Files = append(add.Files, AddFileUsageParams{SourceID: "s", Day: 1, Path: fmt.Sprint(i), Observed: 1, Opened: 2, LastRead: 1 << 40})
		}
		for range 2 {
			Check(t, d.Write(t.Context(), func(q *Queries) error { return q.AddUsage(t.Context(), add) }))
		}
		rows := Must(d.UsageByFile(t.Context(), "s", "", 0))(t)
		Equal(t, len(rows), batchRows+1)
		for _, row := range rows {
			Equal(t, row, UsageByFileRow{Path: row.Path, Observed: 2, Opened: 4, LastRead: 1 << 40})
		}
	})
}

func TestEveryEncryptedValueCanBeErased(t *testing.T) {
	onBoth(t, func(t *testing.T, d *DB) {
		ctx := t.Context()
		fill(t, d)
		list := func() (values []EncryptedValue) {
			for v, err := range d.EncryptedValues(ctx) {
				values = append(values, Must(v, err)(t))
			}
			return values
		}
		values := list()
		Equal(t, len(values), filledRows*strings.Count(selectEncrypted, "SELECT '"))
		for ; len(values) > 0; values = list() {
			v := values[0]
			Check(t, d.Write(ctx, func(q *Queries) error { return q.EraseEncrypted(ctx, v) }))
			gone := 1
			if v.Table == EncryptedDrafts {
				gone = 2 // the title and the text
			}
			if left := len(list()); left != len(values)-gone {
				t.Fatalf("erasing one of %s left %d values of %d", v.Table, left, len(values))
			}
		}
	})
}

func TestSessionsAreFoundByEachFilter(t *testing.T) {
	onBoth(t, func(t *testing.T, d *DB) {
		fill(t, d)
		found := Must(d.SearchSessions(t.Context(), SessionSearch{
			OrgID: "1", ProjectID: "1", Accounts: []model.AccountID{"1", "2"}, Agent: "1", Since: noon.Add(-time.Hour), Words: []string{"1", ""},
			Removed: true, After: &Session{ID: "9", CreatedAt: noon}, MaxRows: 5,
		}))(t)
		Equal(t, len(found), 1)
		Equal(t, found[0].Session.ID, "1")
	})
}
