// Bench times Mend and its peers in turn over loopback SSH, and prints medians and ratios as Markdown.
// docs/performance.md gives the method. It needs Linux, a quiet machine, git, rsync, ripgrep, OpenSSH and bubblewrap,
// and for the cluster PostgreSQL, MinIO and HAProxy.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A part prints some rows of a section's table. It makes all that it needs, so it can run alone.
type part struct {
	name    string
	section section
	run     func(*lab)
}

func parts() []part {
	onSource := func(run func(*lab, *corpus)) func(*lab) { return func(l *lab) { run(l, l.goSource()) } }
	pushes := section{"Pushes", peerColumns}
	launches := section{"Launches", peerColumns}
	storage := section{"Disk and upkeep", peerColumns}
	reading := section{"Refreshes, search and lists", peerColumns}
	return []part{
		{"push", pushes, onSource((*lab).firstPush)},
		{"slow", pushes, onSource((*lab).slowPush)},
		{"repush", pushes, onSource((*lab).laterPushes)},
		{"connect", pushes, (*lab).connections},
		{"launch", launches, onSource((*lab).firstLaunch)},
		{"relaunch", launches, onSource((*lab).laterLaunches)},
		{"attach", launches, onSource((*lab).attached)},
		{"ten", launches, onSource((*lab).tenLaunches)},
		{"plan", launches, onSource((*lab).plans)},
		{"upkeep", storage, onSource((*lab).upkeep)},
		{"history", storage, (*lab).history},
		{"refresh", reading, onSource((*lab).refresh)},
		{"search", reading, onSource((*lab).search)},
		{"list", reading, (*lab).folderList},
		{"random", section{"60 MB of random bytes", peerColumns}, (*lab).randomBytes},
		{"small", section{"400 small files", peerColumns}, (*lab).smallFolder},
		{"tenth", section{"From a tenth of the corpus to all of it", growthColumns}, onSource((*lab).growthFromTenth)},
		{"tenfold", section{"From the corpus to ten times as much", growthColumns}, onSource((*lab).growthToTenfold)},
		{"cluster", section{"A cluster", peerColumns}, onSource((*lab).cluster)},
	}
}

func main() {
	var names []string
	for _, p := range parts() {
		names = append(names, p.name)
	}
	binary := flag.String("mend", "bin/mend", "the binary to measure")
	rounds := flag.Int("rounds", 3, "how many times to repeat each first push, plan and launch")
	only := flag.String("only", strings.Join(names, ","), "the parts to run")
	keep := flag.String("keep", "", "a `directory` that keeps git's copy of each corpus, so that the next run starts sooner")
	flag.Parse()
	defer func() {
		if err := failureIn(recover()); err != nil {
			fmt.Fprintln(os.Stderr, "bench:", err)
			os.Exit(1)
		}
	}()
	wanted := strings.Split(*only, ",")
	for _, name := range wanted {
		expect(slices.Contains(names, name), "there is no part %q; the parts are %s", name, strings.Join(names, ", "))
	}
	expect(*rounds > 0, "-rounds must be 1 or more")

	start := time.Now()
	l := &lab{binary: must(filepath.Abs(*binary)), rounds: *rounds, corpora: map[string]*corpus{}}
	if *keep != "" {
		l.keep = must(filepath.Abs(*keep))
	}
	l.dir = must(os.MkdirTemp("", "mend-bench"))
	defer l.close()
	l.closeOnSignal()
	l.startSSHD()
	l.printMachine()
	var current section
	for _, p := range parts() {
		if !slices.Contains(wanted, p.name) {
			continue
		}
		if p.section != current {
			current = p.section
			current.printHead()
		}
		p.run(l)
	}
	l.stopMend()
	l.printMemory()
	fmt.Printf("\nThe run took %s.\n", time.Since(start).Round(time.Second))
}

// A failure ends the run, through the deferred calls that stop its servers.
type failure struct{ error }

// failureIn returns the error of what recover returned, and panics again with anything that is not a failure.
func failureIn(recovered any) error {
	switch cause := recovered.(type) {
	case nil:
		return nil
	case failure:
		return cause.error
	default:
		panic(cause)
	}
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func expect(holds bool, complaint string, args ...any) {
	if !holds {
		check(fmt.Errorf(complaint, args...))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
