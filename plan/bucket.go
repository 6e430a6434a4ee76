package plan

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mend/internal/model"
)

// A Bucket keeps archives under keys of the form group/name. It may lose any of them at any time.
type Bucket interface {
	Get(key string) (io.ReadSeekCloser, error)
	Put(key string) (Upload, error)
	// Drop removes every key of a group. The removal survives a power cut.
	Drop(group string) error
}

// An Upload is a value that is being written to a Bucket. It becomes visible, all at once, on Commit.
type Upload interface {
	io.Writer
	Commit() error
	// Abort drops the value, unless it was committed.
	Abort()
}

// A Dir is a Bucket in a directory. It stays within a size limit by deleting the least recently used files.
type Dir struct {
	path  string
	limit model.Size

	mu sync.Mutex // held to trim; guards size
	// size is an upper bound on the bytes in the directory. Trim makes it exact.
	size model.Size
}

// OpenDir opens the bucket at path, and deletes any unfinished uploads that a crash left there.
func OpenDir(path string, limit model.Size) (*Dir, error) {
	d := &Dir{path: path, limit: limit}
	if err := os.RemoveAll(d.uploads()); err != nil {
		return nil, err
	}
	_, err := d.Trim()
	return d, err
}

func (d *Dir) uploads() string { return filepath.Join(d.path, ".uploads") }

// Get implements Bucket.
func (d *Dir) Get(key string) (io.ReadSeekCloser, error) { return d.open(key) }

func (d *Dir) open(key string) (*os.File, error) {
	path := filepath.Join(d.path, key)
	_ = os.Chtimes(path, time.Time{}, time.Now()) // at worst, it is evicted early
	return os.Open(path)
}

// Put implements Bucket. It creates the directory again if someone has deleted the cache.
func (d *Dir) Put(key string) (Upload, error) {
	if err := os.MkdirAll(d.uploads(), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(d.uploads(), "")
	return &upload{File: file, dir: d, path: filepath.Join(d.path, key)}, err
}

// Drop implements Bucket.
func (d *Dir) Drop(group string) error {
	if err := os.RemoveAll(filepath.Join(d.path, group)); err != nil {
		return err
	}
	dir, err := os.Open(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// dropAll drops every group whose name starts with prefix.
func (d *Dir) dropAll(prefix string) error {
	groups, err := os.ReadDir(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, group := range groups {
		if strings.HasPrefix(group.Name(), prefix) {
			err = errors.Join(err, d.Drop(group.Name()))
		}
	}
	return err
}

// Trim brings the directory within its limit, and returns how much that freed.
func (d *Dir) Trim() (freed model.Size, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	type item struct {
		path string
		fs.FileInfo
	}
	var items []item
	d.size = 0
	// Errors are ignored, because Drop may delete files during the walk.
	_ = filepath.WalkDir(d.path, func(path string, entry fs.DirEntry, err error) error {
		if path == d.uploads() {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				items, d.size = append(items, item{path, info}), d.size+model.Size(info.Size())
			}
		}
		return nil
	})
	slices.SortFunc(items, func(a, b item) int { return a.ModTime().Compare(b.ModTime()) })
	for _, it := range items {
		if d.size <= d.limit {
			break
		}
		err = errors.Join(err, os.RemoveAll(it.path))
		d.size, freed = d.size-model.Size(it.Size()), freed+model.Size(it.Size())
	}
	return freed, err
}

func (d *Dir) grow(by model.Size) (err error) {
	d.mu.Lock()
	d.size += by
	over := d.size > d.limit
	d.mu.Unlock()
	if over {
		_, err = d.Trim()
	}
	return err
}

type upload struct {
	*os.File
	dir  *Dir
	path string
}

func (u *upload) Commit() error {
	size, err := u.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, u.Close(), os.MkdirAll(filepath.Dir(u.path), 0o700)); err != nil {
		return err
	}
	if err := os.Rename(u.Name(), u.path); err != nil {
		return err
	}
	return u.dir.grow(model.Size(size))
}

// Abort ignores errors, because OpenDir removes leftover uploads at the next start.
func (u *upload) Abort() { _, _ = u.Close(), os.Remove(u.Name()) }
