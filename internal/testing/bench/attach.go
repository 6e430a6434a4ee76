package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mend/internal/model"
)

// attached times the hooks of a checkout whose project has the corpus as a folder. It runs them as an agent does:
// through a shell and the launcher.
func (l *lab) attached(c *corpus) {
	l.stopMend()
	clone := l.clones(c)
	l.serve(c)
	route := l.routeMend(link{})
	l.run("git", "init", "-q", "checkout")
	l.run("git", "-C", "checkout", "commit", "-q", "--allow-empty", "-m", "first")
	l.run("sh", "-c", `cd checkout && "$0" attach one --for claude`, l.binary)

	var start, changedStart, turn, end, untimed series
	conversations := 0
	send := func(into *series, event string) string {
		l.write("event.json", fmt.Sprintf(`{"hook_event_name": %q, "session_id": "c%d", "cwd": %q}`, event, conversations, l.path("checkout")))
		return string(l.time(into, []string{"sh", "-c", `"$0" hook claude < event.json`, l.path("home/.local/state/mend/attached/bin/mend")}))
	}
	converse := func(starts *series, line string) (received model.Size) {
		conversations++
		var answer string
		_, received = route.traffic(func() { answer = send(starts, "SessionStart") })
		// A hook succeeds whatever happens, so its answer and the files must show that it did the work.
		delivered := regexp.MustCompile(regexp.QuoteMeta(l.dir) + `[\w./-]*/home/corpus`).FindString(answer)
		warned := strings.Contains(answer, "systemMessage") && !strings.Contains(answer, "mend: downloading")
		expect(delivered != "" && !warned, "the conversation did not get today's sources: %s", answer)
		expectText(must(os.ReadFile(filepath.Join(delivered, c.edited))), line)
		send(&turn, "Stop")
		send(&end, "SessionEnd")
		return received
	}
	converse(&untimed, "")
	for range l.repeats() {
		converse(&start, "")
	}
	var most model.Size
	for range l.repeats() {
		line := l.editOneFile(c)
		l.run(l.push(c)...)
		most = max(most, converse(&changedStart, line))
	}
	printTimes("attached start, nothing changed", start, clonePeer, clone, 0.05)
	printTimes("attached start after one file changed", changedStart, "the same", clone, 0.15)
	printOneChangeBytes("bytes that it receives", most)
	printAlone("the hook at the end of a turn", turn.String(), "")
	printAlone("the hook at the end of a conversation", end.String(), "")
}
