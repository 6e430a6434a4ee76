package main

import (
	"os"
	"path/filepath"
	"testing"

	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

func TestWorkGoesOnThroughTheBalancerAsPartsFail(t *testing.T) {
	t.Parallel()
	c, dir := clustertest.StartWithFaults(t, Need(t, "mend"), 2), t.TempDir()
	first, second := c.Nodes[0], c.Nodes[1]
	// The balancer takes a moment to notice a node that has come or gone, and a node to notice its database.
	push := func(text string) {
		t.Helper()
		Check(t, os.WriteFile(filepath.Join(dir, "a.txt"), []byte(text), 0o600))
		if !eventually(func() bool { return c.Command("folder", "push", "docs", dir, "--create").Run() == nil }) {
			t.Fatalf("%q could not be pushed", text)
		}
	}
	read := func(node *clustertest.Node) string { return node.Mend(t, "folder", "cat", "docs", "a.txt") }

	push("at first")
	Equal(t, read(first)+", "+read(second), "at first, at first")

	Check(t, first.Wipe())
	push("with a node wiped")
	Check(t, first.Start())
	downloads := c.Proxy.During(func() { Equal(t, read(first), "with a node wiped") })
	Equal(t, len(downloads) > 0, true)

	Check(t, first.Pause())
	Check(t, os.WriteFile(filepath.Join(dir, "a.txt"), []byte("with a node paused"), 0o600))
	second.Mend(t, "folder", "push", "docs", dir)
	Check(t, first.Resume())
	Equal(t, read(first), "with a node paused")

	c.Postgres.Restart(t)
	Equal(t, eventually(func() bool { return first.Ready() && second.Ready() }), true)
	push("after the database restarted")
	Equal(t, read(second), "after the database restarted")

	if out, err := second.AtHost("admin", "check").CombinedOutput(); err != nil {
		t.Errorf("admin check: %v\n%s", err, out)
	}
	Check(t, first.Stop())
	Check(t, second.Stop())
}
