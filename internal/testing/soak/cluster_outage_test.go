package soak

import (
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"mend/internal/model"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

func TestClusterSaysThatItsDatabaseIsDownAndGoesOnWhenItIsBack(t *testing.T) {
	t.Parallel()
	c := startClusterWithOwnDatabase(t, 2)
	j := newJournal(t, c.on(0), "docs")
	for _, end := range []func(){func() { c.Postgres.Stop(t) }, c.Postgres.Crash} {
		pusher, launcher := c.on(0), c.on(1)
		onceServed(t, func() error { return j.push(pusher, 1) })
		onceServed(t, func() error { return Err(launcher.launchFiles("docs")) })

		end()
		Refused(t, j.push(pusher.impatient(t), 1), model.Unavailable, "database")
		Refused(t, Err(launcher.impatient(t).launchFiles("docs")), model.Unavailable, "database")
		Equal(t, c.Nodes[0].Ready(), false)
		out, err := c.Nodes[0].Command("folder", "list").CombinedOutput()
		if err == nil || !strings.Contains(string(out), "cannot check your key: the server's database") || strings.Contains(string(out), clustertest.DatabasePassword) {
			t.Errorf("a command that connects during the outage ends with %v, and says: %s", err, out)
		}
		c.Postgres.Start(t)
	}
	j.verify(t, c.on(0))
	j.verify(t, c.at(c.SSH))
	c.check()
}

func TestClusterSaysThatItsBucketIsDownAndChangesNothing(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 2)
	warm := c.on(0)
	j := newJournal(t, warm, "docs")
	Check(t, j.push(warm, 1))
	want := Must(warm.launchFiles("docs"))(t)
	for _, outage := range []struct {
		fault clustertest.Fault
		says  string
	}{
		{clustertest.Refuse, "bucket is unavailable: it answered 503"},
		{clustertest.LoseAnswer, "bucket is unavailable"},
		{clustertest.Stall, "bucket is unavailable: it did not answer"},
	} {
		c.Proxy.FailAll(outage.fault)
		var requests sync.WaitGroup
		// Those who wait for the folder's lock must not each sit through a timeout of their own.
		for writer := range 8 {
			u := c.on(0).impatient(t)
			requests.Go(func() { Refused(t, j.push(u, writer), model.Unavailable, outage.says) })
		}
		// The second node has nothing in its cache. It must fail the launch, and not leave the folder out.
		Refused(t, Err(c.on(1).impatient(t).launchFiles("docs")), model.Unavailable, outage.says)
		requests.Wait()
		Equal(t, maps.Equal(Must(warm.impatient(t).launchFiles("docs"))(t), want), true)
	}
	c.Proxy.Heal()
	j.verify(t, c.on(1))
	c.check()
}

func TestClusterHidesABucketThatFailsOnce(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 2)
	writer, reader := c.on(0), c.on(1)
	j := newJournal(t, writer, "docs")
	// failOnce gives the first request of a method a fault, and makes sure that work both makes one and succeeds.
	failOnce := func(method string, fault clustertest.Fault, work func() error) {
		t.Helper()
		c.Proxy.FailNext(1, method, fault)
		tries := 0
		for _, request := range c.Proxy.During(func() { Check(t, work()) }) {
			if request.Method == method {
				tries++
			}
		}
		Equal(t, tries > 1, true)
	}
	for _, fault := range []clustertest.Fault{clustertest.Refuse, clustertest.LoseAnswer} {
		failOnce(http.MethodPut, fault, func() error { return j.push(writer, 1) })
	}
	for _, fault := range []clustertest.Fault{clustertest.Refuse, clustertest.LoseAnswer, clustertest.CutBody} {
		Check(t, j.push(writer, 2))
		failOnce(http.MethodGet, fault, func() error { return Err(call(reader, wire.ListFiles, wire.SourcePath{SourceRef: Folder("docs")})) })
	}
	j.verify(t, reader)
	c.check()
}
