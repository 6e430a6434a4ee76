package upkeep

import (
	"context"
	"sync"
	"time"

	"mend/gitstore"
	"mend/internal/server/purge"
)

const (
	// firstCollection is the delay before the first garbage collection. It is short, because the start may follow a crash.
	firstCollection    = 10 * time.Minute
	collectionInterval = 24 * time.Hour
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
		timer := time.NewTimer(firstCollection)
		drain(ctx, timer.C, func(time.Time) {
			if report, err := s.CollectDaily(ctx); ctx.Err() == nil && (err != nil || len(report.Problems) > 0) {
				s.Log.WarnContext(ctx, "upkeep met problems", "error", err, "problems", report.Problems)
			}
			timer.Reset(collectionInterval)
		})
	})
	return func() {
		cancel()
		workers.Wait()
	}
}
