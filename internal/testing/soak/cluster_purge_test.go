package soak

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// A leak is a secret in the history of the folder docs, which every node has read and delivered.
type leak struct {
	secret
	commit  model.Rev
	archive model.ArchiveKey
}

var afterLeak = Files{"token": "revoked"}

func (c cluster) leak() leak {
	t, u, l := c.t, c.on(0), leak{secret: newSecret(0)}
	l.commit = model.Rev(Must(u.fill("docs", Files{"token": string(l.secret)}))(t).Commit.String())
	u.project(t, "docs")
	for i, node := range c.Nodes {
		l.archive = Must(c.on(i).launch("docs", new(bytes.Buffer)))(t).Key
		Check(t, l.readCommit(c.on(i)))
		// The search must be able to see both a packfile and an archive, or finding nothing later would say nothing.
		if files := c.filesHolding(node, l.secret); len(files) < 2 {
			t.Fatalf("before the purge, %s has the secret only in %v", node.Name, files)
		}
	}
	for _, prefix := range []string{"packs/", "archives/"} {
		if !Eventually(func() bool {
			return slices.ContainsFunc(c.objectsHolding(l.secret), func(key string) bool { return strings.HasPrefix(key, prefix) })
		}) {
			t.Fatalf("before the purge, the bucket's %s does not have the secret", prefix)
		}
	}
	Must(u.fill("docs", afterLeak))(t)
	return l
}

func (l leak) readCommit(u user) error {
	return Err(call(u, wire.Diff, wire.DiffRequest{SourcePath: wire.SourcePath{SourceRef: Folder("docs")}, To: l.commit}))
}

// requireNotServed checks that u gets the present, and neither the leak's commit nor its archive.
func (l leak) requireNotServed(t *testing.T, u user) {
	t.Helper()
	var archive bytes.Buffer
	if _, err := client.Fetch(u.ctx, u.Client, wire.Download, wire.ArchiveRef{Key: l.archive}, &archive); err == nil || archive.Len() > 0 {
		t.Errorf("%d bytes of the purged archive were served, with the error %v", archive.Len(), err)
	}
	onceServed(t, func() error {
		err := l.readCommit(u)
		if isOutage(err) {
			return err
		}
		Equal(t, model.KindOf(err), model.NotFound)
		return nil
	})
	Equal(t, maps.Equal(Must(u.launchFiles("docs"))(t), afterLeak), true)
}

func TestClusterPurgeReachesANodeThatWasDown(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 3)
	l, down := c.leak(), c.Nodes[2]
	Check(t, down.Kill())

	Must(call(c.on(0), wire.Purge, Folder("docs")))(t)
	l.requireNotServed(t, c.on(1))
	Equal(t, strings.Join(append(c.objectsHolding(l.secret), c.filesHolding(c.Nodes[0], l.secret)...), " "), "")

	Check(t, down.Start())
	Equal(t, strings.Join(c.filesHolding(down, l.secret), " "), "")
	l.requireNotServed(t, c.on(2))
	c.awaitErased(l.secret)
	c.check()
}

func TestClusterPurgeIsNotUndoneByANodeThatWasPaused(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 2)
	l, sleeper := c.leak(), c.on(0)
	result := c.pauseInUpload(c.Nodes[0], func() error { return Err(sleeper.fill("docs", Files{"copy": string(l.secret) + "!"})) })
	Must(call(c.on(1).impatient(t), wire.Purge, Folder("docs")))(t)

	c.Proxy.Heal()
	Check(t, c.Nodes[0].Resume())
	l.requireNotServed(t, c.on(0))
	if err := result(); !isOutage(err) && !isRefusal(err) {
		t.Errorf("a push from before the purge ends with: %v", err)
	}
	l.requireNotServed(t, c.on(1))
	c.awaitErased(l.secret)
	c.check()
}

func TestClusterFinishesThePurgeOfANodeThatDied(t *testing.T) {
	t.Parallel()
	c := startCluster(t, 2)
	l, purger := c.leak(), c.on(0)
	// A purge lists the bucket once it has moved the branch, to find what to erase.
	c.Proxy.FailWith(func(request clustertest.Request) clustertest.Fault {
		if strings.Contains(request.Query, "prefix=") {
			return clustertest.Stall
		}
		return clustertest.NoFault
	})
	result := inBackground(func() error { return Err(call(purger, wire.Purge, Folder("docs"))) })
	survivor := c.on(1)
	Equal(t, Eventually(func() bool { return len(survivor.history(t, "docs")) == 1 }), true)
	Check(t, c.Nodes[0].Wipe())
	Equal(t, isOutage(result()), true)
	Equal(t, len(c.objectsHolding(l.secret)) > 0, true)
	l.requireNotServed(t, survivor)

	c.Proxy.Heal()
	c.awaitErased(l.secret)
	Check(t, c.Nodes[0].Start())
	c.check()
}
