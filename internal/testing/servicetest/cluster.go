package servicetest

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mend/gitstore"
	"mend/internal/server/backend"
	"mend/internal/server/datadir"
	"mend/internal/server/purge"
	"mend/internal/service"
	"mend/internal/testing/clustertest"
	"mend/internal/testing/testenv"
)

// OneMachineOnly skips a test when Start would give it a cluster. The reason names what only one machine has.
func OneMachineOnly(t testing.TB, reason string) {
	t.Helper()
	if clustertest.Selected() {
		t.Skip("not on a cluster: " + reason)
	}
}

// StartCluster opens the first node of a new cluster, whatever MEND_TEST_BACKEND says.
func StartCluster(t testing.TB, options ...func(*service.Config)) *Server {
	t.Helper()
	return StartNode(t, clustertest.NewStorage(t), options...)
}

// StartNode is StartCluster on empty storage that the caller has made, as with a proxy before the bucket.
func StartNode(t testing.TB, storage clustertest.Storage, options ...func(*service.Config)) *Server {
	t.Helper()
	s := newServer(t, options)
	s.Storage, s.disk = &storage, gitstore.RealDisk{}
	s.Cluster = &backend.Cluster{DatabaseURL: storage.DatabaseURL, BucketURL: storage.Bucket.URL(), Keys: datadir.KeyDir(storage.Keys)}
	s.run(s.Config.Data.LockCache)
	s.setUp()
	return s
}

// AddNode opens another node of this one's cluster, with an empty cache and the same clock.
func (s *Server) AddNode() *Server {
	s.t.Helper()
	node := &Server{Config: s.Config, Storage: s.Storage, Cluster: new(*s.Cluster), t: s.t, disk: s.disk, ahead: s.ahead}
	node.Config.Data = datadir.Dir(s.t.TempDir())
	node.run(node.Config.Data.LockCache)
	node.Owner = node.SignIn(Org, s.Owner.Key)
	return node
}

// AwaitRecovery waits until a cluster has finished the work that a node left. One machine has done that by the time it is open.
func (s *Server) AwaitRecovery() {
	s.t.Helper()
	finished := func() bool { return len(testenv.Must(s.Backends.Database.UnfinishedSources(s.t.Context()))(s.t)) == 0 }
	if s.Cluster == nil {
		return
	}
	if !testenv.Eventually(finished) {
		s.t.Fatal("a purge, a removal or a new source is still unfinished")
	}
	// A source's row goes before its files. The node that removes them holds this lock until it is done.
	_, release, err := purge.Dropping(s.Backends.Peers).Acquire(s.t.Context())
	testenv.Check(s.t, err)
	release()
}

// Holding names the server's files whose bytes have this text. On a cluster it names tables and objects too.
func (s *Server) Holding(text string) (places []string) {
	s.t.Helper()
	look := func(place string, content []byte) {
		if bytes.Contains(content, []byte(text)) {
			places = append(places, place)
		}
	}
	testenv.Check(s.t, filepath.WalkDir(string(s.Config.Data), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			look(entry.Name(), testenv.Must(os.ReadFile(path))(s.t))
		}
		return err
	}))
	if s.Storage != nil {
		for place, content := range s.Storage.Content(s.t) {
			look(place, content)
		}
	}
	slices.Sort(places)
	return places
}
