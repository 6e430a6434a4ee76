package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mend/internal/testing/clustertest"
	"mend/internal/testing/servicetest"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
)

// wantOutput runs cmd, which must end as succeeds says and print text. It must not print the database's password.
func wantOutput(t *testing.T, cmd *exec.Cmd, succeeds bool, text string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if (err == nil) != succeeds || !strings.Contains(string(out), text) || strings.Contains(string(out), clustertest.DatabasePassword) {
		t.Errorf("%s: got %v, want %q in:\n%s", cmd.Args[1:3], err, text, out)
	}
}

func withEnv(cmd *exec.Cmd, variables ...string) *exec.Cmd {
	cmd.Env = append(cmd.Env, variables...)
	return cmd
}

var noCluster = []string{"MEND_DATABASE_URL=", "MEND_BUCKET_URL=", "MEND_KEYS="}

func TestNodesStartTogetherAndAreAdministered(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, testenv.Need(t, "mend"), 3)
	first, second := c.Nodes[0], c.Nodes[1]
	testenv.Equal(t, strings.Count(first.Log()+second.Log()+c.Nodes[2].Log(), `"first start"`), 1)

	files := t.TempDir()
	testenv.Check(t, os.WriteFile(filepath.Join(files, "a.md"), []byte("kept"), 0o600))
	first.Mend(t, "folder", "push", "docs", files, "--create")
	first.Mend(t, "folder", "rm", "docs", "--yes")
	first.Mend(t, "project", "create", "api")
	wantOutput(t, c.Command("project", "select", "api", "--host-path", files), false, "no host paths")

	// The cache of a running node is enough to reach it.
	wantOutput(t, withEnv(second.AtHost("admin", "login-link", "ada"), noCluster...), true, "http://"+c.HTTP+"/login/")
	var removed []wire.RemovedSource
	testenv.Check(t, json.Unmarshal(testenv.Must(second.AtHost("admin", "removed", "--json").Output())(t), &removed))
	testenv.Equal(t, len(removed), 1)
	wantOutput(t, exec.Command(testenv.Need(t, "git"), "--git-dir", removed[0].Repository, "show", "main:a.md"), true, "kept")
	wantOutput(t, second.AtHost("admin", "check"), true, "0 problems")
	wantOutput(t, second.AtHost("admin", "reset-keys"), false, "a node of this cluster is running")

	testenv.Check(t, second.Stop())
	addOwner := second.AtHost("admin", "add-owner", "bo", "--key", "-")
	addOwner.Stdin = strings.NewReader(servicetest.PublicKey(servicetest.NewKey(t)))
	wantOutput(t, addOwner, true, "signs in as")
	wantOutput(t, first.Command("member", "list"), true, "bo")
	wantOutput(t, second.AtHost("admin", "check"), true, "0 problems")
	wantOutput(t, withEnv(second.AtHost("admin", "check"), noCluster...), false, "is the cache of a cluster's node")
}

func TestServeRefusesHalfACluster(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, testenv.Need(t, "mend"), 1)
	node, single := c.Nodes[0], t.TempDir()
	testenv.Check(t, node.Stop())
	testenv.Check(t, os.WriteFile(filepath.Join(single, "mend.db"), []byte("data"), 0o600))
	for text, variables := range map[string][]string{
		"a cluster needs --bucket (MEND_BUCKET_URL) and --keys": {"MEND_BUCKET_URL=", "MEND_KEYS="},
		"is the cache of a cluster's node":                      noCluster,
		"--direct-downloads needs a bucket":                     append([]string{"MEND_DIRECT_DOWNLOADS=true"}, noCluster...),
		"holds the data of a single server":                     {"MEND_DATA=" + single},
		"colocated mode is for one machine":                     {"MEND_SESSION_STORE=colocated"},
		"which may be deleted":                                  {"MEND_KEYS=" + filepath.Join(node.Data, "keys")},
		"every node needs the same keys":                        {"MEND_KEYS=" + t.TempDir(), "MEND_DATABASE_URL=" + c.DatabaseURL + "\r"},
		"not an IP address":                                     {"MEND_TRUSTED_PROXIES=balancer"},
		"password":                                              {"MEND_DATABASE_URL=" + strings.Replace(c.DatabaseURL, clustertest.DatabasePassword, clustertest.DatabasePassword+"x", 1)},
	} {
		// The address cannot be listened on, so a server that is not refused ends too.
		wantOutput(t, withEnv(node.AtHost("serve", "--ssh", "127.0.0.1:99999"), variables...), false, text)
	}
}

func TestANodeServesWhileItDrains(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, testenv.Need(t, "mend"), 1, "--drain", "1h")
	node := c.Nodes[0]
	testenv.Check(t, syscall.Kill(node.PID(), syscall.SIGTERM))
	testenv.Equal(t, eventually(func() bool { return !node.Ready() }), true)
	node.Mend(t, "project", "create", "api")
	testenv.Equal(t, node.Running(), true)
}

func TestANodeIsReadyOnlyWithItsDatabase(t *testing.T) {
	t.Parallel()
	c := clustertest.StartWithFaults(t, testenv.Need(t, "mend"), 1)
	node := c.Nodes[0]
	c.Proxy.FailAll(clustertest.Refuse)
	testenv.Equal(t, node.Ready(), true)
	c.Postgres.Stop(t)
	testenv.Equal(t, node.Ready(), false)
	wantOutput(t, node.Command("project", "list"), false, "database")
	c.Postgres.Start(t)
	testenv.Equal(t, eventually(node.Ready), true)
	node.Mend(t, "project", "list")
}
