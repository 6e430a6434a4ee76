package script

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/rogpeppe/go-internal/testscript"
)

func cmdLosePackfiles(ts *testscript.TestScript, _ []string) {
	s := scriptOf(ts)
	for data := range s.dataDirs {
		files, err := filepath.Glob(filepath.Join(data, "store", "*", "repos", "*.git", "objects", "pack", "*"))
		ts.Check(err)
		for _, file := range files {
			ts.Check(os.Remove(file))
		}
	}
	if s.storage == nil {
		return
	}
	bucket := s.storage.Bucket
	for _, key := range bucket.Keys(s.t) {
		if strings.HasPrefix(key, "packs/") {
			ts.Check(bucket.Client.RemoveObject(s.t.Context(), bucket.Name, bucket.Prefix+"/"+key, minio.RemoveObjectOptions{}))
		}
	}
}

// cmdStoreGit runs git in the stored repository of one of acme's sources. A node's copy may be behind, so
// on a cluster it reads a new backup.
func cmdStoreGit(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: store-git KINDS/NAME ARG...")
	}
	s, data := scriptOf(ts), dataDir(ts)
	if s.storage != nil {
		data = s.t.TempDir()
		ts.Check(ts.Exec("mend", "admin", "backup", data))
		// Opening it makes the links from names to repositories.
		ts.Check(ts.Exec("env", "-u", "MEND_DATABASE_URL", "-u", "MEND_BUCKET_URL", "-u", "MEND_KEYS", "mend", "admin", "check", "--data", data))
	}
	repo := filepath.Join(data, "store", "acme", args[0]+".git")
	_, err := os.Stat(repo)
	ts.Check(err)
	if err := ts.Exec("git", append([]string{"-C", repo}, args[1:]...)...); neg != (err != nil) {
		ts.Fatalf("git ended with %v", err)
	}
}
