package db

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/sync/errgroup"

	"mend/internal/model"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
	"mend/migrations"
)

// hold starts a write that adds an organization, and keeps it open until finish is called.
func hold(t *testing.T, name string, write func(context.Context, func(*Queries) error) error) (finish func() error) {
	holding, release, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	go func() {
		done <- write(t.Context(), func(q *Queries) error {
			err := q.InsertOrg(t.Context(), model.OrgID(name), model.Name(name), noon)
			close(holding)
			select {
			case <-release:
			case <-t.Context().Done():
			}
			return err
		})
	}()
	select {
	case <-holding:
	case err := <-done:
		t.Fatal(err)
	}
	return func() error { close(release); return <-done }
}

func writeAs(d *DB, account model.AccountID) func(context.Context, func(*Queries) error) error {
	return func(ctx context.Context, change func(*Queries) error) error { return d.WriteOwn(ctx, account, change) }
}

func TestNodesStartTogetherAndWriteInTurn(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), clustertest.NewDatabase(t)
	var nodes errgroup.Group
	for range 4 {
		nodes.Go(func() error {
			d, err := OpenPostgres(ctx, url)
			if err != nil {
				return err
			}
			for range 10 {
				err = errors.Join(err, d.Write(ctx, func(q *Queries) error {
					// Two writers at once would pick the same name.
					orgs, err := q.ListOrgs(ctx)
					name := fmt.Sprint(len(orgs))
					return errors.Join(err, q.InsertOrg(ctx, model.OrgID(name), model.Name(name), noon))
				}))
			}
			return errors.Join(err, d.Close())
		})
	}
	Check(t, nodes.Wait())
	Equal(t, clustertest.Query(t, url, "SELECT count(*) FROM orgs")[0][0], "40")
}

func TestOnlyDifferentPeoplesOwnWritesRunSideBySide(t *testing.T) {
	t.Parallel()
	url := clustertest.NewDatabase(t)
	one, two := openAt(t, url), openAt(t, url)
	requireWaits := func(finish func() error, write func(context.Context, func(*Queries) error) error) {
		t.Helper()
		done := make(chan error)
		go func() { done <- write(t.Context(), func(*Queries) error { return nil }) }()
		Equal(t, Eventually(func() bool {
			return clustertest.Query(t, url, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")[0][0] == "1"
		}), true)
		Check(t, errors.Join(finish(), <-done))
	}
	finish := hold(t, "a", writeAs(one, "ann"))
	Check(t, hold(t, "b", writeAs(two, "bob"))())
	Check(t, hold(t, "e", writeAs(one, "bob"))()) // an account that has another of the node's connections
	requireWaits(finish, writeAs(two, "ann"))
	requireWaits(hold(t, "c", writeAs(one, "ann")), two.Write)
	requireWaits(hold(t, "d", one.Write), writeAs(two, "bob"))
}

func TestANewerSchemaIsRefusedAtStartAndWhileRunning(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), clustertest.NewDatabase(t)
	old := openAt(t, url)
	Check(t, old.Ready(ctx))
	newer := fstest.MapFS{"9999_next.sql": {Data: []byte("-- +goose Up\nALTER TABLE orgs ADD COLUMN motto TEXT;\n")}}
	for _, name := range Must(fs.Glob(migrations.Postgres, "postgres/*"))(t) {
		newer[strings.TrimPrefix(name, "postgres/")] = &fstest.MapFile{Data: Must(migrations.Postgres.ReadFile(name))(t)}
	}
	Check(t, Must(openPostgres(ctx, url, newer))(t).Close())

	Refused(t, addOrg(t, old, "acme"), model.Unavailable, "a newer Mend")
	Refused(t, old.Ready(ctx), model.Unavailable, "a newer Mend")
	Equal(t, Eventually(func() bool { return Err(old.ListOrgs(ctx)) != nil }), true)
	Refused(t, Err(old.ListOrgs(ctx)), model.Unavailable, "a newer Mend")
	Refused(t, Err(OpenPostgres(ctx, url)), model.Conflict, "a newer Mend")
}

func TestAPausedNodeLosesItsTurnAndItsChange(t *testing.T) {
	t.Parallel()
	url := clustertest.NewDatabase(t)
	link := newLink(t, url)
	paused, other := openAt(t, link.url), openAt(t, url)
	finish := hold(t, "late", paused.Write)
	link.frozen.Lock()
	err := addOrg(t, other, "other")
	link.frozen.Unlock()
	Check(t, err)
	Refused(t, finish(), model.Unavailable, "database")
	Equal(t, Eventually(func() bool { return addOrg(t, paused, "again") == nil }), true)
	Equal(t, orgNames(t, other), "again other")
}

func TestSlowWorkIsNoOutage(t *testing.T) {
	t.Parallel()
	url := clustertest.NewDatabase(t)
	busy, waiting := openAt(t, url), openAt(t, url)
	finish, done := hold(t, "slow", busy.Write), make(chan error)
	go func() { done <- addOrg(t, waiting, "waiting") }()
	Must(busy.readers.ExecContext(t.Context(), "SELECT pg_sleep(4.5)"))(t)
	Check(t, errors.Join(finish(), <-done))
	Equal(t, orgNames(t, busy), "slow waiting")
}

