package launch

import (
	"context"
	"os"
	"time"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/supervisor"
	"mend/internal/wire"
)

// endTimeout is how long a lost server can keep the user from their prompt.
const endTimeout = 3 * time.Second

func (l *launch) supervise(ctx context.Context, command supervisor.Command, signals <-chan os.Signal) (int, error) {
	l.announce()
	l.secrets.AddEnv(command.Env)
	witness := l.witness(ctx)
	running, stop := context.WithCancel(ctx)
	go supervisor.Attach(running, l.server, l.plan.Snapshot)
	go l.socket.Serve(running, l.server, wire.HandoffNotes.Handle(witness.takeNotes))
	status, err := command.Run(signals)
	stop()
	if err != nil {
		status = Status(err)
	}
	unheard := l.end(ctx, status)
	if l.offline = unheard != nil; l.offline {
		l.console.Warnf("the server has not heard that session %s ended: %v", l.plan.Session, unheard)
		l.console.Hintf("the next mend session command will tell it")
	}
	for _, record := range l.memoryRecords(ctx) {
		l.send(ctx, record, "the agent's memory")
	}
	witness.handOff(ctx)
	return status, err
}

// send reports a record of what the command left, and whether it was sent or kept. It does not wait again for a
// server that has failed to answer.
func (l *launch) send(ctx context.Context, record supervisor.Record, what string) (safe bool) {
	if l.offline {
		if err := l.outbox.Keep(record); err != nil {
			l.console.Warnf("%s was lost: %v", what, err)
			return false
		}
		l.console.Infof("%s is kept here until the server can be reached", what)
	} else if err := l.report(ctx, record); err != nil {
		l.offline = model.KindOf(err) == model.Unavailable
		l.console.Warnf("the server does not have %s yet: %v", what, err)
	}
	return true
}

func (l *launch) end(ctx context.Context, status int) error {
	return l.report(ctx, supervisor.NewRecord(l.plan.Snapshot, wire.EndLaunch, wire.End{Snapshot: l.plan.Snapshot, ExitCode: status, At: time.Now()}))
}

func (l *launch) report(ctx context.Context, record supervisor.Record) error {
	ctx, cancel := context.WithTimeoutCause(ctx, endTimeout, model.Unavailable.Errorf("it does not answer"))
	defer cancel()
	return l.outbox.Report(ctx, l.server, record)
}

// abandon undoes a launch whose command never started, so nothing in it is anyone's work.
func (l *launch) abandon(ctx context.Context, status int) {
	if l.space != nil {
		if err := l.space.Remove(); err != nil {
			l.console.Warn(err)
		}
	}
	if l.end(ctx, status) == nil {
		ctx, cancel := context.WithTimeout(ctx, endTimeout)
		defer cancel()
		_, _ = client.Call(ctx, l.server, wire.RemoveSession, wire.SessionRef{Session: l.plan.Session}) // at worst it stays listed
	}
}
