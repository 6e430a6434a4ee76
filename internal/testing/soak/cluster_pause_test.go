package soak

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

// inBackground starts work, and returns a function that waits for its result.
func inBackground(work func() error) (result func() error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return func() error { return <-done }
}

// pauseInUpload starts a change, and pauses its node while that has the folder's lock and is uploading the packfile.
// The upload arrives when the proxy is healed.
func (c cluster) pauseInUpload(node *clustertest.Node, change func() error) (result func() error) {
	var came atomic.Bool
	c.Proxy.FailWith(func(request clustertest.Request) clustertest.Fault {
		if request.Method == http.MethodPut && strings.Contains(request.Path, "/packs/") && !came.Swap(true) {
			return clustertest.Stall
		}
		return clustertest.NoFault
	})
	result = inBackground(change)
	if !Eventually(came.Load) {
		c.t.Fatal("the change did not reach its upload")
	}
	Check(c.t, node.Pause())
	return result
}

// pauseInTransaction starts a change, and pauses its node between moving the head and committing that. The node then has the
// lock that every write of the cluster needs. The audit row comes after the head, so a lock on its table holds the node there.
func (c cluster) pauseInTransaction(node *clustertest.Node, change func() error) (result func() error) {
	t := c.t
	blocker := Must(pgconn.Connect(t.Context(), c.DatabaseURL))(t)
	defer blocker.Close(t.Context())
	Must(blocker.Exec(t.Context(), "BEGIN; LOCK TABLE audit IN EXCLUSIVE MODE").ReadAll())(t)
	result = inBackground(change)
	const waitsWithHeadMoved = `SELECT 1 FROM pg_locks waits JOIN pg_locks has USING (pid, database)
		WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
		AND waits.relation = 'audit'::regclass AND NOT waits.granted
		AND has.relation = 'repositories'::regclass AND has.mode = 'RowExclusiveLock'`
	if !Eventually(func() bool { return len(clustertest.Query(t, c.DatabaseURL, waitsWithHeadMoved)) > 0 }) {
		t.Fatal("the change did not reach its audit row")
	}
	Check(t, node.Pause())
	return result
}

func TestClusterGoesOnPastANodeThatIsPausedInAChange(t *testing.T) {
	t.Parallel()
	for name, pause := range map[string]func(cluster, *clustertest.Node, func() error) func() error{
		"in its upload":      cluster.pauseInUpload,
		"in its transaction": cluster.pauseInTransaction,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startCluster(t, 2)
			sleeper, other := c.on(0), c.on(1)
			j := newJournal(t, sleeper, "docs")
			result := pause(c, c.Nodes[0], func() error { return j.push(sleeper, 1) })
			c.Proxy.Heal()

			Check(t, j.push(other.impatient(t), 2))
			Equal(t, len(other.history(t, "docs")), 2)

			Check(t, c.Nodes[0].Resume())
			if err := result(); !isOutage(err) && !isRefusal(err) {
				t.Errorf("the change that was overtaken ends with: %v", err)
			}
			Equal(t, len(other.history(t, "docs")), 2)
			j.verify(t, sleeper)
			j.verify(t, other)
			c.check()
		})
	}
}
