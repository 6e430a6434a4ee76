package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"

	"mend/internal/model"
)

const (
	peerColumns   = "| Work | Mend | Peer | Peer's figure | Ratio | Aim |\n|---|--:|---|--:|--:|---|"
	growthColumns = "| Work | Smaller | Larger | Ratio | Aim |\n|---|--:|--:|--:|---|"
	memoryColumns = "| Peak memory | Mend | Aim |\n|---|--:|---|"

	// noAim marks a figure that is only reported.
	noAim = 0

	maxMemory         model.Size = 150_000_000
	maxOneChangeBytes model.Size = 64 << 10
)

// A section is one table of the report, under a heading.
type section struct{ title, columns string }

func (s section) printHead() { fmt.Printf("\n## %s\n\n%s\n", s.title, s.columns) }

func printCells(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }

func verdict(aim string, met bool) string {
	if met {
		return aim + ", met"
	}
	return aim + ", **missed**"
}

// ratioCells returns the last two cells of a row. An aim is the most that the ratio should be.
func ratioCells(ratio, aim float64) []string {
	cells := []string{fmt.Sprintf("%.2f", ratio), ""}
	if ratio < 0.2 {
		cells[0] = fmt.Sprintf("%.3f", ratio)
	}
	if ratio < 0.001 {
		cells[0] = "under 0.001"
	}
	if aim != noAim {
		cells[1] = verdict(fmt.Sprint(aim), ratio <= aim)
	}
	return cells
}

func milliseconds(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}

func printTimes(work string, mend series, peerName string, peer series, aim float64) {
	printCells(append([]string{work, mend.String(), peerName, peer.String()}, ratioCells(mend.over(peer), aim)...)...)
}

func printSizes(work string, mend model.Size, peerName string, peer model.Size, aim float64) {
	printCells(append([]string{work, mend.String(), peerName, peer.String()}, ratioCells(float64(mend)/float64(peer), aim)...)...)
}

// printAlone prints a figure that has no peer. aim is empty, or comes from verdict.
func printAlone(work, figure, aim string) { printCells(work, figure, "", "", "", aim) }

func printOneChangeBytes(work string, bytes model.Size) {
	printAlone(work, bytes.String(), verdict(maxOneChangeBytes.String(), bytes <= maxOneChangeBytes))
}

func printGrowth(work string, smaller, larger []time.Duration, aim float64) {
	from, to := median(smaller), median(larger)
	printCells(append([]string{work, milliseconds(from), milliseconds(to)}, ratioCells(to.Seconds()/from.Seconds(), aim)...)...)
}

func (l *lab) printMemory() {
	section{"Memory", memoryColumns}.printHead()
	row := func(who string, peak, aim model.Size) {
		if peak > 0 {
			printCells(who, fmt.Sprintf("%d MB", peak/1e6), verdict(fmt.Sprintf("%d MB", aim/1e6), peak <= aim))
		}
	}
	row("any client", l.peaks.client, maxMemory)
	row("the server", l.peaks.server, maxMemory)
	row("any client, with ten times the corpus", l.tenfoldPeaks.client, maxTenfoldMemory)
	row("the server, with ten times the corpus", l.tenfoldPeaks.server, maxTenfoldMemory)
}

// printMachine prints the hardware, and the version of each program.
func (l *lab) printMachine() {
	find := func(pattern string, text []byte) string {
		if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
			return string(match[1])
		}
		return "unknown"
	}
	version := func(name string, words ...string) string {
		output, _ := l.command(words...).CombinedOutput() // the part that needs a missing program says so
		return name + " " + find(`(\d+\.\d+(\.\d+)?)`, output)
	}
	processor := must(os.ReadFile("/proc/cpuinfo"))
	hashing := "without"
	if regexp.MustCompile(`\b(sha_ni|sha1)\b`).Match(processor) {
		hashing = "with"
	}
	var kibibytes model.Size
	must(fmt.Sscanf(string(must(os.ReadFile("/proc/meminfo"))), "MemTotal: %d", &kibibytes))
	mend := strings.TrimSpace(string(l.run(l.cli("--version")...)))

	section{"The machine", "| | |\n|---|---|"}.printHead()
	printCells("Processor", fmt.Sprintf("%s, %s, %s SHA instructions", find(`model name\s*: (.*)`, processor), model.Count(runtime.NumCPU(), "core"), hashing))
	printCells("Memory", (kibibytes << 10).String())
	printCells("System", fmt.Sprintf("%s, on %s", version("Linux", "uname", "-r"), find(`\n(\S+)`, must(exec.Command("df", "--output=fstype", l.dir).Output()))))
	printCells("Mend", fmt.Sprintf("`%s`, built with Go %s", mend, strings.TrimPrefix(runtime.Version(), "go")))
	printCells("Peers", strings.Join([]string{
		version("git", "git", "--version"), version("rsync", "rsync", "--version"), version("ripgrep", "rg", "--version"), version("OpenSSH", "ssh", "-V"),
	}, ", "))
	printCells("The corpus", fmt.Sprintf("the Go toolchain's source without the files over %s: %s", model.MaxFolderFileSize, l.goSource()))
	printCells("Samples", fmt.Sprintf("the median of %d for slow work and of %d for quick work; a time is followed by the machine's CPU time, in brackets", l.rounds, l.repeats()))
}
