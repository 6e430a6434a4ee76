package main

import (
	"fmt"
	"strings"
	"time"

	"mend/internal/model"
	"mend/internal/testing/clustertest"
)

const costColumns = "| For each | Launch | Launch with a conversation | Push of one file |\n|---|--:|--:|--:|"

// A cost is what the database and the nodes did for some number of like tasks.
type cost struct {
	clustertest.Work
	database, nodes time.Duration
	tasks           int
}

// costOf runs work, which returns how many tasks it did.
func (r rig) costOf(work func() int) cost {
	r.lab.waitForIdleServer()
	before, database, nodes := r.postgres.Work(r.t, r.DatabaseURL), r.postgres.CPUTime(r.t), r.lab.serverTime()
	tasks := work()
	r.lab.waitForIdleServer()
	database, nodes = r.postgres.CPUTime(r.t)-database, r.lab.serverTime()-nodes
	return cost{r.postgres.Work(r.t, r.DatabaseURL).Since(before), database, nodes, tasks}
}

// load has a crowd launch as fast as it can, on one machine and then on more and more nodes.
func (r rig) load(c *corpus) {
	l := r.lab
	length := time.Duration(l.rounds) * 1200 * time.Millisecond
	measure := func(people crowd, do task, addresses ...string) (spent cost, rate float64) {
		people.work(addresses, length/8, do) // opens the connections to the database, and fills the caches
		spent = r.costOf(func() (done int) {
			done, rate = people.work(addresses, length, do)
			return done
		})
		return spent, rate
	}
	people := l.newCrowd("bench", c)
	_, machine := measure(people, people.launch, l.mendAddress)
	_, machineConversing := measure(people, people.converse, l.mendAddress)
	l.stopMend()

	printRate := func(work string, rate, peer float64) {
		printCells(append([]string{work, fmt.Sprintf("%.0f", rate), machinePeer, fmt.Sprintf("%.0f", peer)}, ratioCells(rate/peer, noAim)...)...)
	}
	r.through(r.Nodes[0], func() { people = l.newCrowd("acme", c) })
	var addresses []string
	var launch cost
	for _, node := range r.Nodes {
		var rate float64
		addresses = append(addresses, node.SSH)
		launch, rate = measure(people, people.launch, addresses...)
		printRate(fmt.Sprintf("launches a second by %d accounts, on %s", crowdSize, model.Count(len(addresses), "node")), rate, machine)
	}
	conversation, rate := measure(people, people.converse, addresses...)
	printRate(fmt.Sprintf("the same, each with a conversation: a report of %d reads, and a draft handoff", readsReported), rate, machineConversing)

	push := r.costOf(func() int {
		for range 2 * l.repeats() {
			l.editOneFile(c)
			r.through(r.Nodes[0], func() { l.run(l.push(c)...) })
		}
		return 2 * l.repeats()
	})
	printCosts(launch, conversation, push)
}

func printCosts(costs ...cost) {
	fmt.Printf("\n%s\n", costColumns)
	row := func(name string, figure func(cost) string) {
		cells := []string{name}
		for _, c := range costs {
			cells = append(cells, figure(c))
		}
		printCells(cells...)
	}
	count := func(total int64, c cost) string {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(total)/float64(c.tasks)), ".0")
	}
	size := func(total int64, c cost) string { return model.Size(max(total, 0) / int64(c.tasks)).String() }
	row("statements", func(c cost) string { return fmt.Sprint(c.Statements / int64(c.tasks)) })
	row("transactions that write", func(c cost) string { return count(c.Commits, c) })
	row("those that take the cluster's write lock alone", func(c cost) string { return count(c.ExclusiveLocks, c) })
	row("PostgreSQL's CPU time", func(c cost) string { return milliseconds(c.database / time.Duration(c.tasks)) })
	row("its write-ahead log", func(c cost) string { return size(c.LogBytes, c) })
	row("growth of its tables and indexes", func(c cost) string { return size(c.RowBytes, c) })
	row("the nodes' CPU time", func(c cost) string { return milliseconds(c.nodes / time.Duration(c.tasks)) })
}
