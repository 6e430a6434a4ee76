package launch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"mend/internal/client"
	"mend/internal/disk"
	"mend/internal/harness"
	"mend/internal/model"
	"mend/internal/mounts"
	"mend/internal/note"
	"mend/internal/supervisor"
	"mend/internal/wire"
	"mend/internal/workspace"
	"mend/internal/worktree"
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
}

// A launch is one request on its way to a running command.
type launch struct {
	*Launcher
	Request
	plan   model.Plan
	space  *workspace.Workspace
	socket *supervisor.Socket
	// self is this program's file.
	self string
	// view is nil without mounts.
	view     *mounts.View
	note     note.Note
	arrivals []model.Arrival
	given    given
	memory   memory
	// kept is set for a resume in a workspace that has its sources already, and offline if the server is down then.
	kept, offline bool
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
	run := &launch{Launcher: l, Request: req}
	if run.plan, err = client.Call(ctx, l.server, wire.OpenLaunch, req.Launch); err != nil {
		return 0, err
	}
	run.Project = run.plan.Project
	defer run.close()

	// A signal that comes too late to stop the preparation waits for the command.
	preparing, signals := untilSignal(ctx), supervisor.CatchForwarded()
	command, err := run.prepare(preparing, place)
	if preparing.Err() != nil {
		err = context.Cause(preparing)
	}
	if err != nil {
		run.abandon(ctx, Status(err))
		return 0, err
	}
	return run.supervise(ctx, command, signals)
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

func (l *launch) prepare(ctx context.Context, place workspace.Place) (command supervisor.Command, err error) {
	if place.Worktree == "" && !l.Clone {
		place.Worktree = worktree.Find(ctx, ".", l.plan.Repo)
	}
	if l.space, err = l.store.Create(l.plan.Session, place); err != nil {
		return command, err
	}
	if l.socket, err = supervisor.Listen(); err != nil {
		return command, err
	}
	if err := l.chooseMounts(ctx); err != nil {
		return command, err
	}
	state, err := l.fill(ctx, place)
	if err != nil {
		return command, err
	}
	for _, warning := range RepeatWarnings(l.plan, state) {
		l.console.Warn(warning)
	}
	if err := l.prepareHarnesses(); err != nil {
		return command, err
	}
	if err := l.laySecrets(ctx); err != nil {
		return command, err
	}
	if command, err = l.command(); err != nil {
		return command, err
	}
	host, _ := os.Hostname() // the record does without
	_, err = client.Call(ctx, l.server, wire.SealLaunch, wire.Seal{
		Snapshot: l.plan.Snapshot, Arrivals: l.arrivals, Note: l.note.Text(),
		Workspace: model.Workspace{Host: model.Line(host), Root: l.space.Root, Mounts: l.Mounts, Home: l.Home, Worktree: state},
	})
	return command, err
}

// fill makes the worktree while the sources arrive.
func (l *launch) fill(ctx context.Context, place workspace.Place) (state model.Worktree, err error) {
	l.note = note.Note{Project: l.Project, Worktree: l.space.Worktree, LeftOut: l.plan.LeftOut}
	if place.Worktree == "" && l.plan.Repo != "" {
		l.console.Infof("cloning %s", l.plan.Repo)
	}
	group, ctx := errgroup.WithContext(ctx)
	made := make(chan struct{})
	group.Go(func() error { return l.deliverAll(ctx, made) })
	group.Go(func() (err error) {
		if place.Worktree == "" {
			if err := worktree.Create(ctx, l.space.Worktree, l.plan.Repo, "mend/"+string(l.plan.Session)); err != nil {
				return err
			}
		}
		close(made)
		state, err = worktree.Inspect(ctx, l.space.Worktree)
		return err
	})
	err = group.Wait()
	return state, err
}

func (l *launch) prepareHarnesses() error {
	home := harness.Home(l.space.Path(workspace.HarnessDir))
	if err := home.Create(); err != nil {
		return err
	}
	var problems []error
	if userHome, err := os.UserHomeDir(); err == nil && l.Home == model.HomeUser {
		problems = home.Seed(userHome, l.space.Worktree)
	}
	problems = slices.Concat(problems, l.layInputs(), l.layMemory())
	var dirs []string
	for _, source := range l.note.Arrived {
		dirs = append(dirs, source.Path)
	}
	if err := home.Allow(dirs); err != nil {
		problems = append(problems, err)
	}
	if err := home.ExcludeOwnInstructions(); err != nil {
		problems = append(problems, err)
	}
	for _, problem := range append(problems, home.WriteNote(l.note.Text())...) {
		l.console.Warn(problem)
	}
	return nil
}

// seen returns the path at which the command finds something of its workspace.
func (l *launch) seen(relative string) string {
	if l.view != nil {
		return filepath.Join(model.WorkspaceRoot, relative)
	}
	return l.space.Path(relative)
}

func (l *launch) announce() {
	l.console.Infof("session %s starts in %s", l.plan.Session, l.space.Worktree)
	for _, source := range l.note.Arrived {
		if source.Kind == model.Pack {
			l.announcePack(source)
			continue
		}
		access := "writable"
		if source.ReadOnly {
			access = "read-only"
		}
		l.console.Infof("%s %s is at %s (%s)", source.Kind, source.Source, source.Path, access)
	}
	for _, source := range l.note.LeftOut {
		l.console.Warn(LeftOutWarning(source))
	}
	for _, warning := range ItemWarnings(l.note.Items...) {
		l.console.Warn(warning)
	}
}

// LeftOutWarning tells a person of a source that their session does not receive.
func LeftOutWarning(source model.LeftOut) error {
	return model.Unavailable.Errorf("%s is left out: %s", model.SourceRef{Kind: source.Kind, Name: source.Name}, source.Reason)
}

func (l *launch) close() {
	l.removeSecrets()
	if l.socket != nil {
		_ = l.socket.Close() // the command may have deleted it
	}
	if l.space != nil {
		_ = l.space.Close() // the lock ends with the process anyway
	}
}
