package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"mend/internal/model"
)

// A series is the timings of one piece of work: on the clock, of all processors, and of Mend's server alone.
type series struct{ wall, cpu, server []time.Duration }

// peaks is the most memory that Mend's processes have held.
type peaks struct{ client, server model.Size }

// repeats is the number of samples of work that takes a fraction of a second.
func (l *lab) repeats() int { return 3 * l.rounds }

// time runs programs one after another as one sample, and returns the last one's output.
func (l *lab) time(s *series, programs ...[]string) (output []byte) {
	l.sample(s, func() {
		for _, words := range programs {
			output = l.run(words...)
		}
	})
	return output
}

// sample times work, with no earlier writes left to flush and no work left in Mend's server that would slow a peer.
func (l *lab) sample(s *series, work func()) {
	l.waitForIdleServer()
	syscall.Sync()
	l.sampleAtOnce(s, work)
}

func (l *lab) sampleAtOnce(s *series, work func()) {
	busy, server := busyTime(), l.serverTime()
	start := time.Now()
	work()
	s.wall, s.cpu, s.server = append(s.wall, time.Since(start)), append(s.cpu, busyTime()-busy), append(s.server, l.serverTime()-server)
}

func (l *lab) waitForIdleServer() {
	const glance = 20 * time.Millisecond
	for {
		before := l.serverTime()
		time.Sleep(glance)
		if l.serverTime()-before < glance/20 {
			return
		}
	}
}

// serverTime returns the CPU time of Mend's server, or 0 if none runs.
func (l *lab) serverTime() (used time.Duration) {
	if l.mend != nil {
		used = processTime(l.mend.Process.Pid)
	}
	for _, node := range l.nodes {
		used += processTime(node.PID())
	}
	return used
}

// processTime returns a process's CPU time. /proc counts only in steps of 10 ms.
func processTime(pid int) time.Duration {
	// This is the clock that clock_getcpuclockid(3) gives for a process on Linux.
	clock := ^int32(pid)<<3 | 2
	var used unix.Timespec
	check(unix.ClockGettime(clock, &used))
	return time.Duration(used.Nano())
}

// busyTime returns the CPU time of the whole machine, so that client, server and kernel count alike for every tool.
func busyTime() (busy time.Duration) {
	const tick = 10 * time.Millisecond
	fields := strings.Fields(string(must(os.ReadFile("/proc/stat"))))
	for _, userNiceSystemIRQSoftIRQ := range []int{1, 2, 3, 6, 7} {
		busy += time.Duration(must(strconv.Atoi(fields[userNiceSystemIRQSoftIRQ]))) * tick
	}
	return busy
}

func (l *lab) serverPeak() model.Size {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", l.mend.Process.Pid)))
	return model.Size(must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))) << 10)
}

// sizeOf adds up the files in the directories that match a pattern. A file with several hard links counts once.
func (l *lab) sizeOf(pattern string) (total model.Size) {
	counted := map[uint64]bool{}
	for _, dir := range must(filepath.Glob(l.path(pattern))) {
		check(filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			if os.IsNotExist(err) {
				return nil // upkeep has just removed it
			}
			if err != nil || !info.Mode().IsRegular() {
				return err
			}
			if stat, _ := info.Sys().(*syscall.Stat_t); !counted[stat.Ino] {
				counted[stat.Ino], total = true, total+model.Size(info.Size())
			}
			return nil
		}))
	}
	expect(total > 0, "there are no files in %s", pattern)
	return total
}

func median[T ~int64](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func (s series) String() string {
	return fmt.Sprintf("%s (%d)", milliseconds(median(s.wall)), median(s.cpu).Milliseconds())
}

func (s series) over(peer series) float64 {
	return median(s.wall).Seconds() / median(peer.wall).Seconds()
}

// plus adds two series, sample by sample.
func (s series) plus(other series) (sum series) {
	for i := range s.wall {
		sum.wall, sum.cpu = append(sum.wall, s.wall[i]+other.wall[i]), append(sum.cpu, s.cpu[i]+other.cpu[i])
	}
	return sum
}
