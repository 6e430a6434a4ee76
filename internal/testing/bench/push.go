package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mend/internal/model"
)

const (
	rsyncPeer = "`rsync -a` and `sync`"
	gitPeer   = "git's add, commit and push"
)

func (l *lab) push(c *corpus) []string { return l.cli("folder push corpus --create " + c.name) }

func (l *lab) rsync(c *corpus, options ...string) [][]string {
	return [][]string{slices.Concat([]string{"rsync", "-a"}, options, []string{c.name + "/", "peer:" + l.path("rsync")}), {"sync"}}
}

// timeFirstPushes stops Mend's server before each turn of rsync's, so that upkeep does not slow rsync.
func (l *lab) timeFirstPushes(c *corpus) (mend, rsync series) {
	for range l.rounds {
		l.restartMend()
		l.time(&mend, l.push(c))
		l.stopMend()
		l.discard("rsync")
		l.time(&rsync, l.rsync(c)...)
	}
	return mend, rsync
}

func (l *lab) firstPush(c *corpus) {
	mend, rsync := l.timeFirstPushes(c)
	printTimes("first push", mend, rsyncPeer, rsync, 0.7)
}

func (l *lab) slowPush(c *corpus) {
	slow := link{roundTrip: 30 * time.Millisecond, bitsPerSecond: 100e6}
	toSSHD := startProxy(l.sshdAddress, slow)
	defer toSSHD.Close()
	var mend, rsync series
	var mendSent, rsyncSent model.Size
	for range l.rounds {
		l.restartMend()
		mendSent, _ = l.routeMend(slow).traffic(func() { l.time(&mend, l.push(c)) })
		l.stopMend()
		l.discard("rsync")
		rsyncSent, _ = toSSHD.traffic(func() {
			l.time(&rsync, l.rsync(c, "-z", "-e", "ssh -F ssh_config -p "+portOf(toSSHD.Addr().String()))...)
		})
	}
	printTimes("first push, at 100 Mbit/s with a round trip of 30 ms", mend, "`rsync -az` and `sync`", rsync, 1)
	printSizes("bytes that it sends", mendSent, "the same", rsyncSent, noAim)
}

// timeEdits pushes one changed file with Mend and with git, in turn.
func (l *lab) timeEdits(c *corpus) (mend, git series) {
	for range l.repeats() {
		l.editOneFile(c)
		l.time(&mend, l.push(c))
		l.time(&git, l.gitPush(c)...)
	}
	return mend, git
}

// laterPushes compares with git alone, which is faster than rsync when little has changed.
func (l *lab) laterPushes(c *corpus) {
	var first, unchanged, gitUnchanged series
	l.stopMend()
	l.updateGit(c)
	l.restartMend()
	l.time(&first, l.push(c))
	if len(c.gitPush.wall) > 0 {
		printTimes("first push, one sample", first, gitPeer, c.gitPush, 0.15)
	}
	l.collect()
	for range l.repeats() {
		l.time(&unchanged, l.push(c))
		l.time(&gitUnchanged, slices.Delete(l.gitPush(c), 1, 2)...)
	}
	printTimes("push, nothing changed", unchanged, "git's add and push", gitUnchanged, 0.5)
	oneFile, git := l.timeEdits(c)
	printTimes("push, one file changed", oneFile, gitPeer, git, 0.5)

	// This round trip is long enough that the number of them stands out from all other work.
	far := link{roundTrip: 200 * time.Millisecond}
	var delayed series
	route := l.routeMend(far)
	l.run(l.push(c)...) // so that the client holds the listing
	l.editOneFile(c)
	sent, _ := route.traffic(func() { l.time(&delayed, l.push(c)) })
	printOneChangeBytes("bytes that it sends", sent)
	printAlone("its round trips, with the SSH handshake", fmt.Sprintf("%.0f", float64(delayed.wall[0]-median(oneFile.wall))/float64(far.roundTrip)), "")
}

func (l *lab) connections() {
	const maxStart = 25 * time.Millisecond
	var mend, ssh, version series
	l.restartMend()
	for range l.repeats() {
		l.time(&mend, l.cli("whoami"))
		l.time(&ssh, strings.Fields("ssh -F ssh_config peer true"))
		l.time(&version, l.cli("--version"))
	}
	printTimes("a bare connection", mend, "`ssh true`", ssh, noAim)
	printAlone("`mend --version`", version.String(), verdict(milliseconds(maxStart), median(version.wall) <= maxStart))
}
