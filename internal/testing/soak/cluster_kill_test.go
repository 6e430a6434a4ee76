package soak

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mend/internal/model"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

const (
	crowdPushers = 32
	crowdFolders = 8
	// killsPerOutage is how many kills pass between restarts of PostgreSQL, and between stalls of the bucket.
	killsPerOutage = 20
)

// A tally counts what a crowd has been told.
type tally struct{ acknowledged, failed, launches, purges atomic.Int64 }

func TestClusterKeepsWhatItAcknowledgedThroughKillsAndOutages(t *testing.T) {
	rounds, told := cmp.Or(*kills, scale(4, 200)), new(tally)
	for done := 0; done < rounds && !t.Failed(); done += killsPerServer {
		t.Run(fmt.Sprintf("from kill %d", done+1), func(t *testing.T) { killNodes(t, done, min(killsPerServer, rounds-done), told) })
	}
	t.Logf("seed %d: %d kills; %d pushes acknowledged and %d failed, beside %d launches and %d purges",
		*seed, rounds, told.acknowledged.Load(), told.failed.Load(), told.launches.Load(), told.purges.Load())
}

// A crowd works through the balancer, and puts up with outages but with no other error.
type crowd struct {
	cluster
	told    *tally
	leaving atomic.Bool
	workers sync.WaitGroup
}

// repeat runs work until the crowd leaves.
func (c *crowd) repeat(what string, done *atomic.Int64, work func(user) error) {
	u := c.at(c.SSH)
	c.workers.Go(func() {
		for turn := 1; !c.leaving.Load(); turn++ {
			switch err := work(u); {
			case err == nil:
				done.Add(1)
			case isOutage(err) || isRefusal(err):
				time.Sleep(50 * time.Millisecond)
			default:
				c.t.Errorf("%s: %s error: %v", what, model.KindOf(err), err)
				return
			}
			if turn%4 == 0 {
				_ = u.Close() // only a new connection can go to a node that has come back
			}
		}
	})
}

func (c *crowd) leave() {
	c.leaving.Store(true)
	c.workers.Wait()
}

// await waits until a count has reached goal.
func (c *crowd) await(count *atomic.Int64, goal int64) {
	c.t.Helper()
	if !Eventually(func() bool { return count.Load() >= goal || c.t.Failed() }) {
		c.t.Error("the cluster has stopped making progress")
	}
}

// flakyBucket spoils one request in thirty, and stalls one whenever stall is set.
func flakyBucket(r *rand.Rand, stall *atomic.Bool) func(clustertest.Request) clustertest.Fault {
	faults := []clustertest.Fault{clustertest.Refuse, clustertest.CutBody, clustertest.LoseAnswer}
	return func(clustertest.Request) clustertest.Fault {
		if stall.Swap(false) {
			return []clustertest.Fault{clustertest.Stall, clustertest.StallBody}[r.IntN(2)]
		}
		if choice := r.IntN(30 * len(faults)); choice < len(faults) {
			return faults[choice]
		}
		return clustertest.NoFault
	}
}

// A leaker pushes a secret, launches it, replaces it and purges it, again and again.
type leaker struct {
	// stream picks the secret, and step is the next thing to do with it. A step that fails is repeated.
	stream, step int
	purged       []secret
}

func (l *leaker) leakAndPurge(u user) error {
	leaked := newSecret(l.stream)
	steps := []func() error{
		func() error { return Err(u.fill("leaky", Files{"token": string(leaked)})) },
		func() error { return Err(u.launchFiles("leaky")) },
		func() error { return Err(u.fill("leaky", Files{"token": "revoked"})) },
		func() error { return Err(call(u, wire.Purge, Folder("leaky"))) },
	}
	for ; l.step < len(steps); l.step++ {
		if err := steps[l.step](); err != nil {
			return err
		}
	}
	l.stream, l.step, l.purged = l.stream+1, 0, append(l.purged, leaked)
	time.Sleep(250 * time.Millisecond) // leave most of the processor to the pushers
	return nil
}

// killNodes kills a node of a new cluster and wipes its disk, rounds times. from varies the random choices.
func killNodes(t *testing.T, from, rounds int, told *tally) {
	c := &crowd{cluster: startClusterWithOwnDatabase(t, 3), told: told}
	defer c.leave()
	owner, choices := c.at(c.SSH), random(from)
	failedBefore, purgesBefore := told.failed.Load(), told.purges.Load()
	var journals []*journal
	for i := range crowdFolders {
		journals = append(journals, newJournal(t, owner, model.Name(fmt.Sprint("docs", i))))
	}
	newJournal(t, owner, "leaky")

	var stall atomic.Bool
	c.Proxy.FailWith(flakyBucket(random(from+1), &stall))
	for writer := range crowdPushers {
		c.repeat("push", &told.acknowledged, func(u user) error {
			err := journals[writer%crowdFolders].push(u, writer)
			if err != nil {
				told.failed.Add(1)
			}
			return err
		})
	}
	c.repeat("launch", &told.launches, func(u user) error {
		files, err := u.launchFiles(journals[told.launches.Load()%crowdFolders].folder)
		return cmp.Or(err, whole(files))
	})
	leaks := &leaker{stream: from << 16}
	c.repeat("purge", &told.purges, leaks.leakAndPurge)

	for round := 0; round < rounds && !t.Failed(); round++ {
		c.await(&told.acknowledged, told.acknowledged.Load()+crowdPushers)
		time.Sleep(time.Duration(choices.Int64N(int64(400 * time.Millisecond))))
		order := choices.Perm(len(c.Nodes))
		wiped, other := c.Nodes[order[0]], c.Nodes[order[1]]
		Check(t, wiped.Wipe())
		if round%3 == 2 { // a second node dies with it, and keeps whatever that leaves on its disk
			Check(t, errors.Join(other.Kill(), other.Start()))
		}
		Check(t, wiped.Start())
		switch round % (2 * killsPerOutage) {
		case 0, killsPerOutage:
			stall.Store(true)
		case 1:
			c.Postgres.Crash()
			c.Postgres.Start(t)
		case killsPerOutage + 1:
			c.Postgres.Restart(t)
		}
	}
	c.await(&told.acknowledged, told.acknowledged.Load()+crowdPushers)
	c.await(&told.purges, purgesBefore+1)
	c.leave()
	c.Proxy.Heal()
	if told.failed.Load() == failedBefore {
		t.Error("no fault has cut a push")
	}

	for i, j := range journals {
		j.verify(t, c.on(i%len(c.Nodes)))
	}
	// An upload that a killed node left behind stays until the next gc.
	c.administer(c.Nodes[0], "gc")
	c.awaitErased(leaks.purged...)
	c.check()
}
