package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

const (
	// checkInterval is how often the server looks for schedules that are due.
	checkInterval = 20 * time.Second
	// maxTurns is how many scheduled refreshes run at once. It is below the server's limit on fetches, so that people get a
	// turn when many schedules are due, as after a restart.
	maxTurns = 2
)

// turn is the operation that a schedule runs. No door serves it.
var turn = wire.Declaration{Name: "schedule.turn", Who: wire.Refreshers, Purpose: "refresh on a schedule"}

// A Refresh fetches the source of that name again. It calls Fetched if it succeeds, and otherwise records why for people to see.
type Refresh func(context.Context, access.Actor, model.Name) error

// A Runner refreshes the sources whose time has come.
type Runner struct {
	DB        *db.Queries
	Log       *slog.Logger
	Now       func() time.Time
	Refreshes map[model.Kind]Refresh

	Gate *access.Gate
}

// Start calls RunDue again and again. stop ends that, and waits until it has ended.
func (r *Runner) Start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var worker sync.WaitGroup
	worker.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(checkInterval):
			}
			if err := r.RunDue(ctx); err != nil && ctx.Err() == nil {
				r.Log.WarnContext(ctx, "schedules were not run", "error", err.Error())
			}
		}
	})
	return func() {
		cancel()
		worker.Wait()
	}
}

// RunDue gives one turn to each schedule that is due, however many it missed, the longest overdue first. A schedule stays due
// until its turn has ended, so a turn that is cut off with its node is taken again.
func (r *Runner) RunDue(ctx context.Context) error {
	if due, err := r.DB.DueSchedules(ctx, r.Now()); err != nil || len(due) == 0 {
		return err
	}
	// What is due is read again under the lock, so that no two nodes take the same turn.
	ctx, release, err := r.Gate.Peers.Lock("schedules").Acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	due, err := r.DB.DueSchedules(ctx, r.Now())
	if err != nil {
		return err
	}
	var turns errgroup.Group
	turns.SetLimit(maxTurns)
	for _, row := range due {
		turns.Go(func() error {
			err := r.refresh(ctx, row)
			if err == nil || ctx.Err() != nil {
				return ctx.Err()
			}
			r.Log.WarnContext(ctx, "scheduled refresh failed", "source", row.Source.ID, "error", err.Error())
			return r.Gate.WriteAsServer(ctx, func(q *db.Queries) error { return r.backOff(ctx, q, row.Schedule) })
		})
	}
	return turns.Wait()
}

func (r *Runner) refresh(ctx context.Context, row db.DueSchedulesRow) (err error) {
	// Bad data from an upstream must not crash the server, which would then take the same turn at its next start.
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("the refresh panicked: %v", reason)
		}
	}()
	who, err := r.Gate.Identify(ctx, access.ScheduleCredential{Source: row.Source.ID, Account: row.Schedule.AccountID})
	if err == nil {
		who, err = r.Gate.Permit(ctx, who, turn)
	}
	if err != nil {
		return err
	}
	return r.Refreshes[row.Source.Kind](ctx, who, row.Source.Name)
}

// backOff puts off the next turn of a schedule whose turn failed, unless someone has set it or refreshed its source meanwhile.
func (r *Runner) backOff(ctx context.Context, q *db.Queries, failed db.Schedule) error {
	current, err := q.ScheduleOf(ctx, failed.SourceID)
	if err != nil || !current.Schedule.NextAt.Equal(failed.NextAt) {
		return db.UnlessMissing(err)
	}
	// A demotion stops its person's schedules, but misses one that is being set at that moment.
	person, err := q.AccountWithOrg(ctx, failed.AccountID)
	if db.IsMissing(err) || err == nil && person.Account.Role != model.Owner {
		return q.StopSchedulesOf(ctx, failed.AccountID)
	}
	failures := failed.Failures + 1
	return errors.Join(err, q.SetNextTurn(ctx, r.Now().Add(retryAfter(intervalOf(failed), failures)), failures, failed.SourceID))
}
