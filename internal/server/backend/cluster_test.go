package backend_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mend/gitstore"
	"mend/internal/server/backend"
	"mend/internal/server/datadir"
	"mend/internal/server/upkeep"
	"mend/internal/testing/clustertest"
	"mend/internal/testing/testenv"
)

var quiet = slog.New(slog.DiscardHandler)

func newCluster(t *testing.T) backend.Cluster {
	t.Helper()
	storage := clustertest.NewStorage(t)
	return backend.Cluster{DatabaseURL: storage.DatabaseURL, BucketURL: storage.Bucket.URL(), Keys: datadir.KeyDir(storage.Keys)}
}

// startAndStop opens a node and closes it, and returns its keys.
func startAndStop(t *testing.T, c backend.Cluster, cache string) (datadir.Keys, error) {
	set, err := backend.OpenNode(t.Context(), c, datadir.Dir(cache), gitstore.RealDisk{}, 1<<30, quiet)
	if err != nil {
		return nil, err
	}
	return set.Keys, set.Close()
}

func wantRefusal(t *testing.T, c backend.Cluster, text string) {
	t.Helper()
	if _, err := startAndStop(t, c, t.TempDir()); err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func TestNodesThatStartTogetherHaveTheSameKeys(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	keys, errs := make([]datadir.Keys, 4), make([]error, 4)
	var starts sync.WaitGroup
	for i := range keys {
		starts.Go(func() { keys[i], errs[i] = startAndStop(t, c, t.TempDir()) })
	}
	starts.Wait()
	testenv.Check(t, errors.Join(errs...))
	onDisk, _, err := c.Keys.Read()
	testenv.Check(t, err)
	testenv.Equal(t, len(onDisk), 3)
	for _, got := range keys {
		testenv.Equal(t, fmt.Sprint(got), fmt.Sprint(onDisk))
	}
}

func TestANodeRefusesWhatIsAnotherClusters(t *testing.T) {
	t.Parallel()
	ours, theirs, unused := newCluster(t), newCluster(t), newCluster(t)
	keys := testenv.Must(startAndStop(t, ours, t.TempDir()))(t)
	theirKeys := testenv.Must(startAndStop(t, theirs, t.TempDir()))(t)
	mix := func(database, bucket, keys backend.Cluster) backend.Cluster {
		return backend.Cluster{DatabaseURL: database.DatabaseURL, BucketURL: bucket.BucketURL, Keys: keys.Keys}
	}
	wantRefusal(t, mix(ours, ours, unused), "sealing.key is missing")
	wantRefusal(t, mix(ours, theirs, ours), "belongs to a cluster with another database")
	wantRefusal(t, mix(unused, ours, ours), "belongs to a cluster with another database")
	wantRefusal(t, mix(ours, unused, ours), "is not the bucket of this database's cluster")
	for name, key := range keys {
		testenv.Check(t, ours.Keys.Write(name, theirKeys[name]))
		wantRefusal(t, ours, string(name)+" is not this cluster's key")
		testenv.Check(t, ours.Keys.Write(name, key))
	}
	// No refusal has left a trace.
	testenv.Must(startAndStop(t, ours, t.TempDir()))(t)
	testenv.Must(startAndStop(t, unused, t.TempDir()))(t)
}

func TestACacheServesOneCluster(t *testing.T) {
	t.Parallel()
	first, cache := newCluster(t), t.TempDir()
	testenv.Must(startAndStop(t, first, cache))(t)
	copied := filepath.Join(datadir.Dir(cache).Store(), "copied")
	testenv.Check(t, os.WriteFile(copied, nil, 0o600))
	testenv.Must(startAndStop(t, first, cache))(t)
	testenv.Must(os.Stat(copied))(t)
	testenv.Must(startAndStop(t, newCluster(t), cache))(t)
	testenv.Equal(t, errors.Is(testenv.Err(os.Stat(copied)), os.ErrNotExist), true)
}

func TestLostKeysAreResetOnlyWhileNoNodeRuns(t *testing.T) {
	t.Parallel()
	c, approve := newCluster(t), func(upkeep.KeyLoss) error { return nil }
	node := testenv.Must(backend.OpenNode(t.Context(), c, datadir.Dir(t.TempDir()), gitstore.RealDisk{}, 1<<30, quiet))(t)
	testenv.Check(t, os.Remove(c.Keys.File(datadir.SealingKey)))
	if _, err := c.ResetKeys(t.Context(), quiet, approve); err == nil || !strings.Contains(err.Error(), "is running") {
		t.Errorf("a reset beside a running node gave %v", err)
	}
	testenv.Check(t, node.Close())
	wantRefusal(t, c, "sealing.key is missing")

	var loss upkeep.KeyLoss
	var err error
	testenv.Eventually(func() bool {
		loss, err = c.ResetKeys(t.Context(), quiet, approve)
		return err == nil
	})
	testenv.Check(t, err)
	testenv.Equal(t, fmt.Sprint(loss.Keys), "[{sealing.key is missing}]")
	keys := testenv.Must(startAndStop(t, c, t.TempDir()))(t)
	testenv.Equal(t, string(keys[datadir.SSHHostKey]), string(node.Keys[datadir.SSHHostKey]))

	testenv.Check(t, c.Keys.Write(datadir.SealingKey, node.Keys[datadir.SealingKey]))
	wantRefusal(t, c, "sealing.key is not this cluster's key")
}
