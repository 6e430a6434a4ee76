package clustertest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/crypto/ssh"

	"mend/internal/testing/testenv"
)

// Storage is what the nodes of one cluster share.
type Storage struct {
	DatabaseURL string
	Bucket      Bucket
	// Keys is a directory, which the first start makes.
	Keys string
}

// NewStorage returns empty storage on the servers that the tests share.
func NewStorage(t testing.TB) Storage {
	t.Helper()
	return Storage{NewDatabase(t), NewBucket(t), filepath.Join(t.TempDir(), "keys")}
}

// Env returns the variables that make mend serve a node, and that lead mend admin to the cluster.
// A node stops without waiting for its balancer, unless it is given --drain.
func (s Storage) Env() []string {
	return append(BucketEnv(), "MEND_DATABASE_URL="+s.DatabaseURL, "MEND_BUCKET_URL="+s.Bucket.URL(), "MEND_KEYS="+s.Keys, "MEND_DRAIN=0s")
}

// Content returns the bytes of every object and of every table's rows, each under a name that says where they are.
func (s Storage) Content(t testing.TB) map[string][]byte {
	t.Helper()
	content := map[string][]byte{}
	for key, object := range s.Bucket.Objects(t) {
		content["object "+key] = object
	}
	for table, rows := range testenv.Must(dumpTables(s.DatabaseURL))(t) {
		content["table "+table] = rows
	}
	return content
}

// A Cluster is some runs of mend serve behind HAProxy. It has the organization acme, which ada owns.
type Cluster struct {
	Storage
	Nodes []*Node
	// SSH and HTTP are the balancer's addresses.
	SSH, HTTP string
	// Owner is ada's private key, which is also in the file OwnerKey.
	Owner    ssh.Signer
	OwnerKey string
	// HostKey is the fingerprint that every node has.
	HostKey string
	// Postgres and Proxy are nil unless StartWithFaults made the cluster.
	Postgres *Postgres
	Proxy    *BucketProxy

	program, dir string
	flags        []string
}

// Start runs program, which is mend, as the nodes of a new cluster on the servers that the tests share. Each gets flags.
func Start(t testing.TB, program string, nodes int, flags ...string) *Cluster {
	t.Helper()
	return StartOn(t, NewStorage(t), program, nodes, flags...)
}

// StartWithFaults is Start on servers that are this test's own and sync to disk, with a proxy before the bucket.
func StartWithFaults(t testing.TB, program string, nodes int, flags ...string) *Cluster {
	t.Helper()
	postgres, proxy := StartPostgres(t), NewBucketProxy(t, StartMinIO(t).NewBucket(t))
	c := StartOn(t, Storage{postgres.NewDatabase(t), proxy.Bucket, filepath.Join(t.TempDir(), "keys")}, program, nodes, flags...)
	c.Postgres, c.Proxy = postgres, proxy
	return c
}

// StartOn is Start on storage that the caller has made. The nodes start together.
func StartOn(t testing.TB, storage Storage, program string, nodes int, flags ...string) *Cluster {
	t.Helper()
	c := &Cluster{Storage: storage, SSH: freeAddr(t), HTTP: freeAddr(t), program: program, dir: scratchFor(t), flags: flags}
	c.makeOwnerKey(t)
	for i := range nodes {
		c.Nodes = append(c.Nodes, c.newNode(t, fmt.Sprint("node", i+1)))
	}
	started := make(chan error, nodes)
	for _, node := range c.Nodes {
		go func() { started <- node.Start() }()
	}
	for range nodes {
		if err := <-started; err != nil {
			t.Errorf("%v", err)
		}
	}
	if slices.ContainsFunc(c.Nodes, func(n *Node) bool { return !n.Running() }) {
		t.Fatal("the cluster did not start")
	}
	hostKey := testenv.Must(os.ReadFile(filepath.Join(c.Keys, "ssh_host_ed25519_key")))(t)
	c.HostKey = ssh.FingerprintSHA256(testenv.Must(ssh.ParsePrivateKey(hostKey))(t).PublicKey())
	c.startHAProxy(t)
	return c
}

func freeAddr(t testing.TB) string {
	t.Helper()
	return testenv.Must(testenv.FreeAddr())(t)
}

func (c *Cluster) makeOwnerKey(t testing.TB) {
	t.Helper()
	_, key, err := ed25519.GenerateKey(nil)
	testenv.Check(t, err)
	c.Owner, c.OwnerKey = testenv.Must(ssh.NewSignerFromKey(key))(t), filepath.Join(c.dir, "ada")
	testenv.Check(t, os.WriteFile(c.OwnerKey, pem.EncodeToMemory(testenv.Must(ssh.MarshalPrivateKey(key, ""))(t)), 0o600))
	testenv.Check(t, os.WriteFile(c.OwnerKey+".pub", ssh.MarshalAuthorizedKey(c.Owner.PublicKey()), 0o600))
}

// LoginEnv returns the variables that sign ada in at an SSH address: the balancer's, or a node's.
func (c *Cluster) LoginEnv(addr string) []string {
	return []string{"MEND_SERVER=acme@" + addr, "MEND_IDENTITY=" + c.OwnerKey, "MEND_HOST_KEY=" + c.HostKey}
}

func (c *Cluster) command(env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(c.program, args...)
	cmd.Dir = c.dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(c.dir, "home"), "USER=ada", "GIT_CONFIG_NOSYSTEM=1"}, env...)
	return cmd
}

// Command prepares a run of mend as ada, through the balancer.
func (c *Cluster) Command(args ...string) *exec.Cmd { return c.command(c.LoginEnv(c.SSH), args...) }

// Mend runs Command, which must succeed, and returns its standard output.
func (c *Cluster) Mend(t testing.TB, args ...string) string {
	t.Helper()
	return output(t, c.Command(args...))
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}
