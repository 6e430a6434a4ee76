// Package disk copies, compares and removes whole directories on the client's machine.
package disk

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Within reports whether path is dir or lies below it. It compares text, so both should be Real.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Real returns path as an absolute one without symbolic links. Its last parts need not exist.
func Real(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	parent, err := Real(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// Remove is os.RemoveAll for a tree that may hold read-only directories. It follows no link.
func Remove(dir string) error {
	// Make each directory writable before Walk opens it. Errors are ignored here, because the removal reports them.
	_ = Walk(dir, func(entry Entry, err error) error {
		if err == nil && entry.Type().IsDir() {
			_ = unix.Fchmodat(entry.parent, entry.name, 0o700, 0)
		}
		return nil
	})
	if len(dir) < unix.PathMax {
		return os.RemoveAll(dir)
	}
	return removeLong(dir)
}

// removeLong is os.RemoveAll for a path that is itself too long for a system call.
func removeLong(path string) error {
	info, err := Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Type().IsDir():
		return atPath("unlink", path, func(dir int, rest string) error { return unix.Unlinkat(dir, rest, 0) })
	}
	names, err := readNames(path)
	for _, name := range names {
		err = errors.Join(err, removeLong(filepath.Join(path, name)))
	}
	return errors.Join(err, RemoveEmpty(path))
}

func readNames(path string) ([]string, error) {
	dir, err := OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// A Stamp changes whenever anything in a tree does. It rests on the inodes' change times, which no
// program can set back, so taking one reads no content.
type Stamp string

// StampOf returns the stamp of the tree at dir.
func StampOf(dir string) (Stamp, error) {
	sum := sha256.New()
	err := Walk(dir, func(entry Entry, err error) error {
		if err != nil {
			return err
		}
		name, stat := "", entry.stat
		if entry.Path != "." {
			name = "/" + entry.Path
		}
		_, err = fmt.Fprintf(sum, "%s\x00%d %d %d\n", name, stat.Mode, stat.Size, stat.Ctim.Nano())
		return err
	})
	return Stamp(hex.EncodeToString(sum.Sum(nil))), err
}

// Matches reports whether the tree at dir is as it was when s was taken.
func (s Stamp) Matches(dir string) bool {
	now, err := StampOf(dir)
	return err == nil && now == s
}

// Copy copies a file or a tree for its owner's use, and keeps whatever is already at the destination.
// Links are followed, so that no write to the copy reaches the original. Dangling and circular links,
// special files and .git are passed over.
func Copy(from, to string) error { return copyBelow(nil, from, to) }

func copyBelow(parents []Info, from, to string) error {
	info, err := Stat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ELOOP):
		return nil
	case err != nil:
		return err
	case info.Type().IsRegular():
		return copyFile(from, to, info.Mode()&0o700|0o600)
	case !info.Type().IsDir(), filepath.Base(from) == ".git":
		return nil
	case slices.ContainsFunc(parents, info.sameFile):
		return nil
	}
	names, err := readNames(from)
	if err != nil {
		return err
	}
	if err := MkdirAll(to, 0o700); err != nil {
		return err
	}
	// A link may lead to a directory that holds the copy itself.
	made, err := Stat(to)
	if err != nil {
		return err
	}
	parents = append(parents, info, made)
	for _, name := range names {
		err = errors.Join(err, copyBelow(parents, filepath.Join(from, name), filepath.Join(to, name)))
	}
	return err
}

func copyFile(from, to string, mode fs.FileMode) error {
	in, err := OpenFile(from, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// Occupied reports whether anything may be at path. A broken link counts, and so does a path that cannot be looked at.
func Occupied(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
