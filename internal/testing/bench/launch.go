package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"mend/internal/model"
)

const (
	clonePeer   = "`git clone --depth 1`"
	clientCache = "home/.cache"
)

// newProject starts a server whose project "one" selects the folder "corpus", which is still almost empty.
func (l *lab) newProject() {
	l.restartMend()
	l.write("placeholder/README", "The corpus replaces this file.\n")
	l.run(l.cli("folder push corpus --create placeholder")...)
	l.run(l.cli("project create one")...)
	l.run(l.cli("project select one --folder corpus")...)
}

// serve starts a server whose project "one" selects a corpus, with no upkeep left to do.
func (l *lab) serve(c *corpus) {
	l.newProject()
	l.run(l.push(c)...)
	l.collect()
}

// launch returns a launch whose command fails unless the corpus arrived with line in its edited file. A launch that leaves
// a source out would otherwise succeed.
func (l *lab) launch(c *corpus, mounts, line string) []string {
	return append(l.cli("session run one --mounts "+mounts+" -- sh -c"), `exec grep -qF "$0" "$MEND_WORKSPACE/home/corpus/$1"`, line, c.edited)
}

// timeColdLaunch times a launch with no archive on the server, and nothing in the client's cache.
func (l *lab) timeColdLaunch(into *series, c *corpus) {
	l.discard("data/archives", clientCache)
	l.time(into, l.launch(c, "bwrap", ""))
}

// timeFirstLaunches times a first push, and a first launch with no pause after it. Upkeep has had no time by then, and
// whatever work the push put off counts against the launch.
func (l *lab) timeFirstLaunches(c *corpus) (push, launch series) {
	for range l.rounds {
		l.newProject()
		l.time(&push, l.push(c))
		l.sampleAtOnce(&launch, func() { l.run(l.launch(c, "bwrap", "")...) })
		l.stopMend()
		l.cloneOnce(c)
	}
	return push, launch
}

func (l *lab) firstLaunch(c *corpus) {
	push, atOnce := l.timeFirstLaunches(c)
	var settled series
	l.serve(c)
	for range l.rounds {
		l.timeColdLaunch(&settled, c)
	}
	printTimes("first launch, after upkeep", settled, clonePeer, c.clone, 0.6)
	printTimes("first launch, at once after the first push", atOnce, "the same", c.clone, 0.6)
	printTimes("that push and that launch together", push.plus(atOnce), "the same", c.clone, noAim)
}

func (l *lab) timeLaterLaunches(c *corpus) (later series) {
	l.run(l.launch(c, "bwrap", "")...)
	for range l.repeats() {
		l.time(&later, l.launch(c, "bwrap", ""))
	}
	return later
}

// timeChangedLaunches times launches that each follow a push of one changed file, and returns the most bytes that one received.
func (l *lab) timeChangedLaunches(c *corpus) (changed series, most model.Size) {
	route := l.routeMend(link{})
	defer l.closeRoute()
	l.run(l.launch(c, "bwrap", "")...)
	for range l.repeats() {
		line := l.editOneFile(c)
		l.run(l.push(c)...)
		_, received := route.traffic(func() { l.time(&changed, l.launch(c, "bwrap", line)) })
		most = max(most, received)
	}
	return changed, most
}

func (l *lab) laterLaunches(c *corpus) {
	l.stopMend()
	clone := l.clones(c)
	l.serve(c)
	printTimes("later launch", l.timeLaterLaunches(c), clonePeer, clone, 0.04)
	changed, received := l.timeChangedLaunches(c)
	printTimes("launch after one file changed", changed, "the same", clone, 0.15)
	printOneChangeBytes("bytes that it receives", received)
	printSizes(fmt.Sprintf("the client's cache after %d such launches", l.repeats()), l.sizeOf(clientCache), "the corpus", c.bytes, noAim)
	var copied series
	l.time(&copied, l.launch(c, "none", ""))
	printTimes("later launch without mounts, one sample", copied, clonePeer, clone, noAim)
}

func (l *lab) tenLaunches(c *corpus) {
	// Each launch also has its own handshake, plan and records.
	const aboutOne = 1.05
	l.serve(c)
	route := l.routeMend(link{})
	together := func(launches int) (took series, received, cached model.Size) {
		l.discard("data/archives", clientCache)
		_, received = route.traffic(func() {
			l.sample(&took, func() {
				var running []func() []byte
				for range launches {
					running = append(running, l.start(l.launch(c, "bwrap", "")...))
				}
				for _, wait := range running {
					wait()
				}
			})
		})
		return took, received, l.sizeOf(clientCache)
	}
	one, oneReceived, oneCached := together(1)
	ten, tenReceived, tenCached := together(10)
	printTimes("ten first launches at once, one sample", ten, "one launch", one, noAim)
	printSizes("bytes that they receive", tenReceived, "the same", oneReceived, aboutOne)
	printSizes("bytes that they cache", tenCached, "the same", oneCached, aboutOne)
}

// plans times the archives that a plan gives to other executors.
func (l *lab) plans(c *corpus) {
	var first, built, archive series
	var plan model.Plan
	l.stopMend()
	l.needGit(c)
	l.time(&archive, strings.Fields("git --git-dir="+c.remote()+" archive --format=tar.gz -o archive.tar.gz main"))
	l.serve(c)
	for range l.rounds {
		l.discard("data/archives")
		check(json.Unmarshal(l.time(&first, l.cli("session plan one")), &plan))
	}
	printTimes("first plan for another executor", first, "`git archive --format=tar.gz`, one sample", archive, 0.25)
	printSizes("its archive", plan.Sources[0].Bytes, "the same", model.Size(must(os.Stat(l.path("archive.tar.gz"))).Size()), 1.25)

	for i := range 19 {
		l.run(l.cli(fmt.Sprintf("folder push f%d --create %s", i, l.smallFiles().name))...)
		l.run(l.cli(fmt.Sprintf("project select one --folder f%d", i))...)
	}
	l.run(l.cli("session plan one")...)
	for range l.repeats() {
		l.time(&built, l.cli("session plan one"))
	}
	printTimes("plan of 20 built sources", built, "the first plan", first, 0.1)
}
