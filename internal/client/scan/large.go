package scan

import (
	"cmp"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"mend/gitstore/object"
	"mend/internal/content/credential"
	"mend/internal/model"
)

// IsLarge reports whether f is over the limit of the source's kind. Such a file is read in pieces, by Hash and Deflate.
func (d *Dir) IsLarge(f *File) bool { return f.Size() > d.policy.MaxFileSize }

func (w *walker) setAside(f File) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dir.large = append(w.dir.large, f)
}

// TakeLarge moves files that Walk skipped for their size from Skipped to Files: those of up to limit bytes, and those that the
// source already holds as they are. stored returns the id of the source's large file at a path, or the zero id.
func (d *Dir) TakeLarge(limit model.Size, stored func(model.Path) object.ID) error {
	if len(d.large) == 0 {
		return nil
	}
	slices.SortFunc(d.large, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	d.loadCachedIDs(d.large)
	var left []File
	taken := map[string]bool{}
	for _, f := range d.large {
		mayBeStored := f.Size() <= model.MaxFileLimit && !stored(f.Path).IsZero()
		if f.ID.IsZero() && (f.Size() <= limit || mayBeStored) {
			if err := d.Hash(&f); err != nil {
				return err
			}
		}
		if f.Size() <= limit || mayBeStored && f.ID == stored(f.Path) {
			if err := f.Path.CheckLimits(); err != nil {
				return err
			}
			d.Files, taken[model.Escape(string(f.Path))] = append(d.Files, f), true
		} else {
			left = append(left, f)
		}
	}
	d.large, d.Skipped = left, slices.DeleteFunc(d.Skipped, func(s model.Skipped) bool { return taken[s.Path] })
	d.sort()
	return d.policy.CheckTotals(len(d.Files), d.Size())
}

// Hash sets the id of a large file.
func (d *Dir) Hash(f *File) error {
	began := time.Now()
	return d.readLarge(f, func(content io.Reader) (err error) {
		var keys keyFinder
		f.ID, err = object.HashFrom(io.TeeReader(content, &keys), f.stamp.size)
		f.cacheable, f.holdsKey = err == nil && f.stamp.trustworthyAt(began), keys.found
		return err
	})
}

// Deflate writes what follows the header in the entry of a large file, which must have its id.
func (d *Dir) Deflate(to io.Writer, f *File, how object.Compression) error {
	return d.readLarge(f, func(content io.Reader) error { return how.Deflate(to, content, f.stamp.size, f.ID) })
}

// readLarge hands a file to read, and fails if the file is not as Walk saw it, before or afterwards.
func (d *Dir) readLarge(f *File, read func(io.Reader) error) error {
	local := d.local(f.Path)
	fd, err := open(local, d.noFollow()|unix.O_NONBLOCK)
	if err != nil {
		return unreadable(local, err)
	}
	file := os.NewFile(uintptr(fd), local)
	defer file.Close()
	unchanged := func() bool {
		now, err := stampOf(fd)
		return err == nil && now == f.stamp
	}
	if unchanged() {
		err = read(file)
	}
	switch {
	case !unchanged():
		f.cacheable = false
		return changedDuringRead(local, "changed")
	case model.KindOf(err) == model.Internal:
		f.cacheable = false
		return unreadable(local, err)
	}
	return err
}

// A keyFinder looks for a private key in what is written to it.
type keyFinder struct {
	found bool
	// window starts with the end of the previous piece, for a key that starts in one piece and goes on in the next.
	window []byte
}

func (k *keyFinder) Write(p []byte) (int, error) {
	const overlap = 1 << 10
	k.window = append(k.window, p...)
	k.found = k.found || credential.HoldsKey(k.window)
	k.window = append(k.window[:0], k.window[max(len(k.window)-overlap, 0):]...)
	return len(p), nil
}
