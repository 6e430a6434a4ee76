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
	// WalkDir visits a directory before it reads it. What cannot be opened up fails the removal.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// A Stamp changes whenever anything in a tree does. It rests on the inodes' change times, which no
// program can set back, so taking one reads no content.
type Stamp string

// StampOf returns the stamp of the tree at dir.
func StampOf(dir string) (Stamp, error) {
	sum := sha256.New()
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var stat unix.Stat_t
		if err := unix.Lstat(path, &stat); err != nil {
			return &fs.PathError{Op: "lstat", Path: path, Err: err}
		}
		_, err = fmt.Fprintf(sum, "%s\x00%d %d %d\n", path[len(dir):], stat.Mode, stat.Size, stat.Ctim.Nano())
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

func copyBelow(parents []fs.FileInfo, from, to string) error {
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ELOOP):
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return copyFile(from, to, info.Mode()&0o700|0o600)
	case !info.IsDir(), info.Name() == ".git":
		return nil
	case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return nil
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	// A link may lead to a directory that holds the copy itself.
	made, err := os.Stat(to)
	if err != nil {
		return err
	}
	parents = append(parents, info, made)
	for _, entry := range entries {
		err = errors.Join(err, copyBelow(parents, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
	}
	return err
}

func copyFile(from, to string, mode fs.FileMode) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
