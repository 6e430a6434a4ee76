package launch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mend/internal/agent/colocated"
	"mend/internal/agent/deliver"
	"mend/internal/agent/recorder"
	"mend/internal/agent/supervisor"
	"mend/internal/client"
	"mend/internal/content/note"
	"mend/internal/model"
	"mend/internal/wire"
)

// reachTimeout is how long a server that does not answer can hold up a resume.
const reachTimeout = 4 * time.Second

func (l *Launcher) whoami(ctx context.Context) (model.Name, error) {
	me, err := client.Call(ctx, l.server, wire.Whoami, wire.None{})
	return me.Name, err
}

// whoamiSoon gives up on a silent server.
func (l *Launcher) whoamiSoon(ctx context.Context) (model.Name, error) {
	ask := func() (model.Name, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, reachTimeout, recorder.ErrSilent)
		defer cancel()
		me, err := l.whoami(ctx)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return me, err
	}
	began := time.Now()
	me, err := ask()
	if err != nil && time.Since(began) > reachTimeout+reachTimeout/20 {
		// It took longer than the timeout allows, so the person was typing a passphrase. The next try needs none.
		return ask()
	}
	return me, err
}

// reopenKept mounts the workspace's sources again, and opens the launch, or leaves that for when the server is back.
func (l *launch) reopenKept(ctx context.Context) error {
	req := wire.Resumption{Snapshot: l.Plan.Snapshot, Resumes: l.resumes, Return: l.returning()}
	for _, source := range l.Plan.Sources {
		// Live sources are mounted below, once it is known whether the server can say where they are.
		if source.Live || l.Find(source) < 0 {
			continue
		}
		err := l.deliverer().Remount(source)
		if errors.Is(err, deliver.ErrMissing) && !l.rec.Offline() {
			err = l.deliverer().Redeliver(ctx, l.Plan.Project, source)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			req.Lost = append(req.Lost, l.Drop(source, err))
		}
	}
	if !l.rec.Offline() {
		resumed, err := client.Call(ctx, l.server, wire.ResumeLaunch, req)
		if err == nil {
			l.previous, l.state, l.opened = resumed.Previous, resumed.State, true
			l.Note.Outdated = note.Outdated{Sources: recorder.Outdated(ctx, l.server, l.resumes), Command: "mend session resume " + string(l.Plan.Session) + " --fresh"}
			return colocated.Mounter{Place: l.place()}.Remount(&l.Result, resumed.Plan)
		} else if !l.goOfflineAfter(ctx, err) {
			return err
		}
	}
	req.Lost = append(req.Lost, colocated.Mounter{Place: l.place()}.RemountOffline(&l.Result)...)
	req.At, l.previous, l.opened = time.Now(), new(l.space.Last), true
	record := supervisor.NewRecord(l.Plan.Snapshot, wire.ResumeLaunch, req)
	record.Follows = l.resumes
	return l.rec.Keep(record)
}

// goOffline lets a kept workspace resume without the server.
func (l *launch) goOffline(why error) {
	l.rec.GoOffline(why)
	l.console.Warn(fmt.Errorf("resuming without the server, which will be told later: %w", why))
}

// goOfflineAfter calls goOffline, and reports true, if err is a failure of the server's own, such as a full disk.
func (l *launch) goOfflineAfter(ctx context.Context, err error) bool {
	if kind := model.KindOf(err); l.mode != keptSources || ctx.Err() != nil || kind != model.Unavailable && kind != model.Internal {
		return false
	}
	l.goOffline(err)
	return true
}
