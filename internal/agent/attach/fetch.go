package attach

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"mend/internal/agent/attach/install"
	"mend/internal/agent/deliver"
	"mend/internal/agent/supervisor"
	"mend/internal/agent/treecache"
	"mend/internal/agent/workspace"
	"mend/internal/cli/ui"
	"mend/internal/client"
	"mend/internal/content/note"
	"mend/internal/model"
	"mend/internal/wire"
)

// A fetcher brings one checkout its context.
type fetcher struct {
	Store
	server   *client.Client
	console  *ui.Console
	checkout string
	cache    treecache.Cache
}

// fetcherFor expects the sources of the last delivery, which may be nil.
func (s Store) fetcherFor(top string, last *delivery, server *client.Client, console *ui.Console) fetcher {
	var expected []model.PlanSource
	if last != nil {
		expected = last.Plan.Sources
	}
	return fetcher{s, server, console, top, s.trees().Expecting(expected)}
}

func (f fetcher) deliverer(space *workspace.Workspace) deliver.Deliverer {
	return deliver.Deliverer{Place: deliver.Place{Space: space, Home: model.HomeUser, Linked: true}, Server: f.server, Console: f.console, Cache: f.cache}
}

// fill makes a session's workspace, and has bring deliver into it. After an error there is no workspace.
func (f fetcher) fill(session model.SessionID, bring func(deliver.Deliverer) (deliver.Result, error)) (delivery, []model.Arrival, error) {
	space, err := f.workspaces().Create(session, workspace.Place{Root: f.root(session)})
	if err != nil {
		return delivery{}, nil, err
	}
	defer space.Close()
	space.Worktree = f.checkout
	d := f.deliverer(space)
	result, err := bring(d)
	if err != nil {
		return delivery{}, nil, errors.Join(err, space.Remove())
	}
	dirs, problems := d.Skills(result.Plan)
	for _, problem := range problems {
		f.console.Warn(problem)
	}
	got := delivery{Kept: d.Keep(result), FetchedAt: time.Now()}
	for _, dir := range dirs {
		got.Skills = append(got.Skills, install.Skill{Name: filepath.Base(dir), Dir: dir})
	}
	return got, result.Arrivals, nil
}

// today opens a session and delivers its sources. The caller seals it, or withdraws it.
func (f fetcher) today(ctx context.Context, choices Choices, command ...string) (delivery, []model.Arrival, error) {
	plan, err := client.Call(ctx, f.server, wire.OpenLaunch, wire.Launch{
		Project: choices.Project, Pack: choices.Pack, Handoff: choices.Handoff, Command: command, Attached: true, Trees: true,
	})
	if err != nil {
		return delivery{}, nil, err
	}
	got, arrivals, err := f.fill(plan.Session, func(d deliver.Deliverer) (deliver.Result, error) { return d.Deliver(ctx, plan, nil) })
	if err != nil {
		return got, nil, errors.Join(err, f.withdraw(plan))
	}
	return got, arrivals, nil
}

// withdraw ends a session in which no agent ran, and takes it off the lists.
func (s Store) withdraw(plan model.Plan) error {
	rec := s.recorderFor(plan, plan.Snapshot)
	return errors.Join(
		rec.Keep(supervisor.NewRecord(plan.Snapshot, wire.EndLaunch, wire.End{Snapshot: plan.Snapshot, At: time.Now()})),
		rec.Keep(supervisor.NewRecord(plan.Snapshot, wire.RemoveSession, wire.Removal{Session: plan.Session})))
}

// again gives a new session the sources of an earlier delivery, and leaves word of it in the outbox.
func (f fetcher) again(earlier delivery, command ...string) (delivery, error) {
	late := wire.LateLaunch{
		Session: model.NewID[model.SessionID](), Snapshot: model.NewID[model.SnapshotID](), Repeats: earlier.Plan.Snapshot, Command: command, At: time.Now(),
	}
	got, _, err := f.fill(late.Session, func(d deliver.Deliverer) (result deliver.Result, err error) {
		result, late.Lost, err = d.Repeat(earlier.Kept)
		result.Plan.Session, result.Plan.Snapshot = late.Session, late.Snapshot
		return result, err
	})
	if err != nil {
		return got, err
	}
	got.FetchedAt = earlier.FetchedAt
	record := supervisor.NewRecord(late.Snapshot, wire.OpenLateLaunch, late)
	record.Follows = late.Repeats
	return got, f.recorderFor(got.Plan, late.Snapshot).Keep(record)
}

// sealOf describes a launch in an attached checkout.
func sealOf(got delivery, arrivals []model.Arrival, text string, state model.Worktree) wire.Seal {
	host, _ := os.Hostname() // the record does without
	return wire.Seal{
		Arrivals: arrivals, Note: text,
		Workspace: model.Workspace{Host: model.Line(host), Root: got.Root, Mounts: model.MountsNone, Home: model.HomeUser, Worktree: state},
	}
}

func (s Store) noteOf(got delivery) note.Attached {
	return note.Attached{Note: got.Note, Session: got.Plan.Session, Program: s.Launcher()}
}
