package launch

import (
	"context"
	"errors"
	"strings"
	"syscall"

	"mend/internal/agent/colocated"
	"mend/internal/agent/deliver"
	"mend/internal/agent/harness"
	"mend/internal/agent/mounts"
	"mend/internal/agent/recorder"
	"mend/internal/agent/supervisor"
	"mend/internal/agent/treecache"
	"mend/internal/agent/workspace"
	"mend/internal/agent/worktree"
	"mend/internal/client"
	"mend/internal/content/disk"
	"mend/internal/model"
	"mend/internal/wire"
)

// A Request is one session to run.
type Request struct {
	wire.Launch
	// Root and Worktree are empty for the defaults. Clone declines the checkout that holds the current directory.
	Root, Worktree string
	Clone          bool
	Mounts         model.MountMode
	Home           model.HomeMode
	// Enter are the arguments with which this program calls supervisor.Enter.
	Enter []string
	// Ready, if set, is the last step before the command. Its error stops the launch.
	Ready func(Ready) error
}

// A mode says what a launch starts from.
type mode int

const (
	// firstLaunch makes a new session and its workspace.
	firstLaunch mode = iota
	// newWorkspace resumes a session that has no workspace on this machine.
	newWorkspace
	// freshSources resumes a session in its workspace, with today's sources.
	freshSources
	// keptSources resumes a session in its workspace as that stands. It is the only mode that works without the server.
	keptSources
)

func (m mode) resumes() bool { return m != firstLaunch }

func (m mode) reusesWorkspace() bool { return m == freshSources || m == keptSources }

// A launch is one request on its way to a running command.
type launch struct {
	*Launcher
	Request
	deliver.Result
	resumption
	mode   mode
	rec    *recorder.Recorder
	memory *recorder.Memory
	space  *workspace.Workspace
	socket *supervisor.Socket
	// trees is the cache for this launch's delivery.
	trees treecache.Cache
	// self is this program's file.
	self string
	// view is nil without mounts.
	view *mounts.View
	// ownSetup is empty with a private home.
	ownSetup harness.View
	// givenEnv holds the variables, secrets and logins that go into the command's environment.
	givenEnv []string
	// first is the session's first command.
	first []string
	// opened is set once the server has the launch, or the outbox does.
	opened        bool
	makesWorktree bool
}

func (l *Launcher) newLaunch(req Request) *launch {
	rec := l.newRecorder()
	return &launch{Launcher: l, Request: req, trees: l.cache, rec: rec, memory: &recorder.Memory{Recorder: rec}}
}

func (l *Launcher) newRecorder() *recorder.Recorder {
	return &recorder.Recorder{Server: l.server, Outbox: l.outbox, Console: l.console, Secrets: l.secrets}
}

func (l *launch) place() deliver.Place {
	return deliver.Place{Space: l.space, View: l.view, Home: l.Home}
}

func (l *launch) deliverer() deliver.Deliverer {
	return deliver.Deliverer{Place: l.place(), Server: l.server, Console: l.console, Cache: l.trees, MountLive: colocated.Mounter{Place: l.place()}.Mount}
}

// interrupted is a signal that came before the command started.
type interrupted struct{ signal syscall.Signal }

func (interrupted) Error() string { return "interrupted before the command started" }

// Status returns the exit status that stands for a failure to launch.
func Status(err error) int {
	if failure, ok := errors.AsType[*supervisor.StartError](err); ok {
		return failure.Status()
	}
	if stop, ok := errors.AsType[interrupted](err); ok {
		return supervisor.SignalStatus(stop.signal)
	}
	return 1
}

// Run makes a workspace, runs the command in it and returns the command's status. If it fails before the
// launch is sealed, it leaves no workspace.
func (l *Launcher) Run(ctx context.Context, req Request) (int, error) {
	place, err := l.check(req)
	if err != nil {
		return 0, err
	}
	if err := l.flush(ctx); err != nil {
		return 0, err
	}
	req.Trees = true
	run := l.newLaunch(req)
	run.first, run.opened = req.Command, true
	if run.Plan, err = client.Call(ctx, l.server, wire.OpenLaunch, req.Launch); err != nil {
		return 0, err
	}
	defer run.close()
	return run.start(ctx, place)
}

// start prepares a launch that has its plan, and runs the command.
func (l *launch) start(ctx context.Context, place workspace.Place) (int, error) {
	l.Project = l.Plan.Project
	l.rec.Project, l.rec.Session, l.rec.Snapshot = l.Project, l.Plan.Session, l.Plan.Snapshot
	// A signal that comes too late to stop the preparation waits for the command.
	preparing, signals := untilSignal(ctx), supervisor.CatchForwarded()
	command, err := l.prepare(preparing, place)
	if err == nil && preparing.Err() == nil && l.Ready != nil {
		err = l.Ready(Ready{l})
	}
	if preparing.Err() != nil {
		err = context.Cause(preparing)
	}
	if err != nil {
		l.abandon(ctx, Status(err))
		return 0, err
	}
	return l.supervise(ctx, command, signals)
}

// check refuses what it can before the server hears of a session.
func (l *Launcher) check(req Request) (place workspace.Place, err error) {
	if !strings.Contains(req.Command[0], "/") {
		if _, err := supervisor.Find(req.Command[0], ""); err != nil {
			return place, err
		}
	}
	if req.Worktree != "" {
		if place.Worktree, err = worktree.Open(req.Worktree); err != nil {
			return place, err
		}
	}
	if req.Root != "" {
		if place.Root, err = disk.Real(req.Root); err != nil {
			return place, model.Invalid.Errorf("cannot use %s as the workspace: %v", req.Root, err)
		}
	}
	return place, l.store.Check(place)
}

func untilSignal(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := supervisor.Catch(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		s, _ := (<-signals).(syscall.Signal)
		cancel(interrupted{s})
	}()
	return ctx
}

func (l *launch) close() {
	if l.opened {
		l.removeSecrets()
	}
	if l.socket != nil {
		_ = l.socket.Close() // the command may have deleted it
	}
	if l.space != nil {
		_ = l.space.Close() // the lock ends with the process anyway
	}
}
