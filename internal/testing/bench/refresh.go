package main

import (
	"io"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"

	"mend/internal/model"
)

// fetches holds what was measured of a reference: its first fetch, and refreshes that each follow one changed file.
type fetches struct {
	first, refresh          series
	firstBytes, mostRefresh model.Size
}

// timeFetches serves git's copy of a corpus with git http-backend, and counts the bytes that Mend's server gets from it.
func (l *lab) timeFetches(c *corpus) (f fetches) {
	l.stopMend()
	l.updateGit(c)
	upstream := httptest.NewServer(&cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Dir: l.dir, Stderr: io.Discard,
		Env: append(l.command("git").Env, "GIT_PROJECT_ROOT="+l.dir, "GIT_HTTP_EXPORT_ALL=1"),
	})
	defer upstream.Close()
	counter := startProxy(upstream.Listener.Addr().String(), link{})
	defer counter.Close()

	l.restartMend()
	_, f.firstBytes = counter.traffic(func() {
		l.time(&f.first, l.cli("reference add --name upstream http://"+counter.Addr().String()+"/"+c.remote()))
	})
	for range l.rounds {
		l.editOneFile(c)
		l.updateGit(c)
		_, received := counter.traffic(func() { l.time(&f.refresh, l.cli("reference refresh upstream")) })
		f.mostRefresh = max(f.mostRefresh, received)
		expectText(l.run(l.cli("reference show upstream --json")...), strings.TrimSpace(string(l.run(c.git("rev-parse main")...))))
	}
	return f
}

func (l *lab) refresh(c *corpus) {
	f := l.timeFetches(c)
	printSizes("bytes of a refresh after one upstream file changed", f.mostRefresh, "the first fetch", f.firstBytes, 0.05)
	printTimes("that refresh", f.refresh, "the same, one sample", f.first, noAim)
}
