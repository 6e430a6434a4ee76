package service_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/service"
	"mend/internal/testing/clustertest"
	"mend/internal/testing/githost"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// awaitNodes waits for what nodes do in the background.
func awaitNodes(t *testing.T, what string, done func() bool) {
	t.Helper()
	if !Eventually(done) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func TestARemovedMemberIsCutOffOnEveryNode(t *testing.T) {
	t.Parallel()
	a := StartCluster(t)
	b, bob, cleo := a.AddNode(), a.Join("bob", model.Member), a.Join("cleo", model.Member)
	connect := func(who Person) context.Context {
		ctx, stop := b.WhileValid(t.Context(), who.Credential)
		t.Cleanup(stop)
		return ctx
	}
	ofAda, ofBob, ofCleo := connect(a.Owner), connect(bob), connect(cleo)
	Must(service.Call(t.Context(), a.Service, a.Owner.Actor, wire.RemoveMember, wire.MemberRef{Name: "bob"}))(t)
	awaitNodes(t, "bob is cut off", func() bool { return errors.Is(context.Cause(ofBob), access.ErrSignedOut) })

	// No node hears of this removal, but each knows that it may have missed one.
	clustertest.Query(t, a.Storage.DatabaseURL, fmt.Sprintf("DELETE FROM ssh_keys WHERE account_id = '%s'", cleo.ID))
	clustertest.Query(t, a.Storage.DatabaseURL,
		"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user AND pid != pg_backend_pid()")
	awaitNodes(t, "cleo is cut off", func() bool { return errors.Is(context.Cause(ofCleo), access.ErrSignedOut) })
	Check(t, ofAda.Err())
}

func TestEveryNodeKnowsWhichSessionsRun(t *testing.T) {
	t.Parallel()
	a := StartCluster(t)
	b, ctx, ada := a.AddNode(), t.Context(), a.Owner.Actor
	first := endedLaunch(t, a, ada)
	state := func(node *Server) model.SessionState {
		return Must(service.Call(ctx, node.Service, ada, wire.ListSessions, wire.SessionFilter{}))(t)[0].State
	}
	var resumes sync.WaitGroup
	var launch atomic.Value
	for _, node := range []*Server{a, b, a, b} {
		resumes.Go(func() {
			stream, hangUp := context.WithCancel(ctx)
			t.Cleanup(hangUp)
			if resumed, err := service.Call(stream, node.Service, ada, wire.ReopenLaunch, wire.Reopening{Session: first.Session}); err == nil && launch.Swap(resumed.Plan.Snapshot) != nil {
				t.Error("two resumes were taken")
			}
		})
	}
	resumes.Wait()
	running := wire.SnapshotRef{Snapshot: launch.Load().(model.SnapshotID)}
	for _, node := range []*Server{a, b} {
		Equal(t, state(node), model.SessionRunning)
		Refused(t, Err(service.Call(ctx, node.Service, ada, wire.RemoveSession, wire.Removal{Session: first.Session})), model.Conflict, "still running")
	}

	a.Restart()
	b.Restart()
	Equal(t, state(a), model.SessionLost)
	stream, hangUp := context.WithCancel(ctx)
	defer hangUp()
	Must(service.Call(stream, b.Service, ada, wire.AttachLaunch, running))(t)
	Equal(t, state(a), model.SessionRunning)
	hangUp()
	awaitNodes(t, "the session is lost", func() bool { return state(a) == model.SessionLost })

	Must(service.Call(ctx, b.Service, ada, wire.RenewLaunch, running))(t)
	b.Restart()
	Equal(t, state(a), model.SessionRunning)
	Must(service.Call(ctx, a.Service, ada, wire.EndLaunch, wire.End{Snapshot: running.Snapshot}))(t)
	Equal(t, state(b), model.SessionEnded)
}

func TestOneNodeTakesEachTurnOfASchedule(t *testing.T) {
	t.Parallel()
	a := StartCluster(t, allowLoopback)
	b, ctx, ada := a.AddNode(), t.Context(), a.Owner.Actor
	var fetches atomic.Int32
	page := "http://" + githost.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "version ", fetches.Add(1)) }))
	(&library{Server: a, t: t}).addToPack(wire.PackAddition{Name: "page", Origin: model.ItemOrigin{Type: model.ItemURL, URL: page}})
	Must(service.Call(ctx, a.Service, ada, wire.ScheduleItem, wire.ItemSchedule{Item: "page", Every: *hourly}))(t)
	fetches.Store(10)
	for turn := range int32(3) {
		a.Advance(time.Hour)
		failures := make(chan error)
		go func() { failures <- a.RunSchedules(ctx) }()
		Check(t, errors.Join(b.RunSchedules(ctx), <-failures))
		Equal(t, fetches.Load(), 11+turn)
	}
}

