package cluster_test

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/bucket"
	"mend/internal/server/cluster"
	"mend/internal/server/db"
	"mend/internal/server/peers"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

// A site is a database and a bucket that hold one repository, and the first node on them.
type site struct {
	*node
	t           *testing.T
	databaseURL string
	bucket      clustertest.Bucket
	proxy       *clustertest.BucketProxy
	// ahead is how many nanoseconds the nodes' clock is ahead of the bucket's.
	ahead atomic.Int64
}

type node struct {
	t      *testing.T
	dir    string
	origin *cluster.Origin
	store  *gitstore.Store
	repo   *gitstore.Repo
}

const docs model.SourceID = "docs"

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t, databaseURL: clustertest.NewDatabase(t), bucket: clustertest.NewBucket(t)}
	s.proxy = clustertest.NewBucketProxy(t, s.bucket)
	s.node = s.addNode()
	Check(t, s.repo.Create(t.Context(), commitOf(object.ID{})))
	return s
}

func (s *site) addNode() *node { return s.nodeAt(s.databaseURL) }

func (s *site) nodeAt(databaseURL string) *node {
	t, log := s.t, slog.New(slog.DiscardHandler)
	origin := &cluster.Origin{Log: log, Now: func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }}
	origin.Database = Must(db.OpenPostgres(t.Context(), databaseURL))(t)
	origin.Peers = Must(peers.Join(t.Context(), databaseURL, log))(t)
	origin.Bucket = Must(bucket.Open(s.proxy.URL()+"&timeout=2s", os.Getenv))(t)
	t.Cleanup(func() {
		origin.Peers.Close()
		Check(t, origin.Database.Close())
	})
	n := &node{t: t, dir: t.TempDir(), origin: origin}
	n.restart()
	return n
}

// restart forgets all that the node's store holds in memory.
func (n *node) restart() {
	n.store = Must(gitstore.OpenCache(gitstore.RealDisk{}, n.dir, n.origin))(n.t)
	n.repo = n.store.Repo("acme", docs)
}

func (n *node) follow() {
	n.t.Cleanup(Must(n.store.Follow(n.t.Context(), func(context.Context, model.SourceID) error { return nil }))(n.t))
}

func commitOf(tree object.ID) object.Commit {
	return object.Commit{Tree: tree, Author: "ada", Email: "ada@example.com", Time: time.Now(), Message: "Change"}
}

// A change is a stage with a commit that sets the repository's one file.
type change struct {
	*gitstore.Stage
	commit object.Commit
}

func prepare(t *testing.T, repo *gitstore.Repo, text string) change {
	stage := Must(repo.Begin())(t)
	t.Cleanup(stage.Close)
	file := object.Node{Mode: object.ModeFile, ID: Must(stage.PutBlob([]byte(text)))(t)}
	return change{stage, commitOf(stage.PutTree(object.Tree{{Name: "file", Node: file}}))}
}

// commitUnlocked commits as a node does that has lost the lock without knowing it.
func (c change) commitUnlocked(ctx context.Context) error { return Err(c.Commit(ctx, c.commit)) }

func (c change) apply(ctx context.Context) error {
	defer c.Unlock()
	if err := c.Lock(ctx); err != nil {
		return err
	}
	return c.commitUnlocked(ctx)
}

func (n *node) write(text string) {
	n.t.Helper()
	c := prepare(n.t, n.repo, text)
	defer c.Close()
	Check(n.t, c.apply(n.t.Context()))
}

// purge makes text the only version that there has ever been.
func (n *node) purge(text string) {
	ctx, c := n.t.Context(), prepare(n.t, n.repo, text)
	Check(n.t, c.Lock(ctx))
	Must(c.CommitRoot(ctx, c.commit))(n.t)
	c.Close()
	Check(n.t, n.repo.Erase(ctx))
}

// history returns the file's versions, newest first.
func history(repo *gitstore.Repo) (string, error) {
	reader, err := repo.Read()
	if err != nil {
		return "", err
	}
	defer reader.Close()
	var versions []string
	for step, err := range reader.History(reader.Head()) {
		if err != nil {
			return "", err
		}
		file, err := reader.Lookup(step.Tree, "file")
		if err != nil || file.IsZero() {
			return strings.Join(versions, " "), err
		}
		content, err := reader.Blob(file.ID)
		if err != nil {
			return "", err
		}
		versions = append(versions, string(content))
	}
	return strings.Join(versions, " "), nil
}

func (n *node) shows(want string) {
	n.t.Helper()
	Equal(n.t, Must(history(n.repo))(n.t), want)
}

func (n *node) state() gitstore.State { return Must(n.origin.State(n.t.Context(), docs))(n.t) }

// cachedPackfiles returns the paths of the packfiles in the node's cache.
func (n *node) cachedPackfiles() (paths []string) {
	for _, path := range Must(fs.Glob(os.DirFS(n.dir), "*/repos/*/objects/pack/*.pack"))(n.t) {
		paths = append(paths, filepath.Join(n.dir, path))
	}
	return paths
}

// holdsOnlyWhatIsNamed checks that the bucket has exactly as many objects as the repository has packfiles, and all of those.
func (s *site) holdsOnlyWhatIsNamed() {
	s.t.Helper()
	keys := s.bucket.Keys(s.t)
	Equal(s.t, len(keys), len(s.state().Packfiles))
	for _, p := range s.state().Packfiles {
		Equal(s.t, strings.Contains(strings.Join(keys, " "), p.Key), true)
	}
}

// An applierFunc is a step between a change's upload and its transaction.
type applierFunc func(context.Context, gitstore.Update) (gitstore.State, error)

func (f applierFunc) Apply(ctx context.Context, u gitstore.Update) (gitstore.State, error) {
	return f(ctx, u)
}
