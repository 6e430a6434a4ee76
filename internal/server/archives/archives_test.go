package archives_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/archives"
	"mend/internal/server/bucket"
	"mend/internal/server/db"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
	"mend/plan"
)

// A cluster has the real database and bucket, and a clock that a test moves while nothing else runs.
type cluster struct {
	*archives.Store
	t     *testing.T
	proxy *clustertest.BucketProxy
	now   time.Time
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, proxy: clustertest.NewBucketProxy(t, clustertest.NewBucket(t)), now: time.Now().UTC()}
	database := Must(db.OpenPostgres(t.Context(), clustertest.NewDatabase(t)))(t)
	t.Cleanup(func() { Check(t, database.Close()) })
	c.Store = &archives.Store{Bucket: Must(bucket.Open(c.proxy.URL()+"&timeout=1m", os.Getenv))(t), Database: database, Now: func() time.Time { return c.now }}
	return c
}

func (c *cluster) nodeAt(dir string, sharing plan.Sharing) *plan.Planner {
	sharing.Shared = c.Store
	return Must(plan.NewShared(Must(plan.OpenDir(dir, 1<<30))(c.t), sharing, slog.New(slog.DiscardHandler)))(c.t)
}

func (c *cluster) node() *plan.Planner { return c.nodeAt(c.t.TempDir(), plan.Sharing{}) }
func (c *cluster) directNode() *plan.Planner {
	return c.nodeAt(c.t.TempDir(), plan.Sharing{DirectDownloads: true})
}

func newChoice(t *testing.T, kind model.Kind) plan.Choice {
	content := plan.Content{Source: model.NewID[model.SourceID]()}
	content.Repo = Must(gitstore.Open(t.TempDir()))(t).Repo("acme", content.Source)
	commit := object.Commit{Author: "ada", Time: time.Now(), Message: "Test"}
	Check(t, content.Repo.Create(t.Context(), commit))
	stage := Must(content.Repo.Begin())(t)
	defer stage.Close()
	var patch gitstore.Patch
	Check(t, patch.Set("notes.md", object.Node{Mode: object.ModeFile, ID: Must(stage.PutBlob([]byte(content.Source)))(t)}))
	Check(t, stage.Lock(t.Context()))
	commit.Tree = Must(stage.Apply(object.EmptyTree(), &patch))(t)
	Must(stage.Commit(t.Context(), commit))(t)
	content.Tree = commit.Tree
	return plan.Choice{Content: content, Key: "key", Revision: model.Revision{Name: "docs", Kind: kind}}
}

const throughNode = "through the node"

func tryPlan(t *testing.T, node *plan.Planner, choice plan.Choice) (model.Plan, error) {
	return node.Plan(t.Context(), []plan.Choice{choice}, func(model.ArchiveKey) string { return throughNode })
}

func planOf(t *testing.T, node *plan.Planner, choice plan.Choice) (hash, link string) {
	t.Helper()
	planned := Must(tryPlan(t, node, choice))(t)
	return planned.Sources[0].SHA256, planned.GetURLs[choice.Key]
}

func hashOf(t *testing.T, r io.Reader) string {
	return fmt.Sprintf("%x", sha256.Sum256(Must(io.ReadAll(r))(t)))
}

func servedHash(t *testing.T, node *plan.Planner, choice plan.Choice) string {
	t.Helper()
	file, _, err := node.Open(t.Context(), choice.Content)
	Check(t, err)
	defer file.Close()
	return hashOf(t, file)
}

func follow(t *testing.T, link string) (status int, hash string) {
	t.Helper()
	reply, err := http.Get(link)
	Check(t, err)
	defer reply.Body.Close()
	return reply.StatusCode, hashOf(t, reply.Body)
}

func TestWhatOneNodeBuiltAnotherPlansWithoutTheBucketAndFetchesOnce(t *testing.T) {
	t.Parallel()
	c, docs := newCluster(t), newChoice(t, model.Folder)
	first, second, direct := c.node(), c.node(), c.directNode()
	want, link := planOf(t, first, docs)
	Equal(t, link, throughNode)
	Equal(t, len(c.proxy.During(func() {
		for _, node := range []*plan.Planner{first, second, direct} {
			hash, _ := planOf(t, node, docs)
			Equal(t, hash, want)
		}
	})), 0)
	Equal(t, len(c.proxy.During(func() {
		for _, node := range []*plan.Planner{first, second, second} {
			Equal(t, servedHash(t, node, docs), want)
		}
	})), 1)
	Equal(t, first.Built()+second.Built()+direct.Built(), 1)
}

func TestADamagedOrLostArchiveIsBuiltAndSharedAgain(t *testing.T) {
	t.Parallel()
	c, docs := newCluster(t), newChoice(t, model.Folder)
	want, _ := planOf(t, c.node(), docs)
	for _, spoil := range []func(key string) error{
		func(key string) error { return c.Bucket.PutBytes(t.Context(), key, []byte("damaged")) },
		func(key string) error { return c.Bucket.Delete(t.Context(), key) },
	} {
		Check(t, spoil(c.proxy.Keys(t)[0]))
		Equal(t, servedHash(t, c.node(), docs), want)
		next := c.node()
		Equal(t, servedHash(t, next, docs), want)
		Equal(t, next.Built(), 0)
		Equal(t, len(c.proxy.Keys(t)), 1)
	}
}

