package peers_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/server/peers"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

func migrated(t testing.TB, address string) *db.DB {
	database := Must(db.OpenPostgres(t.Context(), address))(t)
	t.Cleanup(func() { _ = database.Close() })
	return database
}

func newDatabase(t testing.TB) string {
	address := clustertest.NewDatabase(t)
	migrated(t, address)
	return address
}

func join(t testing.TB, address string) *peers.Peers {
	node := Must(peers.Join(t.Context(), address, slog.New(slog.DiscardHandler)))(t)
	t.Cleanup(node.Close)
	return node
}

// onBoth runs a test with one machine as both a and b, and then with two nodes.
func onBoth(t *testing.T, test func(t *testing.T, a, b *peers.Peers)) {
	t.Run("one machine", func(t *testing.T) {
		t.Parallel()
		alone := peers.Alone()
		test(t, alone, alone)
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		address := newDatabase(t)
		test(t, join(t, address), join(t, address))
	})
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	if !Eventually(done) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func acquire(t *testing.T, node *peers.Peers, name peers.Name) (context.Context, func()) {
	t.Helper()
	held, release, err := node.Lock(name).Acquire(t.Context())
	Check(t, err)
	t.Cleanup(release)
	return held, release
}

func isMarked(t *testing.T, node *peers.Peers, name peers.Name) bool {
	t.Helper()
	return Must(node.Marked(t.Context(), "something else", name))(t)[name]
}

func listen(t *testing.T, node *peers.Peers, topic peers.Topic) <-chan string {
	heard := make(chan string, 100)
	t.Cleanup(node.Listen(topic, func(subject string) { heard <- subject }))
	return heard
}

func next(t *testing.T, heard <-chan string) string {
	t.Helper()
	await(t, "something is announced", func() bool { return len(heard) > 0 })
	return <-heard
}

// A link carries a node's connections to the test's database. Paused, it is to both sides what a stopped process is.
type link struct {
	address string
	paused  sync.RWMutex
}

func newLink(t *testing.T, address string) *link {
	parsed := Must(url.Parse(address))(t)
	listener, server := Must(net.Listen("tcp", "127.0.0.1:0"))(t), parsed.Host
	t.Cleanup(func() { _ = listener.Close() })
	parsed.Host = listener.Addr().String()
	l := &link{address: parsed.String()}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", server); err == nil {
				go l.carry(near, far)
				go l.carry(far, near)
			}
		}
	}()
	return l
}

func (l *link) carry(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	for buffer := make([]byte, 4096); ; {
		n, readErr := from.Read(buffer)
		l.paused.RLock()
		_, err := to.Write(buffer[:n])
		l.paused.RUnlock()
		if readErr != nil || err != nil {
			return
		}
	}
}

func TestALockHasOneHolder(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, a, b *peers.Peers) {
		var inside atomic.Int32
		var workers sync.WaitGroup
		for _, node := range []*peers.Peers{a, b, a, b} {
			workers.Go(func() {
				for range 5 {
					_, release, err := node.Lock("work").Acquire(t.Context())
					if err != nil {
						t.Error(err)
						return
					}
					if inside.Add(1) > 1 {
						t.Error("two hold the lock")
					}
					time.Sleep(5 * time.Millisecond)
					inside.Add(-1)
					release()
				}
			})
		}
		workers.Wait()
	})
}

func TestALockIsKeptUntilItIsReleased(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, a, b *peers.Peers) {
		ctx, leave := context.WithCancel(t.Context())
		held, release, err := a.Lock("work").Acquire(ctx)
		Check(t, err)
		detached := peers.WithoutCancel(held)
		leave()
		Equal(t, held.Err(), context.Canceled)
		acquire(t, b, "other work")

		_, _, err = b.Lock("work").TryAcquire(t.Context())
		Equal(t, err, peers.ErrBusy)
		// This is longer than PostgreSQL keeps a silent connection.
		wait := 6 * time.Second
		if !a.Shared() {
			wait = time.Millisecond
		}
		brief, cancel := context.WithTimeout(t.Context(), wait)
		defer cancel()
		_, _, err = b.Lock("work").Acquire(brief)
		Equal(t, err, context.DeadlineExceeded)
		Check(t, detached.Err())

		release()
		_, release = acquire(t, b, "work")
		release()
		_, release, err = a.Lock("work").TryAcquire(t.Context())
		Check(t, err)
		release()
	})
}

func TestHoldersOfManyLocksCanEachTakeAnother(t *testing.T) {
	t.Parallel()
	node := join(t, newDatabase(t))
	first, _ := acquire(t, node, "first")
	for i := range 12 {
		acquire(t, node, peers.Name(strings.Repeat("x", i)))
	}
	Check(t, first.Err())
}

func BenchmarkLock(b *testing.B) {
	lock := join(b, newDatabase(b)).Lock("work")
	for b.Loop() {
		_, release, err := lock.Acquire(b.Context())
		Check(b, err)
		release()
	}
}

func BenchmarkMark(b *testing.B) {
	node := join(b, newDatabase(b))
	for b.Loop() {
		node.Mark("work")()
	}
}

