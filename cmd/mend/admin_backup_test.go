package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mend/internal/testing/clustertest"
	"mend/internal/testing/testenv"
)

func TestABackupAndARestoreFailWholeWhileTheBucketIsDown(t *testing.T) {
	t.Parallel()
	program, dir := testenv.Need(t, "mend"), t.TempDir()
	behindProxy := func() (clustertest.Storage, *clustertest.BucketProxy) {
		storage := clustertest.NewStorage(t)
		proxy := clustertest.NewBucketProxy(t, storage.Bucket)
		storage.Bucket = proxy.Bucket
		return storage, proxy
	}
	refuse := func(proxy *clustertest.BucketProxy, method string) {
		proxy.FailWith(func(request clustertest.Request) clustertest.Fault {
			if request.Method == method && !strings.HasSuffix(request.Path, "/cluster-id") {
				return clustertest.Refuse
			}
			return clustertest.NoFault
		})
	}
	storage, proxy := behindProxy()
	cluster := clustertest.StartOn(t, storage, program, 1)
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "guide.md"), []byte("a guide"), 0o600))
	cluster.Mend(t, "folder", "push", "docs", dir, "--create")
	node, backup := cluster.Nodes[0], filepath.Join(dir, "backup")
	testenv.Check(t, node.Wipe())
	admin := func(on clustertest.Storage, command string, succeeds bool, says string) {
		t.Helper()
		cmd := node.AtHost("admin", command, backup)
		cmd.Env = append(cmd.Env, on.Env()...)
		if out, err := cmd.CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(out), says) {
			t.Fatalf("mend admin %s should say %q, and gave %v:\n%s", command, says, err, out)
		}
	}

	refuse(proxy, http.MethodGet)
	admin(storage, "backup", false, "bucket is unavailable")
	testenv.Equal(t, len(testenv.Must(os.ReadDir(backup))(t)), 0)
	proxy.Heal()
	admin(storage, "backup", true, "1 repository")

	storage, proxy = behindProxy()
	refuse(proxy, http.MethodPut)
	admin(storage, "restore", false, "bucket is unavailable")
	testenv.Equal(t, clustertest.Query(t, storage.DatabaseURL, "SELECT count(*) FROM orgs")[0][0], "0")
	proxy.Heal()
	admin(storage, "restore", true, "in 1 repository, and the database: 0 problems")
}