func TestANodeServesWhatItCanBuildWhileTheBucketIsDown(t *testing.T) {
	t.Parallel()
	c, old, fresh := newCluster(t), newChoice(t, model.Folder), newChoice(t, model.Folder)
	want, _ := planOf(t, c.node(), old)
	c.proxy.FailAll(clustertest.Refuse)
	node := c.directNode()
	Equal(t, servedHash(t, node, old), want)
	want, link := planOf(t, node, fresh)
	Equal(t, link, throughNode)
	Equal(t, servedHash(t, node, fresh), want)
	Equal(t, model.KindOf(node.Forget(old.Source)), model.Unavailable)

	c.proxy.Heal()
	_, link = planOf(t, node, fresh)
	_, hash := follow(t, link)
	Equal(t, hash, want)
}

func TestADirectLinkEndsWithAPurgeAndNoneLeadsToAPersonalSource(t *testing.T) {
	t.Parallel()
	c, docs := newCluster(t), newChoice(t, model.Folder)
	node := c.directNode()
	want, link := planOf(t, node, docs)
	Equal(t, strings.Contains(link, "X-Amz-Expires=900"), true)
	_, hash := follow(t, link)
	Equal(t, hash, want)
	Check(t, c.node().Forget(docs.Source))
	status, _ := follow(t, link)
	Equal(t, status, http.StatusNotFound)

	_, link = planOf(t, node, newChoice(t, model.Memory))
	Equal(t, link, throughNode)
}

func TestAnUploadThatEndsAfterAPurgeIsTakenBack(t *testing.T) {
	t.Parallel()
	c, docs := newCluster(t), newChoice(t, model.Folder)
	late, uploading, planned := c.directNode(), make(chan struct{}), make(chan model.Plan, 1)
	// The proxy holds the upload until its faults are changed.
	c.proxy.FailWith(func(request clustertest.Request) clustertest.Fault {
		if request.Method != http.MethodPut {
			return clustertest.NoFault
		}
		close(uploading)
		return clustertest.Stall
	})
	go func() {
		result, _ := tryPlan(t, late, docs)
		planned <- result
	}()
	<-uploading
	Check(t, c.node().Forget(docs.Source))
	c.proxy.Heal()
	Equal(t, (<-planned).GetURLs[docs.Key], throughNode)
	Equal(t, len(c.proxy.Keys(t)), 0)
	Equal(t, len(Must(c.Database.ListArchives(t.Context()))(t)), 0)
}

func TestANodeDropsItsCopiesWhenToldAndWhenItStarts(t *testing.T) {
	t.Parallel()
	c, docs, dir := newCluster(t), newChoice(t, model.Folder), t.TempDir()
	cached := func() int { return len(Must(filepath.Glob(filepath.Join(dir, "*", "*.tar.gz")))(t)) }
	node := c.nodeAt(dir, plan.Sharing{})
	planOf(t, node, docs)
	Equal(t, cached(), 1)
	Equal(t, len(c.proxy.During(func() { Check(t, node.ForgetLocal(docs.Source)) })), 0)
	Equal(t, cached(), 0)
	servedHash(t, node, docs)
	Equal(t, cached(), 1)
	c.nodeAt(dir, plan.Sharing{})
	Equal(t, cached(), 0)
}

func TestCollectBoundsTheArchivesAndSparesThoseWithLiveLinks(t *testing.T) {
	t.Parallel()
	c, idle, used, ctx := newCluster(t), newChoice(t, model.Folder), newChoice(t, model.Folder), t.Context()
	node := c.directNode()
	left := func(limit model.Size) string {
		Must(c.Collect(ctx, limit))(t)
		return fmt.Sprint(len(c.proxy.Keys(t)), " objects, ", len(Must(c.Database.ListArchives(ctx))(t)), " rows")
	}
	planOf(t, node, idle)
	planOf(t, node, used)
	Must(c.Reserve(ctx, plan.ArchiveName{Group: "source", File: "never-finished"}))(t)
	Check(t, c.Bucket.PutBytes(ctx, "archives/source/late-upload-of-a-dead-node", []byte("purged")))
	Equal(t, left(0), "2 objects, 3 rows")

	c.now = c.now.Add(2 * time.Hour)
	_, link := planOf(t, node, used)
	Equal(t, left(1<<30), "2 objects, 2 rows")
	Equal(t, left(0), "1 objects, 1 rows")
	status, _ := follow(t, link)
	Equal(t, status, http.StatusOK)

	Check(t, c.Bucket.DeleteAll(ctx, ""))
	Equal(t, left(1<<30), "0 objects, 0 rows")
	planOf(t, node, used)
	c.now = c.now.Add(8 * 24 * time.Hour)
	Equal(t, left(1<<30), "0 objects, 0 rows")
}
