package treetest

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mend/internal/content/disk"
	"mend/internal/testing/testenv"
)

// Dir returns a temporary directory that may come to hold read-only ones.
func Dir(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() { testenv.Check(t, disk.Remove(dir)) })
	return dir
}

// Holds fails the test unless dir has exactly these files.
func Holds(t testing.TB, dir string, want Files) {
	t.Helper()
	got := Files{}
	testenv.Check(t, disk.Walk(dir, func(entry disk.Entry, err error) error {
		switch path := filepath.Join(dir, entry.Path); {
		case err != nil, entry.Type().IsDir():
		case entry.Type() == fs.ModeSymlink:
			got[entry.Path+"@"], err = disk.Readlink(path)
		default:
			if entry.Mode()&0o100 != 0 {
				entry.Path += "*"
			}
			file := testenv.Must(disk.OpenFile(path, os.O_RDONLY, 0))(t)
			defer file.Close()
			got[entry.Path] = string(testenv.Must(io.ReadAll(file))(t))
		}
		return err
	}))
	if !maps.Equal(got, want) {
		t.Errorf("%s holds %.80q, want %.80q", dir, got, want)
	}
}

// Forge overwrites the start of a read-only file, and puts back its mode and its modification time.
func Forge(t testing.TB, path, text string) {
	t.Helper()
	before := testenv.Must(os.Stat(path))(t)
	LetTheClockTick(t)
	testenv.Check(t, os.Chmod(path, 0o600))
	file := testenv.Must(os.OpenFile(path, os.O_WRONLY, 0))(t)
	testenv.Must(file.WriteString(text))(t)
	testenv.Check(t, file.Close())
	testenv.Check(t, os.Chtimes(path, time.Time{}, before.ModTime()))
	testenv.Check(t, os.Chmod(path, before.Mode()))
}

// LetTheClockTick returns once the file system's clock, which moves in steps, gives a later time than it has so far.
func LetTheClockTick(t testing.TB) {
	t.Helper()
	probe := filepath.Join(t.TempDir(), "probe")
	now := func() time.Time {
		testenv.Check(t, os.WriteFile(probe, []byte("x"), 0o600))
		return testenv.Must(os.Stat(probe))(t).ModTime()
	}
	for start := now(); !now().After(start); {
		time.Sleep(time.Millisecond)
	}
}
