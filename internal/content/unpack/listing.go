package unpack

import (
	"io/fs"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"mend/gitstore/object"
	"mend/internal/content/disk"
	"mend/internal/model"
)

// ErrAltered reports a tree on this machine that is not as it was written.
var ErrAltered = model.Damaged.Errorf("its copy on this machine was altered")

// A Listing is what a tree on disk should hold, and how each entry looked when it was last known to be right.
type Listing struct {
	Tree object.ID
	// Dirs start with the root.
	Dirs []*ListedDir
	// Downloaded is the size of the files that did not come from a base.
	Downloaded model.Size
}

// A ListedDir is one directory of a Listing.
type ListedDir struct {
	Path model.Path
	Mark Mark
	// Content is the Git tree. Marks has one for each of its entries, which is zero for a directory.
	Content []byte
	Marks   []Mark
}

func (d *ListedDir) entries() (object.Tree, error) {
	entries, err := object.ParseTree(d.Content)
	if err != nil || len(entries) != len(d.Marks) {
		return nil, ErrAltered
	}
	return entries, nil
}

// A Mark is what stat says of an entry. No program can set Changed back, so an entry with the same Mark is the same.
type Mark struct {
	Mode, Owner       uint32
	Size              int64
	Modified, Changed int64
}

func markFrom(stat *unix.Stat_t) Mark {
	return Mark{uint32(stat.Mode), stat.Uid, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()} //nolint:unconvert // the mode's type differs between systems
}

func markOf(path string) (Mark, error) {
	var stat unix.Stat_t
	if err := disk.At(path, func(dir int, rest string) error { return unix.Fstatat(dir, rest, &stat, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return Mark{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return markFrom(&stat), nil
}

// sameButForLinks reports whether making or removing a hard link would explain the difference.
func (m Mark) sameButForLinks(other Mark) bool {
	other.Changed = m.Changed
	return m == other
}

// check returns the present mark of a file or link, or ErrAltered. A hard link changes a file's mark just as a write that was
// covered up does, so in that case it reads the file.
func (d *directory) check(entry object.TreeEntry, was Mark) (Mark, error) {
	now, err := d.mark(entry.Name)
	if err == nil && (now == was || entry.Mode.IsFile() && now.sameButForLinks(was) && d.holds(entry, now.Size)) {
		return now, nil
	}
	return Mark{}, ErrAltered
}

func (d *directory) holds(entry object.TreeEntry, size int64) bool {
	in, err := d.open(entry.Name, unix.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer in.closeRead()
	sum := object.NewHasher(object.TypeBlob, size)
	return in.copyTo(sum, size) == nil && sum.ID() == entry.ID
}

// Check fails with ErrAltered unless the tree is as it was written. If it had to read files, it renews their marks in the
// Listing and says so; a caller that saves those spares the next check the reading.
func (l Local) Check() (renewed bool, err error) {
	var (
		group errgroup.Group
		taken atomic.Int64
		read  atomic.Bool
	)
	dirs := l.Listing.Dirs
	for range min(runtime.GOMAXPROCS(0), maxWriters) {
		group.Go(func() error {
			for i := taken.Add(1); i <= int64(len(dirs)); i = taken.Add(1) {
				if renewed, err := l.checkDir(dirs[i-1]); err != nil {
					taken.Store(int64(len(dirs)))
					return ErrAltered
				} else if renewed {
					read.Store(true)
				}
				// A check runs beside a launch's other steps, each of which would otherwise wait 10 ms for a processor.
				runtime.Gosched()
			}
			return nil
		})
	}
	err = group.Wait()
	return read.Load(), err
}

// checkDir lists nothing: a name that is added or removed changes the directory's own mark.
func (l Local) checkDir(listed *ListedDir) (renewed bool, err error) {
	entries, err := listed.entries()
	if err != nil {
		return false, err
	}
	dir, err := openDir(filepath.Join(l.Dir, string(listed.Path)))
	if err != nil {
		return false, err
	}
	defer dir.close()
	if now, err := (handle{fd: dir.fd, dir: dir}).mark(); err != nil || now != listed.Mark {
		return false, ErrAltered
	}
	for i, entry := range entries {
		if entry.IsDir() {
			continue
		}
		now, err := dir.check(entry, listed.Marks[i])
		if err != nil {
			return false, err
		}
		renewed, listed.Marks[i] = renewed || now != listed.Marks[i], now
	}
	return renewed, nil
}
