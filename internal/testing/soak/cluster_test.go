package soak

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"mend/internal/model"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

// A cluster is mend serve as several processes behind HAProxy, with a proxy before the bucket.
type cluster struct {
	*clustertest.Cluster
	t *testing.T
}

// startCluster uses the PostgreSQL and the MinIO that the tests share.
func startCluster(t *testing.T, nodes int) cluster {
	return startClusterOn(t, clustertest.NewStorage(t), nodes)
}

// startClusterWithOwnDatabase starts one whose Postgres the test may stop.
func startClusterWithOwnDatabase(t *testing.T, nodes int) cluster {
	postgres := clustertest.StartPostgres(t)
	storage := clustertest.Storage{DatabaseURL: postgres.NewDatabase(t), Bucket: clustertest.NewBucket(t), Keys: filepath.Join(t.TempDir(), "keys")}
	c := startClusterOn(t, storage, nodes)
	c.Postgres = postgres
	return c
}

func startClusterOn(t *testing.T, storage clustertest.Storage, nodes int) cluster {
	proxy := clustertest.NewBucketProxy(t, storage.Bucket)
	storage.Bucket = proxy.Bucket
	c := cluster{clustertest.StartOn(t, storage, Must(build())(t), nodes), t}
	c.Proxy = proxy
	return c
}

// at returns the owner, who connects to the balancer's address or to a node's. Failing to connect is an outage.
func (c cluster) at(address string) user {
	u := door{address, c.HostKey}.as(c.t, c.Owner)
	dial := u.Dial
	u.Dial = func(ctx context.Context) (io.ReadWriteCloser, error) {
		stream, err := dial(ctx)
		if err != nil && !strings.Contains(err.Error(), "unable to authenticate") {
			err = model.Unavailable.Errorf("no connection: %v", err)
		}
		return stream, err
	}
	return u
}

func (c cluster) on(node int) user { return c.at(c.Nodes[node].SSH) }

// check holds each node to mend admin check, and to a log without the password of the database.
func (c cluster) check() {
	c.t.Helper()
	for _, node := range c.Nodes {
		c.administer(node, "check")
		if strings.Contains(node.Log(), clustertest.DatabasePassword) {
			c.t.Errorf("%s has logged the database's password", node.Name)
		}
	}
}

func (c cluster) administer(node *clustertest.Node, command string) {
	c.t.Helper()
	if out, err := node.AtHost("admin", command).CombinedOutput(); err != nil {
		c.t.Fatalf("mend admin %s on %s: %v\n%s", command, node.Name, err, out)
	}
}

func isOutage(err error) bool { return model.KindOf(err) == model.Unavailable }

// onceServed repeats work for as long as it meets an outage.
func onceServed(t *testing.T, work func() error) {
	t.Helper()
	var err error
	Eventually(func() bool {
		err = work()
		return !isOutage(err)
	})
	Check(t, err)
}

// outageLimit tells an outage that ends a request from one that makes it hang. The server's own limits are under a third of it.
const outageLimit = 30 * time.Second

// impatient returns u for requests that have to end within outageLimit.
func (u user) impatient(t *testing.T) user {
	ctx, cancel := context.WithTimeoutCause(u.ctx, outageLimit, errors.New("the request hangs"))
	t.Cleanup(cancel)
	u.ctx = ctx
	return u
}

// A secret is content that no compression changes, so that a piece of it can be found in packfiles and archives.
type secret string

const secretSize = 192 << 10

func newSecret(stream int) secret { return secret(noise(random(stream), secretSize)) }

func (s secret) isIn(content []byte) bool {
	// A compressor's framing may split one piece, but not both.
	return bytes.Contains(content, []byte(s[80<<10:][:32])) || bytes.Contains(content, []byte(s[81<<10:][:32]))
}

func anyIn(secrets []secret, content []byte) bool {
	return slices.ContainsFunc(secrets, func(s secret) bool { return s.isIn(content) })
}

// objectsHolding names the bucket's objects that have any of the secrets.
func (c cluster) objectsHolding(secrets ...secret) (keys []string) {
	c.t.Helper()
	ctx, b := c.t.Context(), c.Bucket
	for found := range b.Client.ListObjectsIter(ctx, b.Name, minio.ListObjectsOptions{Prefix: b.Prefix + "/", Recursive: true}) {
		if Check(c.t, found.Err); found.Size < secretSize {
			continue
		}
		object := Must(b.Client.GetObject(ctx, b.Name, found.Key, minio.GetObjectOptions{}))(c.t)
		content, err := io.ReadAll(object)
		if minio.ToErrorResponse(err).Code != minio.NoSuchKey {
			Check(c.t, errors.Join(err, object.Close()))
		}
		if anyIn(secrets, content) {
			keys = append(keys, strings.TrimPrefix(found.Key, b.Prefix+"/"))
		}
	}
	return keys
}

// filesHolding names the files of a node's cache that have any of the secrets.
func (c cluster) filesHolding(node *clustertest.Node, secrets ...secret) (paths []string) {
	c.t.Helper()
	Check(c.t, filepath.WalkDir(node.Data, func(path string, entry fs.DirEntry, err error) error {
		var content []byte
		if err == nil && entry.Type().IsRegular() {
			content, err = os.ReadFile(path)
		}
		if anyIn(secrets, content) {
			paths = append(paths, path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // the node is at work
		}
		return err
	}))
	return paths
}

// awaitErased waits until neither the bucket nor any node has any of the secrets.
func (c cluster) awaitErased(secrets ...secret) {
	c.t.Helper()
	var places []string
	if !Eventually(func() bool {
		places = c.objectsHolding(secrets...)
		for _, node := range c.Nodes {
			places = append(places, c.filesHolding(node, secrets...)...)
		}
		return len(places) == 0
	}) {
		c.t.Fatalf("purged content is left in %v", places)
	}
}
