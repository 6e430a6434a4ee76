package upkeep

import (
	"context"
	"errors"
	"sync"
	"time"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/peers"
	"mend/internal/server/purge"
	"mend/internal/wire"
)

const (
	// collectionCheck is how often the server asks whether a garbage collection is due. On one machine the first always is,
	// because the start may follow a crash.
	collectionCheck    = 10 * time.Minute
	collectionInterval = 24 * time.Hour
	// lateSweepInterval is how often one node of a cluster looks for uploads that a purge has missed.
	lateSweepInterval = 3 * time.Minute
	// maxWaitingMerges limits the merge queue. A repository that finds the queue full is queued again at its next commit.
	maxWaitingMerges = 1024
	// A repository is shrunk once it has had no commit for shrinkAfter, so that a launch that follows a push at once has the
	// processors to itself. One that keeps changing waits no longer than shrinkWithin.
	shrinkAfter  = 10 * time.Second
	shrinkWithin = 2 * time.Minute
)

// Queues hold the work that use cases leave for the background. Adding to one never waits.
type Queues struct {
	merges   chan *gitstore.Repo
	shrinks  *lulls[*gitstore.Repo]
	erasures chan struct{}
}

// NewQueues returns empty queues.
func NewQueues() Queues {
	return Queues{
		merges:   make(chan *gitstore.Repo, maxWaitingMerges),
		shrinks:  newLulls[*gitstore.Repo](shrinkAfter, shrinkWithin),
		erasures: make(chan struct{}, 1),
	}
}

// MergeSoon asks for the packfiles of a repository to be merged if it has many, and to be shrunk once its commits pause.
func (q Queues) MergeSoon(repo *gitstore.Repo) {
	offer(q.merges, repo)
	q.shrinks.touch(repo)
}

// EraseSoon asks for the repositories of removed people and projects to be deleted.
func (q Queues) EraseSoon() { offer(q.erasures, struct{}{}) }

func offer[T any](queue chan<- T, job T) {
	select {
	case queue <- job:
	default:
	}
}

// drain runs each job of a queue until ctx ends.
func drain[T any](ctx context.Context, queue <-chan T, run func(T)) {
	for {
		select {
		case job := <-queue:
			run(job)
		case <-ctx.Done():
			return
		}
	}
}

// CollectIfDue runs CollectDaily, unless a node is running it or has done so within collectionInterval.
func (s *Upkeep) CollectIfDue(ctx context.Context) (report wire.GCReport, _ error) {
	err := s.runIfDue(ctx, "collected", collectionInterval, func(ctx context.Context) (err error) {
		report, err = s.CollectDaily(ctx)
		return err
	})
	return report, err
}

// sweepLateIfDue deletes from the bucket what a node uploaded during a purge, and did not live to take back.
func (s *Upkeep) sweepLateIfDue(ctx context.Context) error {
	return s.runIfDue(ctx, "swept", lateSweepInterval, func(ctx context.Context) error {
		return errors.Join(s.Store.SweepLate(ctx), s.Sources.Planner.SweepShared(ctx))
	})
}

// runIfDue runs a job, unless a node is running it or has done so within interval. done names the job's lock and its lease.
func (s *Upkeep) runIfDue(ctx context.Context, done peers.Name, interval time.Duration, job func(context.Context) error) error {
	nodes := s.Gate.Peers
	ctx, release, err := nodes.Lock("until " + done).TryAcquire(ctx)
	if errors.Is(err, peers.ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	if marked, err := nodes.Marked(ctx, done); err != nil || marked[done] {
		return err
	}
	// A job that an outage cut short is still due.
	if err = job(ctx); model.KindOf(err) == model.Unavailable || ctx.Err() != nil {
		return err
	}
	return errors.Join(err, nodes.Lease(ctx, done, interval))
}

// Start begins the server's background work. stop ends that work, and waits until it has ended.
func (s *Upkeep) Start(ctx context.Context, queues Queues) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	workers.Go(func() {
		drain(ctx, queues.erasures, func(struct{}) {
			if ctx, release, err := purge.Dropping(s.Gate.Peers).Acquire(ctx); err == nil {
				defer release()
				s.Purges.EraseMarked(ctx)
			}
		})
	})
	workers.Go(func() {
		drain(ctx, queues.merges, func(repo *gitstore.Repo) {
			if _, err := repo.Merge(ctx); err != nil && ctx.Err() == nil {
				s.Log.WarnContext(ctx, "packs were not merged", "error", err.Error())
			}
		})
	})
	workers.Go(func() {
		queues.shrinks.drain(ctx, func(repo *gitstore.Repo) {
			if _, err := repo.Shrink(ctx); err != nil && ctx.Err() == nil {
				s.Log.WarnContext(ctx, "packs were not compressed", "error", err.Error())
			}
		})
	})
	workers.Go(func() {
		drain(ctx, time.Tick(collectionCheck), func(time.Time) {
			if report, err := s.CollectIfDue(ctx); ctx.Err() == nil && (err != nil || len(report.Problems) > 0) {
				s.Log.WarnContext(ctx, "upkeep met problems", "error", err, "problems", report.Problems)
			}
		})
	})
	if s.Gate.Peers.Shared() {
		workers.Go(func() { s.takeOver(ctx) })
		workers.Go(func() {
			drain(ctx, time.Tick(time.Minute), func(time.Time) {
				if err := s.sweepLateIfDue(ctx); err != nil && ctx.Err() == nil {
					s.Log.WarnContext(ctx, "the bucket was not searched for late uploads", "error", err.Error())
				}
			})
		})
	}
	return func() {
		cancel()
		workers.Wait()
	}
}
