package treecache

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"mend/internal/content/disk"
	"mend/internal/content/unpack"
	"mend/internal/model"
)

type fixture struct {
	*testing.T
	Cache
	downloads int
}

func newFixture(t *testing.T, limit model.Size) *fixture {
	f := &fixture{T: t, Cache: Cache{Dir: filepath.Join(t.TempDir(), "trees"), Limit: limit}}
	t.Cleanup(func() { f.must(disk.Remove(f.Dir)) })
	return f
}

func (f *fixture) must(errs ...error) {
	f.Helper()
	if err := errors.Join(errs...); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) newHolder() string {
	f.Helper()
	holder := filepath.Join(f.TempDir(), model.NewID[string]())
	f.must(os.WriteFile(holder, nil, 0o600))
	return holder
}

// archiveOf returns an archive of one file that holds text.
func (f *fixture) archiveOf(text string) unpack.Archive {
	f.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	out := tar.NewWriter(zipped)
	f.must(out.AddFS(fstest.MapFS{"f": {Data: []byte(text)}}), out.Close(), zipped.Close())
	return unpack.Archive{
		SHA256: fmt.Sprintf("%x", sha256.Sum256(packed.Bytes())), Bytes: model.Size(packed.Len()), Files: 1, UnpackedBytes: model.Size(len(text)),
		Fetch: func(_ context.Context, w io.Writer) error {
			f.downloads++
			_, err := w.Write(packed.Bytes())
			return err
		},
	}
}

// get returns the cached file that holds text, and a new holder of it.
func (f *fixture) get(text string) (file, holder string) {
	f.Helper()
	holder = f.newHolder()
	tree, err := f.GetArchive(f.Context(), f.archiveOf(text), holder)
	f.must(err)
	file = filepath.Join(tree, "f")
	if got, err := os.ReadFile(file); string(got) != text {
		f.Fatalf("got %q, %v, want %q", got, err, text)
	}
	return file, holder
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestTreeIsDownloadedOnceUntilAltered(t *testing.T) {
	t.Parallel()
	f := newFixture(t, DefaultLimit)
	f.get("true")
	file, _ := f.get("true")
	if f.downloads != 1 {
		t.Errorf("%d downloads", f.downloads)
	}
	f.must(os.Chmod(file, 0o644), os.WriteFile(file, []byte("fake"), 0))
	f.get("true")
	f.must(f.Trim())
	if !exists(file) {
		t.Error("the altered tree was taken from the workspaces that hold it")
	}
}

func TestTrimDropsTheOldestThatNothingHolds(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 5*blockSize) // room for two
	var files, holders []string
	for i, text := range []string{"held", "older", "newer"} {
		file, holder := f.get(text)
		files, holders = append(files, file), append(holders, holder)
		f.must(os.Chtimes(filepath.Join(file, "../../seal"), time.Time{}, time.Unix(int64(1+i), 0)))
	}
	f.must(os.Remove(holders[1]), os.Remove(holders[2]), f.Trim())
	for i, want := range []bool{true, false, true} {
		if exists(files[i]) != want {
			t.Errorf("entry %d: kept is not %v", i, want)
		}
	}
}

func TestHashCannotNameAnotherDirectory(t *testing.T) {
	t.Parallel()
	f := newFixture(t, DefaultLimit)
	if _, err := f.GetArchive(t.Context(), unpack.Archive{SHA256: "../x"}, "holder"); model.KindOf(err) != model.Invalid {
		t.Errorf("got %v", err)
	}
}
