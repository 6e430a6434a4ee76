package launch

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"mend/internal/agent/harness"
	"mend/internal/agent/workspace"
	"mend/internal/agent/worktree"
	"mend/internal/client"
	"mend/internal/content/shell"
	"mend/internal/model"
	"mend/internal/wire"
)

// A Resume is one session to continue. Of the Launch, only the Command counts, which is by default the session's own.
// Mounts and Home are empty unless the person asked for them.
type Resume struct {
	Request
	Session model.SessionID
	Fresh   bool
	// DefaultMounts and DefaultClone are for a new workspace.
	DefaultMounts model.MountMode
	DefaultClone  bool
}

// resumption holds what only a resumed launch needs.
type resumption struct {
	// session is zero without the server.
	session model.Session
	// repeats is set if the command is the session's own, and not one given now.
	repeats  bool
	previous *model.Process
	// state describes the conversations to download from the server. It is nil if there are none.
	state *model.StateTotals
	// resumes is the snapshot of a kept workspace.
	resumes model.SnapshotID
	// conversation is the harness's own id of the one to resume, if the person gave that. heldBy is that harness.
	conversation string
	heldBy       harness.Program
}

// Resume runs a command in a session that has run before, and returns its status.
func (l *Launcher) Resume(ctx context.Context, req Resume) (int, error) {
	run := l.newLaunch(req.Request)
	defer run.close()
	if id := string(req.Session); harness.IsConversationID(id) {
		if req.Session, run.heldBy = l.store.FindConversation(id); req.Session == "" {
			return 0, model.NotFound.Errorf("no workspace on this machine has the conversation %s", id).
				WithHint("give the session's id instead; to find it: mend session list")
		}
		run.conversation = id
	}
	if err := run.find(ctx, req); err != nil {
		return 0, err
	}
	place, err := run.applyDefaults(req)
	if err != nil {
		return 0, err
	}
	if run.mode == keptSources {
		run.Plan, run.Note = run.space.Launched.Plan, run.space.Launched.Note
		run.resumes, run.Plan.Snapshot, run.Plan.Repeats = run.Plan.Snapshot, model.NewID[model.SnapshotID](), nil
		return run.start(ctx, place)
	}
	resumed, err := client.Call(ctx, l.server, wire.ReopenLaunch, wire.Reopening{Session: run.session.ID, Return: run.returning(), Trees: true})
	if err != nil {
		return 0, err
	}
	run.Plan, run.previous, run.state, run.opened = resumed.Plan, resumed.Previous, resumed.State, true
	return run.start(ctx, place)
}

// find asks the server for the session, and takes hold of its workspace if that is here.
func (l *launch) find(ctx context.Context, req Resume) (err error) {
	id, local := req.Session, l.store.Matching(req.Session)
	// A kept workspace can resume without the server, so it does not wait long for one.
	ask := l.whoami
	if len(local) > 0 && !req.Fresh {
		ask = l.whoamiSoon
	}
	me, unreachable := ask(ctx)
	if unreachable == nil {
		unreachable = l.flush(ctx)
	}
	if unreachable == nil {
		if l.session, err = client.Call(ctx, l.server, wire.ShowSession, wire.SessionRef{Session: id}); model.KindOf(err) == model.NotFound && len(local) == 1 {
			unreachable = errUnknownSession(local[0])
		} else if err != nil {
			return err
		}
	}
	switch {
	case unreachable == nil:
		if id = l.session.ID; !l.session.StartedBy(me) {
			return model.Forbidden.Errorf("only %s can resume their session", l.session.Person()).
				WithHint("start your own with the same sources: mend session run --snapshot %s -- COMMAND", id)
		} else if l.session.State == model.SessionPlanned {
			return model.Conflict.Errorf("session %s is a plan for another executor, and has no command to resume", id)
		}
	case model.KindOf(err) == model.NotFound && !req.Fresh:
		id = local[0]
	case model.KindOf(unreachable) != model.Unavailable || len(local) == 0:
		return unreachable
	case req.Fresh:
		return model.Unavailable.Errorf("--fresh needs the server: %v", unreachable).
			WithHint("the kept workspace resumes without it: mend session resume %s", id)
	case len(local) > 1:
		return errSeveralSessions(id)
	default:
		id = local[0]
	}
	if l.space, err = l.store.Reopen(id, rootsOf(l.session)...); err != nil {
		return err
	}
	switch {
	case l.space == nil:
		l.mode = newWorkspace
	case req.Fresh:
		l.mode = freshSources
	default:
		l.mode = keptSources
	}
	past := l.historyOf(l.space, l.session)
	switch {
	case unreachable != nil && l.mode != keptSources:
		return unreachable
	case l.mode == keptSources && l.space.Launched == nil:
		return model.Conflict.Errorf("the workspace of session %s has no record of its sources", id).WithHint("mend session resume %s --fresh", id)
	case unreachable != nil:
		l.goOffline(unreachable)
	case l.mode.reusesWorkspace() && past.serverForgot():
		// The server knows the session, so it is the right one to tell.
		err := past.recoverLaunches(ctx)
		if l.session = past.session; err != nil && !l.goOfflineAfter(ctx, err) {
			return err
		}
		l.console.Infof("the server had lost part of session %s, so its memory and conversation are sent again when the command ends", id)
	}
	return nil
}

