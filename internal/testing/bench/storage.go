package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const storedObjects = "data/store/*/repos/*/objects"

// collect does now all the upkeep that the server would do later.
func (l *lab) collect() { l.run(l.cli("admin gc --yes")...) }

// upkeep shows the work and the disk that a first push leaves to the server, which is asked for nothing.
func (l *lab) upkeep(c *corpus) {
	const patience = 45 * time.Second
	l.stopMend()
	l.needGit(c)
	git := l.sizeOf(c.remote() + "/objects")
	l.restartMend()
	l.run(l.push(c)...)
	pushed, start, busy := l.sizeOf(storedObjects), time.Now(), l.serverTime()
	printSizes("disk after a first push", pushed, "git's repository", git, noAim)
	// A push that is already about as small as git's leaves nothing to wait for.
	for pushed > git*3/2 && l.sizeOf(storedObjects) >= pushed && time.Since(start) < patience {
		time.Sleep(100 * time.Millisecond)
	}
	l.waitForIdleServer()
	printSizes(fmt.Sprintf("disk %.0f s later, after the server's own upkeep", time.Since(start).Seconds()), l.sizeOf(storedObjects), "the same", git, noAim)
	printAlone("the server's CPU time for that upkeep", milliseconds(l.serverTime()-busy), "")
	l.collect()
	printSizes("disk after `mend admin gc`", l.sizeOf(storedObjects), "git's repository", git, noAim)
}

// history pushes 100 versions of a JSONL file, each with one line changed.
func (l *lab) history() {
	const fileSize, edits = 865_000, 100
	random := rand.New(rand.NewChaCha8([32]byte{}))
	record := func(id int) string {
		states := []string{"paid", "open", "refunded", "shipped"}
		return fmt.Sprintf(`{"id": %d, "customer": "%08x", "state": %q, "cents": %d, "placed": "2026-%02d-%02d"}`+"\n",
			id, random.Uint32(), states[random.IntN(len(states))], random.IntN(100_000), 1+random.IntN(12), 1+random.IntN(28))
	}
	var lines []string
	for size := 0; size < fileSize; size += len(lines[len(lines)-1]) {
		lines = append(lines, record(len(lines)))
	}
	c := &corpus{name: "history"}
	l.restartMend()
	l.run("git", "init", "-q", "--bare", c.local())
	for range 1 + edits {
		changed := random.IntN(len(lines))
		lines[changed] = record(changed)
		l.write("history/orders.jsonl", strings.Join(lines, ""))
		l.run(l.push(c)...)
		l.run(c.git("add --all")...)
		l.run(c.git("commit -q -m push")...)
	}
	pushed := l.sizeOf(storedObjects)
	var gc, repack series
	l.time(&gc, l.cli("admin gc --yes"))
	l.time(&repack, c.git("repack -qadf"))
	git := l.sizeOf(c.local() + "/objects")
	printSizes("disk just after 100 one-line edits of an 865 KB JSONL file", pushed, "`git repack -adf`", git, noAim)
	printSizes("disk after those edits and `mend admin gc`", l.sizeOf(storedObjects), "the same", git, 2)
	printTimes("that `mend admin gc`, one sample", gc, "the same", repack, noAim)
}
