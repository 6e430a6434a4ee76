package service_test

import (
	"sync"
	"testing"
	"time"

	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// endedLaunch returns the first launch of a new session of a new project.
func endedLaunch(t *testing.T, s *servicetest.Server, who service.Actor) model.Plan {
	ctx, project := t.Context(), model.NewID[model.Name]()
	Must(service.Call(ctx, s.Service, who, wire.CreateProject, wire.ProjectSettings{Project: project}))(t)
	plan := Must(service.Call(ctx, s.Service, who, wire.OpenLaunch, wire.Launch{Project: project, Command: []string{"claude"}}))(t)
	Must(service.Call(ctx, s.Service, who, wire.SealLaunch, wire.Seal{Snapshot: plan.Snapshot}))(t)
	Must(service.Call(ctx, s.Service, who, wire.EndLaunch, wire.End{Snapshot: plan.Snapshot}))(t)
	return plan
}

func TestOneOfManyResumesAtOnceIsTaken(t *testing.T) {
	t.Parallel()
	s := servicetest.Start(t)
	ctx, ada := t.Context(), s.Owner.Actor
	first := endedLaunch(t, s, ada)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			_, _ = service.Call(ctx, s.Service, ada, wire.ReopenLaunch, wire.Reopening{Session: first.Session})
		})
		all.Go(func() {
			_, _ = service.Call(ctx, s.Service, ada, wire.ResumeLaunch, wire.Resumption{Snapshot: model.NewID[model.SnapshotID](), Resumes: first.Snapshot})
		})
	}
	all.Wait()
	session := Must(service.Call(ctx, s.Service, ada, wire.ShowSession, wire.SessionRef{Session: first.Session}))(t)
	Equal(t, len(session.Snapshots), 2)
	Equal(t, session.State, model.SessionRunning)
}

func TestOnlyTheLatestStateIsKeptUntilItsSessionOrPersonGoes(t *testing.T) {
	t.Parallel()
	s := servicetest.Start(t)
	ctx, bob := t.Context(), s.Join("bob", model.Member).Actor
	save := func(launch model.SnapshotID, text string) {
		Must(service.Call(ctx, s.Service, bob, wire.SaveState, wire.State{Snapshot: launch, Upload: wire.UploadOf([]byte(text))}))(t)
	}
	stored := func(plan model.Plan) bool {
		_, err := s.Backends.Database.SealedState(ctx, plan.Session)
		return !db.IsMissing(err)
	}
	first := endedLaunch(t, s, bob)
	offline := wire.Resumption{Snapshot: model.NewID[model.SnapshotID](), Resumes: first.Snapshot, At: time.Now().Add(-time.Hour)}
	Must(service.Call(ctx, s.Service, bob, wire.ResumeLaunch, offline))(t)
	Must(service.Call(ctx, s.Service, bob, wire.ResumeLaunch, offline))(t)
	save(offline.Snapshot, "later")
	save(first.Snapshot, "earlier, and sent late")
	Equal(t, string(Must(s.OpenState(ctx, bob, wire.SessionRef{Session: first.Session}))(t)), "later")

	Must(service.Call(ctx, s.Service, bob, wire.RemoveSession, wire.Removal{Session: first.Session}))(t)
	save(offline.Snapshot, "sent after the removal")
	Equal(t, stored(first), false)

	second := endedLaunch(t, s, bob)
	save(second.Snapshot, "another")
	Equal(t, stored(second), true)
	Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.RemoveMember, wire.MemberRef{Name: "bob"}))(t)
	Equal(t, stored(second), false)
}
