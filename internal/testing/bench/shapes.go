package main

// randomBytes measures a folder that cannot be compressed, and is just under the limit of a launch.
func (l *lab) randomBytes() { l.otherShape(l.randomFiles(), 0.5) }

func (l *lab) smallFolder() { l.otherShape(l.smallFiles(), noAim) }

// otherShape measures the main rows on a corpus that is unlike source code.
func (l *lab) otherShape(c *corpus, editAim float64) {
	mend, rsync := l.timeFirstPushes(c)
	printTimes("first push", mend, rsyncPeer, rsync, noAim)
	_, launch := l.timeFirstLaunches(c)
	printTimes("first launch, at once after the first push", launch, clonePeer, c.clone, noAim)
	l.updateGit(c)
	l.serve(c)
	printTimes("later launch", l.timeLaterLaunches(c), "the same", c.clone, noAim)
	edit, git := l.timeEdits(c)
	printTimes("push of one small edit, to a folder that a project selects", edit, gitPeer, git, editAim)
}
