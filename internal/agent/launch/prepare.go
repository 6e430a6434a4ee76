package launch

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"mend/internal/agent/supervisor"
	"mend/internal/agent/workspace"
	"mend/internal/agent/worktree"
	"mend/internal/client/packages/lockfile"
	"mend/internal/content/note"
	"mend/internal/model"
	"mend/internal/wire"
)

// prepare takes any launch from its plan to its sealed snapshot. place is for one that has no workspace yet.
func (l *launch) prepare(ctx context.Context, place workspace.Place) (command supervisor.Command, err error) {
	if l.mode != keptSources {
		l.trees = l.cache.Expecting(l.Plan.Sources)
	}
	if !l.mode.reusesWorkspace() {
		if place.Worktree == "" && !l.Clone {
			place.Worktree = worktree.Find(ctx, ".", l.Plan.Repo)
		}
		if l.space, err = l.store.Create(l.Plan.Session, place); err != nil {
			return command, err
		}
		l.makesWorktree = place.Worktree == ""
	}
	l.rec.Space = l.space
	checkout := l.startWorktree(ctx)
	defer checkout.stop()
	if l.socket, err = supervisor.Listen(); err != nil {
		return command, err
	}
	if err := l.chooseMounts(ctx); err != nil {
		return command, err
	}
	l.removeSecrets() // a killed supervisor may have left one in the place of a dotfile or a link
	l.clearOwnSetup()
	state, err := l.fillWorkspace(ctx, checkout)
	if err != nil {
		return command, err
	}
	for _, warning := range RepeatWarnings(l.Plan, state) {
		l.console.Warn(warning)
	}
	if err := l.restoreRepos(ctx); err != nil {
		return command, err
	}
	l.Note.Previous, l.Note.Mismatches = l.previous, lockfile.Compare(l.space.Worktree, l.Note.Arrived)
	if err := l.prepareHarnesses(); err != nil {
		return command, err
	}
	if l.mode.resumes() {
		l.announceResume()
		if err := l.resumeConversation(ctx); err != nil {
			return command, err
		}
	}
	if err := l.giveSecrets(ctx); err != nil {
		return command, err
	}
	if command, err = l.command(); err != nil {
		return command, err
	}
	if command.Env, err = l.putSelfOnPath(command.Env); err != nil {
		return command, err
	}
	return command, l.seal(ctx, state)
}

// fillWorkspace makes sure that the workspace has its worktree and its sources.
func (l *launch) fillWorkspace(ctx context.Context, checkout pendingWorktree) (state model.Worktree, err error) {
	if l.mode == keptSources {
		if err := l.reopenKept(ctx); err != nil {
			return state, err
		}
		return worktree.Inspect(ctx, l.space.Worktree)
	}
	if l.mode.reusesWorkspace() {
		if err := l.deliverer().ClearSources(l.Plan.Snapshot); err != nil {
			return state, err
		}
		l.deliverer().ClearHome()
	}
	return l.cloneAndDeliver(ctx, checkout)
}

// A pendingWorktree is being made in the background.
type pendingWorktree struct {
	wait   func() error
	cancel context.CancelFunc
}

// stop returns once git has left the workspace, so that this can be removed.
func (p pendingWorktree) stop() {
	p.cancel()
	_ = p.wait() // whoever needed the worktree has seen the error
}

// startWorktree begins to make the worktree, if the launch needs one, so that git runs while bubblewrap is tried.
func (l *launch) startWorktree(ctx context.Context) pendingWorktree {
	ctx, cancel := context.WithCancel(ctx)
	var making errgroup.Group
	if l.makesWorktree {
		create := worktree.Create
		if l.mode.resumes() {
			create = worktree.Recreate
		}
		dir, repo, branch := l.space.Worktree, l.Plan.Repo, worktree.Branch(l.Plan.Session)
		making.Go(func() error { return create(ctx, dir, repo, branch) })
	}
	return pendingWorktree{making.Wait, cancel}
}

// cloneAndDeliver finishes the worktree while the sources arrive.
func (l *launch) cloneAndDeliver(ctx context.Context, checkout pendingWorktree) (state model.Worktree, err error) {
	if l.makesWorktree && l.Plan.Repo != "" {
		l.console.Infof("cloning %s", l.Plan.Repo)
	}
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, checkout.cancel)
	made := make(chan struct{})
	plan := l.Plan
	var work note.Work
	group.Go(func() (err error) {
		l.Result, err = l.deliverer().Deliver(ctx, plan, made)
		return err
	})
	group.Go(func() (err error) {
		if err := checkout.wait(); err != nil {
			return err
		}
		if work, err = l.findWork(ctx, plan); err != nil {
			return err
		}
		close(made)
		state, err = worktree.Inspect(ctx, l.space.Worktree)
		return err
	})
	err = group.Wait()
	l.Note.Work = work
	return state, err
}

func (l *launch) prepareHarnesses() error {
	home := l.space.Home()
	if err := home.Create(); err != nil {
		return err
	}
	var problems []error
	if l.mode != keptSources {
		asideDir := ""
		if l.mode.reusesWorkspace() {
			asideDir = l.space.Path(filepath.Join(workspace.HomeAsideDir, string(l.Plan.Snapshot)))
		}
		problems = append(problems, l.deliverer().FillHome(l.Plan, asideDir)...)
	}
	problems = append(problems, l.addOwnSetup()...)
	if err := home.PinMemory(l.seenHome(), l.space.Worktree); err != nil {
		problems = append(problems, err)
	}
	if problems = append(problems, l.memory.Load()...); l.mode != keptSources {
		problems = append(problems, l.memory.Receive(l.Plan)...)
	}
	var dirs []string
	for _, source := range l.Note.Arrived {
		dirs = append(dirs, source.Path)
	}
	// Allowed before any project is added, because Claude Code may not read its settings again.
	if slices.Contains(l.space.Made, model.ReposDir) {
		dirs = append(dirs, l.place().Seen(model.ReposDir))
	}
	if err := home.Allow(dirs); err != nil {
		problems = append(problems, err)
	}
	if err := home.ExcludeOwnInstructions(); err != nil {
		problems = append(problems, err)
	}
	for _, problem := range append(problems, home.WriteNote(l.Note.Text())...) {
		l.console.Warn(problem)
	}
	return nil
}

// seal tells the server what the command is about to get, and leaves in the workspace what a resume needs.
func (l *launch) seal(ctx context.Context, state model.Worktree) (err error) {
	seal := wire.Seal{
		Arrivals: l.Arrivals, Note: l.Note.Text(),
		Workspace: model.Workspace{Host: hostName(), Root: l.space.Root, Mounts: l.Mounts, Home: l.Home, Worktree: state},
	}
	if err = l.rec.Seal(ctx, seal); !l.rec.Offline() && l.goOfflineAfter(ctx, err) {
		err = l.rec.Seal(ctx, seal)
	}
	if err != nil {
		return err
	}
	if l.mode != keptSources {
		l.space.Launched = &workspace.Launched{Command: l.first, Plan: l.Plan, Note: l.Note, Mounts: l.Mounts, Home: l.Home}
		l.space.Launched.Plan.GetURLs = nil
	}
	return l.space.Begin(model.Process{Launch: l.Plan.Snapshot, Program: filepath.Base(l.Command[0]), StartedAt: time.Now()})
}

func hostName() model.Line {
	host, _ := os.Hostname() // the record does without
	return model.Line(host)
}