func errSeveralSessions(prefix model.SessionID) error {
	return model.Invalid.Errorf("several sessions start with %q", prefix).WithHint("give more of the id")
}

// rootsOf returns where a session's workspaces were made, on any machine.
func rootsOf(session model.Session) (roots []string) {
	for _, snapshot := range session.Snapshots {
		if snapshot.Workspace != nil {
			roots = append(roots, snapshot.Workspace.Root)
		}
	}
	return roots
}

// applyDefaults takes from the session's earlier launches what the request leaves open, and refuses what it cannot have.
func (l *launch) applyDefaults(req Resume) (place workspace.Place, err error) {
	first := workspace.Launched{Command: l.session.Command, Mounts: req.DefaultMounts, Home: model.HomeUser}
	if l.mode.reusesWorkspace() && l.space.Launched != nil {
		first = *l.space.Launched
	} else if last := lastRun(l.session); last != nil {
		first.Home = last.Workspace.Home
	}
	l.Mounts, l.Home, l.first = cmp.Or(l.Mounts, first.Mounts), cmp.Or(l.Home, first.Home), first.Command
	if l.repeats = len(l.Command) == 0; l.repeats {
		l.Command = first.Command
		// The conversation may have been started from a shell, or by a later command.
		if call, ok := harness.Parse(l.Command); l.heldBy != "" && (!ok || call.Program != l.heldBy) {
			l.Command = []string{string(l.heldBy)}
		}
	}
	switch {
	case l.mode.reusesWorkspace() && (l.Root != "" || l.Worktree != "" || l.Clone):
		return place, model.Conflict.Errorf("session %s has its workspace at %s", l.space.Session, l.space.Root).
			WithHint("--root, --worktree and --clone are for a new one, as after mend session rm %s --keep-conversation", l.space.Session)
	case l.mode == keptSources && (l.Mounts != first.Mounts && l.Mounts != model.MountsAuto || l.Home != first.Home):
		return place, model.Conflict.Errorf("a kept workspace has the mounts and the home that it started with").WithHint("add --fresh to change them")
	case l.mode == keptSources:
		l.Mounts = first.Mounts
	}
	if l.mode.reusesWorkspace() {
		if _, err := worktree.Open(l.space.Worktree); err != nil {
			return place, model.NotFound.Errorf("the worktree %s is gone", l.space.Worktree).
				WithHint("put it back, or get a new workspace by resuming after mend session rm %s --keep-conversation", l.space.Session)
		}
	}
	l.Clone = l.Clone || req.DefaultClone
	return l.check(l.Request)
}

func (l *launch) returning() wire.Return {
	r := wire.Return{Program: filepath.Base(l.Command[0])}
	if l.mode.reusesWorkspace() {
		r.After = l.space.Last.Launch
	}
	return r
}

// announceResume says what the launch does not take over.
func (l *launch) announceResume() {
	if l.previous != nil && l.previous.EndedAt == nil {
		l.console.Warnf("no end was recorded for the previous %s, which may still be running", l.previous.Program)
	}
	switch last := lastRun(l.session); {
	case last == nil, l.mode.reusesWorkspace() && (last.ID == l.space.Last.Launch || l.space.Last.Launch == ""):
	case last.Workspace.Host == hostName() && last.Workspace.Worktree.Path == l.space.Worktree && !l.makesWorktree:
	case l.session.Removed:
		l.console.Infof("the session's last workspace, on %s, was removed: uncommitted and unpushed work does not come back", last.Workspace.Host)
	default:
		l.console.Infof("uncommitted and unpushed work does not travel: any that there is stays on %s, in %s", last.Workspace.Host, last.Workspace.Worktree.Path)
	}
}

// resumeConversation brings back the provider's state, and turns a harness's command into its own way to resume.
func (l *launch) resumeConversation(ctx context.Context) error {
	switch err := l.rec.RestoreConversations(ctx, l.state); model.KindOf(err) {
	case "":
	case model.Damaged, model.NotFound, model.Invalid, model.OverLimit: // the saved one is of no use to anybody
		l.console.Warnf("the saved conversation was not brought back: %v", err)
	default:
		// Going on would soon replace the saved conversation with one that lacks its past.
		return fmt.Errorf("cannot bring back the saved conversation: %w", err)
	}
	call, ok := harness.Parse(l.Command)
	if !ok && l.repeats {
		l.console.Infof("repeating the session's first command: %s", shell.Join(l.Command...))
	}
	if !ok || call.Chooses && !l.repeats {
		return nil
	}
	id := l.conversation
	if call.Program != l.heldBy {
		id = harness.ToResume(ctx, l.space.Home(), call.Program)
	}
	if id == "" {
		l.console.Infof("%s has no conversation to resume, so it starts a new one", call.Program)
	}
	if l.repeats {
		again, dropped := call.Again(l.console.Interactive())
		if l.Command = again.Words(id); len(dropped) > 0 {
			l.console.Infof("%s runs without %s this time; give a command after -- to choose its flags", call.Program, model.And(dropped))
		}
	} else if id != "" {
		l.Command = call.Continuing(l.Command, id)
	}
	return nil
}
