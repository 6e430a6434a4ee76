package mcp

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mend/internal/agent/attach"
	"mend/internal/agent/deliver"
	"mend/internal/agent/proposing"
	"mend/internal/agent/recorder"
	"mend/internal/agent/supervisor"
	"mend/internal/agent/treecache"
	"mend/internal/agent/workspace"
	"mend/internal/agent/worktree"
	"mend/internal/cli/ui"
	"mend/internal/client"
	"mend/internal/client/settings"
	"mend/internal/content/disk"
	"mend/internal/content/redact"
	"mend/internal/model"
	"mend/internal/wire"
)

// notServed is the snapshot's reason for a source that belongs in an agent's home.
const notServed = "mend mcp serves only folders, references and a pack"

// Alone starts a session of its own, for an agent that Mend neither started nor hooked.
type Alone struct {
	Server  *client.Client
	Console *ui.Console
	// Project is by default the one whose repository holds the working directory. Pack is by default the project's.
	Project, Pack model.Name
}

// An ownSession is a session that Alone started.
type ownSession struct {
	*recorder.Recorder
	store workspace.Store
	cache treecache.Cache
}

// Open delivers the project's sources and seals their snapshot. If it fails, it leaves no session.
func (a Alone) Open(ctx context.Context) (Session, error) {
	own, err := a.newSession()
	if err != nil {
		return Session{}, err
	}
	own.wrapUpKilled(ctx)
	if err := own.Outbox.Flush(ctx, a.Server); err != nil {
		return Session{}, err
	}
	project, err := a.project(ctx)
	if err != nil {
		return Session{}, err
	}
	plan, err := client.Call(ctx, a.Server, wire.OpenLaunch, wire.Launch{Project: project, Pack: a.Pack, Command: []string{"mcp"}, Trees: true})
	if err != nil {
		return Session{}, err
	}
	own.Project, own.Session, own.Snapshot = plan.Project, plan.Session, plan.Snapshot
	delivered, err := own.deliver(ctx, plan)
	if err != nil {
		own.abandon(context.WithoutCancel(ctx))
		return Session{}, err
	}
	a.Console.Infof("session %s of %s, snapshot %s", plan.Session, plan.Project, plan.Snapshot)
	draft := own.BeginDraft(ctx)
	draft.KeepJournal(own.Space.Path(journalFile))
	reporter := draft.StartReporting(ctx, func() []model.AddedRepo { return nil })
	go supervisor.Attach(ctx, a.Server, plan.Snapshot)
	return Session{
		Note: delivered.Note,
		Root: own.Space.Root,
		OpenSource: func(path string) (*os.Root, error) {
			return os.OpenRoot(own.Space.Path(path))
		},
		TakeNotes: draft.TakeNotes,
		Propose:   proposing.Launch{Server: a.Server, Snapshot: plan.Snapshot, Secrets: own.Secrets}.Propose,
		End: func(ctx context.Context) {
			reporter.Stop()
			own.end(ctx, draft)
		},
	}, nil
}

func (a Alone) newSession() (*ownSession, error) {
	state, err := realDir(settings.StateDir)
	if err != nil {
		return nil, err
	}
	cache, err := realDir(settings.CacheDir)
	if err != nil {
		return nil, err
	}
	secrets := new(redact.Secrets)
	secrets.AddEnv(os.Environ())
	return &ownSession{
		Recorder: &recorder.Recorder{Server: a.Server, Console: a.Console, Secrets: secrets, Outbox: supervisor.Outbox{Dir: filepath.Join(state, "outbox")}},
		store:    workspace.Store{Dir: filepath.Join(state, "mcp")},
		cache:    treecache.Cache{Dir: filepath.Join(cache, "trees"), Limit: treecache.DefaultLimit},
	}, nil
}

func realDir(find func() (string, error)) (string, error) {
	dir, err := find()
	if err != nil {
		return "", err
	}
	return disk.Real(dir)
}

func (a Alone) project(ctx context.Context) (model.Name, error) {
	if a.Project != "" {
		return a.Project, nil
	}
	name, err := attach.ProjectOf(ctx, a.Server, ".")
	if kind := model.KindOf(err); kind == model.NotFound || kind == model.Conflict {
		return "", kind.Errorf("no project was named, and %v", err).WithHint("name one in the agent's MCP settings: mend mcp PROJECT")
	}
	return name, err
}

// deliver makes the workspace and seals what arrived in it.
func (own *ownSession) deliver(ctx context.Context, plan model.Plan) (result deliver.Result, err error) {
	place := workspace.Place{Worktree: worktree.Find(ctx, ".", plan.Repo)}
	if own.store.Check(place) != nil {
		place.Worktree = "" // the checkout holds the state directory, as one of dotfiles does
	}
	if own.Space, err = own.store.Create(plan.Session, place); err != nil {
		return result, err
	}
	state := model.Worktree{Path: own.Space.Worktree}
	if place.Worktree != "" {
		if state, err = worktree.Inspect(ctx, place.Worktree); err != nil {
			return result, err
		}
	}
	var unserved []model.Arrival
	for _, source := range plan.Sources {
		if source.Kind.Scoped() {
			unserved = append(unserved, model.Arrival{Key: source.Key, Failure: notServed})
		}
	}
	plan.Sources = slices.DeleteFunc(slices.Clone(plan.Sources), func(s model.PlanSource) bool { return s.Kind.Scoped() })
	to := deliver.Place{Space: own.Space, Home: model.HomeUser, Linked: true}
	if result, err = (deliver.Deliverer{Place: to, Server: own.Server, Console: own.Console, Cache: own.cache}).Deliver(ctx, plan, nil); err != nil {
		return result, err
	}
	host, _ := os.Hostname() // the record does without
	if err := own.Seal(ctx, wire.Seal{
		Arrivals: append(result.Arrivals, unserved...), Note: result.Note.ForTools(),
		Workspace: model.Workspace{Host: model.Line(host), Root: own.Space.Root, Mounts: model.MountsNone, Home: model.HomeUser, Worktree: state},
	}); err != nil {
		return result, err
	}
	own.Space.Launched = &workspace.Launched{Plan: result.Plan, Note: result.Note, Mounts: model.MountsNone, Home: model.HomeUser}
	own.Space.Launched.Plan.GetURLs = nil
	return result, own.Space.Begin(model.Process{Launch: plan.Snapshot, Program: recorder.MCPProgram, StartedAt: time.Now()})
}

// end saves the draft first, because a client kills a server that is slow to leave.
func (own *ownSession) end(ctx context.Context, draft *recorder.Drafter) {
	draft.Save(ctx)
	if err := own.End(ctx, 0); err != nil {
		own.Console.Warnf("the server has not heard that session %s ended: %v", own.Session, err)
	}
	own.removeWorkspace()
}

func (own *ownSession) abandon(ctx context.Context) {
	if own.removeWorkspace(); own.End(ctx, 1) == nil {
		ctx, cancel := context.WithTimeout(ctx, recorder.Timeout)
		defer cancel()
		_, _ = client.Call(ctx, own.Server, wire.RemoveSession, wire.Removal{Session: own.Session}) // at worst it stays listed
	}
}

// removeWorkspace loses nobody's work: no tool writes there, and the agent was never told where it is.
func (own *ownSession) removeWorkspace() {
	if own.Space == nil {
		return
	}
	if err := own.Space.Remove(); err != nil {
		own.Console.Warn(err)
	}
	_ = own.Space.Close() // the lock ends with the process anyway
}
