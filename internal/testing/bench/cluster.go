package main

import (
	"context"
	"fmt"
	"os/exec"
	"testing"

	"mend/internal/testing/clustertest"
)

const (
	machinePeer = "one machine"
	// maxOverMachine is the most that a warm node's time should be of one machine's.
	maxOverMachine = 1.5
)

// A rig is three nodes, on a PostgreSQL and a MinIO that write to an ordinary disk. The lab's one machine runs beside it.
type rig struct {
	*clustertest.Cluster
	lab      *lab
	t        testing.TB
	postgres *clustertest.Postgres
}

// cluster compares a node with one machine. Both have the same folders, and the same projects.
func (l *lab) cluster(c *corpus) {
	check(clustertest.Run(context.Background(), func(t testing.TB) {
		// This goroutine is not the one in which main waits for a failure.
		defer func() {
			l.nodes = nil
			if err := failureIn(recover()); err != nil {
				t.Errorf("%v", err)
			}
		}()
		r := rig{lab: l, t: t, postgres: clustertest.StartPostgres(t, clustertest.CountStatements)}
		storage := clustertest.Storage{DatabaseURL: r.postgres.NewDatabase(t), Bucket: clustertest.StartMinIO(t).NewBucket(t), Keys: t.TempDir()}
		r.Cluster = clustertest.StartOn(t, storage, l.binary, 3)
		l.restartMend()
		l.fill(c)
		l.collect()
		r.through(r.Nodes[0], func() { l.fill(c) })
		r.atHost(r.Nodes[0].AtHost("admin", "gc", "--yes"))

		r.countRequests(c)
		l.nodes = r.Nodes
		r.compare(c)
		r.load(c)
	}))
}

// fill makes the projects "one", which selects a corpus, "small", which selects the small files, and "five", which selects the
// corpus and four folders of small files.
func (l *lab) fill(c *corpus) {
	l.run(l.push(c)...)
	for _, project := range []string{"one", "small", "five"} {
		l.run(l.cli("project create " + project)...)
	}
	for i := range 4 {
		l.run(l.cli(fmt.Sprintf("folder push f%d --create %s", i, l.smallFiles().name))...)
		l.run(l.cli(fmt.Sprintf("project select five --folder f%d", i))...)
	}
	for _, selection := range []string{"one --folder corpus", "five --folder corpus", "small --folder f0"} {
		l.run(l.cli("project select " + selection)...)
	}
}

// through sends the lab's commands to a node while work runs.
func (r rig) through(node *clustertest.Node, work func()) {
	r.lab.login = r.LoginEnv(node.SSH)
	defer func() { r.lab.login = nil }()
	work()
}

func (r rig) atHost(cmd *exec.Cmd) {
	output, err := cmd.CombinedOutput()
	expect(err == nil, "%s: %v\n%s", cmd, err, output)
}

// compare times one machine and a warm node in turn.
func (r rig) compare(c *corpus) {
	l := r.lab
	inTurn := func(work string, prepare func(), command []string) {
		var node, machine series
		for turn := range 1 + 2*l.repeats() {
			if turn == 1 {
				node, machine = series{}, series{} // the first turn warmed the caches
			}
			prepare()
			l.time(&machine, command)
			r.through(r.Nodes[0], func() { l.time(&node, command) })
		}
		printTimes(fmt.Sprintf("%s on a warm node, the median of %d", work, len(node.wall)), node, machinePeer, machine, maxOverMachine)
	}
	inTurn("later launch", func() {}, l.launch(c, "bwrap", ""))
	inTurn("push of one changed file", func() { l.editOneFile(c) }, l.push(c))
}

// countRequests starts a node with no disk, and with a proxy before its bucket.
func (r rig) countRequests(c *corpus) {
	l, node := r.lab, r.Nodes[len(r.Nodes)-1]
	// Another node builds the archives, and fills the client's cache.
	r.through(r.Nodes[0], func() {
		l.run(l.cli("session plan five")...)
		l.run(l.launch(c, "bwrap", "")...)
	})
	proxy := clustertest.NewBucketProxy(r.t, r.Bucket)
	r.Bucket = proxy.Bucket
	check(node.Wipe())
	check(node.Start())
	requests := func(commands ...[]string) int {
		return len(proxy.During(func() {
			for _, words := range commands {
				r.through(node, func() { l.run(words...) })
			}
		}))
	}
	// A client with no cache makes the node read every file.
	l.discard(clientCache)
	small := requests(append(l.cli("session run small -- sh -c"), `test -f "$MEND_WORKSPACE/home/f0/$0"`, l.smallFiles().edited))
	large := requests(l.launch(c, "bwrap", ""))
	expect(small > 0, "the proxy saw no request of the cold node")
	printCells(append([]string{
		"requests to the bucket in a cold node's launch of the corpus", fmt.Sprint(large), "of 400 small files", fmt.Sprint(small),
	}, ratioCells(float64(large)/float64(small), 1)...)...)
	l.discard(clientCache)
	built := requests(l.launch(c, "bwrap", ""), l.launch(c, "bwrap", ""), l.cli("session plan one"))
	printAlone("requests to the bucket in its next two launches and a plan", fmt.Sprint(built), verdict("0", built == 0))
}