func TestOneNodeCollectsEachDay(t *testing.T) {
	t.Parallel()
	a := StartCluster(t)
	b := a.AddNode()
	for round, node := range []*Server{a, b, a} {
		a.Fill("docs", Files{"a": fmt.Sprint("first of ", round)})
		a.Fill("docs", Files{"a": fmt.Sprint("second of ", round)})
		Equal(t, Must(node.CollectIfDue(t.Context()))(t).Packs > 0, round == 0)
	}
}

func TestOnlyADeadNodesPendingSourceIsRemoved(t *testing.T) {
	t.Parallel()
	a := StartCluster(t)
	b, ctx := a.AddNode(), t.Context()
	_, finish, err := a.BeginSource(ctx, a.Owner.Actor, Folder("goes-on"))
	Check(t, err)
	left, _, err := b.BeginSource(ctx, b.Owner.Actor, Folder("left"))
	Check(t, err)
	b.Restart()
	awaitNodes(t, "the source that was left is gone", func() bool { return db.IsMissing(Err(a.Backends.Database.SourceByID(ctx, left))) })
	Check(t, finish())
	Must(service.Call(ctx, b.Service, b.Owner.Actor, wire.ShowSource, Folder("goes-on")))(t)
}

func TestANodeFinishesThePurgesThatAnOutageCutShort(t *testing.T) {
	t.Parallel()
	storage := clustertest.NewStorage(t)
	proxy := clustertest.NewBucketProxy(t, storage.Bucket)
	a := StartNode(t, storage)
	b, ctx := a.AddNode(), t.Context()
	b.Cluster.BucketURL = proxy.URL()
	b.Restart()
	for _, name := range []model.Name{"live", "removed"} {
		a.Fill(name, Files{"a": "a secret of " + string(name)})
		a.Fill(name, Files{"a": "nothing"})
	}
	Must(service.Call(ctx, a.Service, a.Owner.Actor, wire.RemoveSource, Folder("removed")))(t)
	before := storage.Bucket.Keys(t)
	Check(t, a.Close())

	proxy.FailWith(func(r clustertest.Request) (fault clustertest.Fault) {
		if r.Method == http.MethodDelete || r.Method == http.MethodPost {
			fault = clustertest.Refuse
		}
		return fault
	})
	for _, name := range []model.Name{"live", "removed"} {
		Equal(t, model.KindOf(Err(service.Call(ctx, b.Service, b.Owner.Actor, wire.Purge, Folder(name)))), model.Unavailable)
	}
	Check(t, a.Reopen())
	awaitNodes(t, "both purges are finished", func() bool { return len(Must(a.Backends.Database.UnfinishedSources(ctx))(t)) == 0 })
	after := storage.Bucket.Objects(t)
	for _, key := range before {
		if _, left := after[key]; left && key != "cluster-id" {
			t.Errorf("the bucket still holds %s", key)
		}
	}
	Equal(t, len(Must(Administer(ctx, a.Service, wire.AdminCheck, wire.None{}))(t).Problems), 0)
}