func TestAStalledDatabaseFailsEveryoneWhoWaits(t *testing.T) {
	t.Parallel()
	link := newLink(t, clustertest.NewDatabase(t))
	d := openAt(t, link.url)
	Check(t, errors.Join(addOrg(t, d, "acme"), d.Ready(t.Context())))
	// Were each to wait for its own timeout in turn, these would take minutes.
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	link.frozen.Lock()
	failures := make(chan error, 200)
	for range cap(failures) / 2 {
		go func() { failures <- Err(d.ListOrgs(ctx)) }()
		go func() { failures <- d.Write(ctx, func(*Queries) error { return nil }) }()
	}
	for range cap(failures) {
		if err := <-failures; model.KindOf(err) != model.Unavailable || IsUncertain(err) || ctx.Err() != nil {
			t.Errorf("got %v", err)
		}
	}
	link.frozen.Unlock()
	Equal(t, Eventually(func() bool { return addOrg(t, d, "back") == nil }), true)
}

func TestALostAnswerToACommitIsNotCalledAFailure(t *testing.T) {
	t.Parallel()
	link := newLink(t, clustertest.NewDatabase(t))
	d := openAt(t, link.url)
	link.losesCommits.Store(true)
	err := addOrg(t, d, "acme")
	Refused(t, err, model.Unavailable, "may or may not")
	Equal(t, IsUncertain(err), true)
	Equal(t, orgNames(t, d), "acme")
}

func TestACommitAfterAnIgnoredFailureIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	ctx, d := t.Context(), openAt(t, clustertest.NewDatabase(t))
	err := d.Write(ctx, func(q *Queries) error {
		Check(t, q.InsertOrg(ctx, "1", "acme", noon))
		Equal(t, IsDuplicate(q.InsertOrg(ctx, "1", "acme", noon)), true)
		return nil
	})
	Equal(t, err != nil && !IsUncertain(err), true)
	Equal(t, orgNames(t, d), "")
}

func TestACanceledWriteFreesTheLock(t *testing.T) {
	t.Parallel()
	url := clustertest.NewDatabase(t)
	one, two := openAt(t, url), openAt(t, url)
	ctx, cancel := context.WithCancel(t.Context())
	err := one.Write(ctx, func(q *Queries) error {
		Check(t, q.InsertOrg(ctx, "1", "canceled", noon))
		time.AfterFunc(50*time.Millisecond, cancel)
		return Err(q.db.ExecContext(ctx, "SELECT pg_sleep(600)"))
	})
	Equal(t, errors.Is(err, context.Canceled), true)
	Check(t, errors.Join(addOrg(t, two, "two"), addOrg(t, one, "one")))
	Equal(t, orgNames(t, one), "one two")
}

func TestTheDatabaseCanStopAndCrash(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), clustertest.StartPostgres(t, "synchronous_commit=off", "wal_writer_delay=10s")
	url := server.NewDatabase(t)
	d := openAt(t, url)
	Check(t, errors.Join(addOrg(t, d, "a"), d.Ready(ctx)))
	server.Restart(t)
	Equal(t, orgNames(t, d), "a")
	Check(t, addOrg(t, d, "b"))

	server.Crash()
	for _, err := range []error{Err(d.OrgByName(ctx, "a")), addOrg(t, d, "c"), d.Ready(ctx), Err(d.Check(ctx)), Err(OpenPostgres(ctx, url))} {
		Refused(t, err, model.Unavailable, "database")
		Equal(t, strings.Contains(err.Error(), clustertest.DatabasePassword), false)
	}
	server.Start(t)
	Equal(t, orgNames(t, d), "a b")
}

func TestABadURLIsExplainedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	url := clustertest.NewDatabase(t)
	withPassword := func(password string) string { return strings.Replace(url, clustertest.DatabasePassword, password, 1) }
	for bad, says := range map[string]string{
		withPassword("hunter2"):                             "password authentication failed",
		withPassword("hunter2%zz"):                          "not valid",
		"mysql" + withPassword("hunter2")[len("postgres"):]: "not valid",
		"postgres://127.0.0.1:1/hunter2@127.0.0.1/mend":     "not valid",
	} {
		err := Err(OpenPostgres(t.Context(), bad))
		if text := fmt.Sprint(err, model.HintOf(err)); !strings.Contains(text, says) || strings.Contains(text, "hunter2") {
			t.Errorf("%s: got %s", bad, text)
		}
	}
	openAt(t, " "+url+"\r\n")
}

func TestErasedTextLeavesTheStatistics(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), clustertest.NewDatabase(t)
	d := openAt(t, url)
	fill(t, d)
	const sampled = "SELECT count(*) FROM pg_stats WHERE tablename = 'audit' AND histogram_bounds::text LIKE '%hunter2%'"
	Equal(t, clustertest.Query(t, url, "UPDATE audit SET subject = 'hunter2' WHERE id = 1; ANALYZE audit;"+sampled)[0][0], "1")
	Check(t, d.WriteAndWipe(ctx, func(q *Queries) error { return q.RewriteAudit(ctx, "erased", "", 1) }))
	Equal(t, clustertest.Query(t, url, sampled)[0][0], "0")
}
