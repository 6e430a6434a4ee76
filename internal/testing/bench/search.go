package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"mend/internal/model"
)

const absentText = "text that is nowhere"

func expectText(output []byte, text string) {
	expect(bytes.Contains(output, []byte(text)), "%q is missing from:\n%.500s", text, output)
}

// mendSearch and ripgrep each time one search, and return the number of lines that it found.
func (l *lab) mendSearch(into *series, args ...string) int {
	var found model.Found
	check(json.Unmarshal(l.timeSearch(into, append(l.cli("search --json"), args...)), &found))
	expect(len(found.Problems) == 0, "the search met problems: %v", found.Problems)
	return found.Results
}

func (l *lab) ripgrep(into *series, c *corpus, args ...string) int {
	return bytes.Count(l.timeSearch(into, append([]string{"rg", "--no-config", "--no-ignore", "--hidden", "-i", c.name}, args...)), []byte("\n"))
}

// timeSearch times a program that may exit with 1 if it finds nothing.
func (l *lab) timeSearch(into *series, words []string) (output []byte) {
	l.sample(into, func() {
		var err error
		cmd := l.command(words...)
		output, err = cmd.Output()
		expect(err == nil || cmd.ProcessState.ExitCode() == 1, "%s: %v", words, err)
	})
	return output
}

func (l *lab) search(c *corpus) {
	l.serve(c)
	var cold series
	l.mendSearch(&cold, absentText)
	compare := func(work string, mendArgs []string, peerName string, peerArgs []string, aim float64) (peer series) {
		var mend series
		lines, served := 0, l.searchSeconds()
		for range l.repeats() {
			lines = l.mendSearch(&mend, mendArgs...)
			peerLines := l.ripgrep(&peer, c, peerArgs...)
			expect(lines == peerLines, "%s: Mend found %d lines, and ripgrep %d", work, lines, peerLines)
		}
		printTimes(fmt.Sprintf("%s (%s)", work, model.Count(lines, "line")), mend, peerName, peer, aim)
		mean := time.Duration((l.searchSeconds() - served) / float64(l.repeats()) * float64(time.Second))
		printCells(append([]string{"the server's part of it, without the client's start and connection", milliseconds(mean), "the same", peer.String()},
			ratioCells(mean.Seconds()/median(peer.wall).Seconds(), noAim)...)...)
		return peer
	}
	const rare, pattern = "ErrDeadlineExceeded", `ErrDeadline(Exceeded|Passed)\b`
	coldPeer := compare("search for a text that is nowhere", []string{absentText}, "`rg -iF`", []string{"-Fe", absentText}, 0.5)
	compare("search for a rare text", []string{rare}, "the same", []string{"-Fe", rare}, 0.5)
	printTimes("the first search after a start, with no index, one sample", cold, "the same", coldPeer, noAim)
	compare("`search --regex` for a rare pattern", []string{"--regex", pattern}, "`rg -i`", []string{"-e", pattern}, noAim)
	if size := l.metric("mend_search_index_bytes"); size > 0 {
		printSizes("the search index, in memory", model.Size(size), "the corpus", c.bytes, 0.33)
	}
}

// searchSeconds returns how long the server has taken to answer all searches so far.
func (l *lab) searchSeconds() float64 {
	return l.metric(`mend_operation_duration_seconds_sum\{.*"content\.(?:search|regex)".*\}`)
}

// metric adds up the server's metrics whose names match a pattern.
func (l *lab) metric(pattern string) (sum float64) {
	response, err := http.Get("http://" + l.metricsAddress + "/metrics")
	check(err)
	defer response.Body.Close()
	for _, match := range regexp.MustCompile(`(?m)^`+pattern+` (\S+)$`).FindAllSubmatch(must(io.ReadAll(response.Body)), -1) {
		sum += must(strconv.ParseFloat(string(match[1]), 64))
	}
	return sum
}

func (l *lab) folderList() {
	l.restartMend()
	folders := 0
	timeWith := func(wanted int) (list series) {
		for ; folders < wanted; folders++ {
			l.write("listed/a.md", fmt.Sprintln("folder", folders))
			l.run(l.cli(fmt.Sprintf("folder push f%d --create listed", folders))...)
		}
		for range l.repeats() {
			expectText(l.time(&list, l.cli("folder list")), fmt.Sprint("f", wanted-1))
		}
		return list
	}
	few := timeWith(5)
	printTimes("`folder list` with 500 folders", timeWith(500), "with 5", few, noAim)
}
