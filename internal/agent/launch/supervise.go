package launch

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mend/internal/agent/background"
	"mend/internal/agent/recorder"
	"mend/internal/agent/supervisor"
	"mend/internal/client"
	"mend/internal/wire"
)

func (l *launch) supervise(ctx context.Context, command supervisor.Command, signals <-chan os.Signal) (int, error) {
	l.announce()
	l.announceOwnSetup(ctx)
	l.secrets.AddEnv(command.Env)
	// Each of these two waits for a git process.
	var tracing sync.WaitGroup
	tracing.Go(func() { command.Env = l.withGitTrace(ctx, command.Env) })
	draft := l.rec.BeginDraft(ctx)
	tracing.Wait()
	draft.NoteFiles = l.socket.Collect
	marked := l.markUnfinished(draft, &command)
	running, stop := context.WithCancel(ctx)
	var reached atomic.Bool
	reached.Store(!l.rec.Offline())
	go func() {
		if reached.Load() || l.outbox.AwaitServer(running, l.server, l.Plan.Snapshot) {
			reached.Store(true)
			supervisor.Attach(running, l.server, l.Plan.Snapshot)
		}
	}()
	added := l.repoSet(l.Note.Repos)
	services := &background.Set{Keeper: func() (*exec.Cmd, error) { return l.keeper(command.Env) }}
	reporter := draft.StartReporting(running, added.List)
	own := []wire.Route{wire.HandoffNotes.Handle(draft.TakeNotes), wire.TraceCommit.Handle(reporter.TraceCommit), wire.Propose.HandleStream(l.propose)}
	go l.socket.Serve(running, l.server, slices.Concat(added.Routes(), services.Routes(), own)...)
	status, err := command.Run(signals)
	stop()
	reporter.Stop()
	services.Close(l.tellOfService)
	added.Close()
	if err != nil {
		status = Status(err)
	}
	if reached.Load() {
		l.rec.GoOnline()
	}
	end := ending{rec: l.rec, draft: draft, at: time.Now(), status: &status, memory: l.memory, ownSetup: &l.ownSetup, arrived: l.Note.Arrived}
	end.record(ctx)
	marked.finish(l.console)
	l.announceChangedFolders()
	l.announceEnd(ctx)
	return status, err
}

// abandon undoes a launch whose command never started, so a workspace that it made holds no one's work.
func (l *launch) abandon(ctx context.Context, status int) {
	if l.space != nil && !l.mode.reusesWorkspace() {
		if err := l.space.Remove(); err != nil {
			l.console.Warn(err)
		}
	}
	if l.opened && l.rec.End(ctx, status) == nil && !l.mode.resumes() {
		ctx, cancel := context.WithTimeout(ctx, recorder.Timeout)
		defer cancel()
		_, _ = client.Call(ctx, l.server, wire.RemoveSession, wire.Removal{Session: l.Plan.Session}) // at worst it stays listed
	}
}