func TestEveryListenerOfATopicHearsOnce(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, a, b *peers.Peers) {
		here, there, other := listen(t, a, "news"), listen(t, b, "news"), listen(t, b, "other")
		b.Listen("news", func(string) { t.Error("a listener heard after it stopped") })()
		Check(t, a.Announce(t.Context(), "news", "first of two"))
		Equal(t, next(t, there), "first of two")
		Check(t, b.Announce(t.Context(), "news", "second"))
		Equal(t, next(t, there), "second")
		Equal(t, next(t, here)+", "+next(t, here), "first of two, second")
		Equal(t, len(here)+len(there)+len(other), 0)
	})
}

func TestAnAnnouncementGoesWithItsTransaction(t *testing.T) {
	t.Parallel()
	address := clustertest.NewDatabase(t)
	database, ctx := migrated(t, address), t.Context()
	a, heard := join(t, address), listen(t, join(t, address), "news")
	Refused(t, database.Write(ctx, func(q *db.Queries) error {
		return errors.Join(a.AnnounceOnCommit(ctx, q, "news", "undone"), model.Conflict.Errorf("refused"))
	}), model.Conflict, "refused")
	Check(t, database.Write(ctx, func(q *db.Queries) error { return a.AnnounceOnCommit(ctx, q, "news", "done") }))
	Equal(t, next(t, heard), "done")
}

func TestAMarkStandsUntilItsLastHolderIsDone(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, a, b *peers.Peers) {
		first, second := a.Mark("work"), a.Mark("work")
		first()
		first()
		Equal(t, isMarked(t, b, "work"), true)
		third := b.Mark("work")
		second()
		Equal(t, isMarked(t, a, "work"), true)
		third()
		Equal(t, isMarked(t, a, "work") || isMarked(t, b, "work"), false)
	})
}

func TestALeaseEndsInTime(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, a, b *peers.Peers) {
		Check(t, a.Lease(t.Context(), "work", time.Hour))
		Equal(t, isMarked(t, b, "work"), true)
		Check(t, b.Lease(t.Context(), "work", 20*time.Millisecond))
		await(t, "the lease ends", func() bool { return !isMarked(t, a, "work") })
	})
}

func TestANodeTakesItsMarksWithItAndLeavesItsLeases(t *testing.T) {
	t.Parallel()
	address := newDatabase(t)
	a, b := join(t, address), join(t, address)
	a.Mark("marked")
	Check(t, a.Lease(t.Context(), "leased", time.Hour))
	a.Close()
	Equal(t, isMarked(t, b, "marked"), false)
	Equal(t, isMarked(t, b, "leased"), true)
}

func TestAPausedNodeLosesWhatItHeldAndLearnsOfIt(t *testing.T) {
	t.Parallel()
	address := newDatabase(t)
	link := newLink(t, address)
	a, b := join(t, link.address), join(t, address)
	heard := listen(t, a, "news")
	held, _ := acquire(t, a, "work")
	detached := peers.WithoutCancel(held)
	a.Mark("goes on")
	unmark := a.Mark("ends meanwhile")

	link.paused.Lock()
	resume := sync.OnceFunc(link.paused.Unlock)
	defer resume()
	go unmark()
	acquire(t, b, "work")
	await(t, "the holder learns of the loss", func() bool { return held.Err() != nil && detached.Err() != nil })
	Equal(t, context.Cause(held), peers.ErrLost)
	Equal(t, peers.Explain(detached, detached.Err()), peers.ErrLost)
	await(t, "its marks fall", func() bool { return !isMarked(t, b, "goes on") })

	resume()
	Equal(t, next(t, heard), peers.Anything)
	await(t, "its marks are true again", func() bool { return isMarked(t, b, "goes on") && !isMarked(t, b, "ends meanwhile") })
}

func TestNodesFindEachOtherAfterTheDatabaseCrashes(t *testing.T) {
	t.Parallel()
	server, ctx := clustertest.StartPostgres(t), t.Context()
	address := server.NewDatabase(t)
	migrated(t, address)
	a, b := join(t, address), join(t, address)
	heard := listen(t, b, "news")
	held, release := acquire(t, a, "work")
	a.Mark("before")
	_, leaveIdle := acquire(t, b, "other work")
	leaveIdle()

	server.Crash()
	await(t, "the holder learns of the loss", func() bool { return held.Err() != nil })
	release()
	a.Mark("during")
	_, _, lockErr := a.Lock("work").Acquire(ctx)
	_, markErr := b.Marked(ctx, "before")
	_, joinErr := peers.Join(ctx, address, slog.New(slog.DiscardHandler))
	for _, err := range []error{lockErr, markErr, joinErr, a.Announce(ctx, "news", "unheard")} {
		Refused(t, err, model.Unavailable, "cannot reach its database")
		Equal(t, strings.Contains(err.Error(), clustertest.DatabasePassword), false)
	}

	server.Start(t)
	Equal(t, next(t, heard), peers.Anything)
	Check(t, a.Announce(ctx, "news", "heard"))
	Equal(t, next(t, heard), "heard")
	await(t, "the marks are back", func() bool { return isMarked(t, b, "before") && isMarked(t, b, "during") })
	acquire(t, b, "work")
}
