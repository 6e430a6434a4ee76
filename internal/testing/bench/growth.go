package main

import (
	"fmt"

	"mend/internal/model"
)

const (
	// The most that a time should grow with ten times the files: any time, and the server's for one change.
	maxGrowth, maxOneChangeGrowth = 12, 3

	maxTenfoldMemory model.Size = 400_000_000
)

// folderTimes holds the work that a folder of any size allows.
type folderTimes struct{ firstPush, editPush, search series }

// timeFolder leaves the server running with the corpus in it, and no project.
func (l *lab) timeFolder(c *corpus) (t folderTimes) {
	for range l.rounds {
		l.restartMend()
		l.time(&t.firstPush, l.push(c))
	}
	l.collect()
	l.run(l.push(c)...)
	for range l.repeats() {
		l.editOneFile(c)
		l.time(&t.editPush, l.push(c))
	}
	l.mendSearch(new(series), absentText) // starts to fill the index
	for range l.rounds {
		l.mendSearch(&t.search, absentText)
	}
	return t
}

func printFolderGrowth(smallCorpus, largeCorpus *corpus, small, large folderTimes) {
	printCells("the files", smallCorpus.String(), largeCorpus.String(), fmt.Sprintf("%.2f", float64(largeCorpus.bytes)/float64(smallCorpus.bytes)), "")
	printGrowth("first push", small.firstPush.wall, large.firstPush.wall, maxGrowth)
	printOneChangeGrowth("push, one file changed", small.editPush, large.editPush)
	printGrowth("search for a text that is nowhere", small.search.wall, large.search.wall, maxGrowth)
}

func printOneChangeGrowth(work string, small, large series) {
	printGrowth(work, small.wall, large.wall, maxGrowth)
	printGrowth("the server's CPU time for it", small.server, large.server, maxOneChangeGrowth)
}

// growthFromTenth has the rows for launches, because ten times the corpus is more than a launch takes.
func (l *lab) growthFromTenth(source *corpus) {
	type times struct {
		folderTimes
		first, later, changed, refresh series
	}
	measure := func(c *corpus) (t times) {
		t.folderTimes = l.timeFolder(c)
		l.run(l.cli("project create one")...)
		l.run(l.cli("project select one --folder corpus")...)
		for range l.rounds {
			l.timeColdLaunch(&t.first, c)
		}
		t.later = l.timeLaterLaunches(c)
		t.changed, _ = l.timeChangedLaunches(c)
		t.refresh = l.timeFetches(c).refresh
		return t
	}
	tenth := l.tenth(source)
	small, large := measure(tenth), measure(source)
	printFolderGrowth(tenth, source, small.folderTimes, large.folderTimes)
	printGrowth("first launch", small.first.wall, large.first.wall, maxGrowth)
	printGrowth("later launch", small.later.wall, large.later.wall, maxGrowth)
	printOneChangeGrowth("launch after one file changed", small.changed, large.changed)
	printOneChangeGrowth("refresh after one file changed", small.refresh, large.refresh)
}

func (l *lab) growthToTenfold(source *corpus) {
	small := l.timeFolder(source)
	l.stopMend()
	tenfold, usual := l.tenfold(source), l.peaks
	l.peaks = peaks{}
	large := l.timeFolder(tenfold)
	l.stopMend()
	l.peaks, l.tenfoldPeaks = usual, l.peaks
	printFolderGrowth(source, tenfold, small, large)
}
