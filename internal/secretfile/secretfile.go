// Package secretfile lends files to a session's home, and takes them back. Each is on a list before it is
// written, so a later launch can clear up after a supervisor that was killed.
package secretfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mend/internal/disk"
	"mend/internal/model"
)

// aside ends the name under which a file, such as a dotfile, waits while a secret has its place.
const aside = ".before-secret"

// A Home is a directory of a workspace.
type Home struct {
	// Root is the workspace, and Worktree a directory in which nothing is written. Both are real paths.
	Root, Worktree string
	// Dir is the home and List the file that names what was lent, both from Root.
	Dir, List model.Path
}

// Lend writes a file that only its owner can read.
func (h Home) Lend(name model.Path, content []byte) error {
	root, err := os.OpenRoot(h.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	path := h.Dir.Join(string(name))
	if err := h.checkWay(root, path); err != nil {
		return err
	}
	lent, err := h.lent(root)
	if err != nil {
		return err
	}
	if slices.Contains(lent, string(name)) {
		return errors.New("another secret has its place")
	}
	if err := root.MkdirAll(string(path.Dir()), 0o700); err != nil {
		return err
	}
	if info, err := root.Lstat(string(path)); err == nil {
		if !info.Mode().IsRegular() {
			return errors.New("a directory or a symlink has its place")
		}
		if err := root.Rename(string(path), string(path)+aside); err != nil {
			return err
		}
	}
	if err := write(root, h.List, os.O_APPEND, []byte(name+"\n")); err != nil {
		return err
	}
	return write(root, path, os.O_EXCL, content)
}

func write(root *os.Root, path model.Path, flag int, content []byte) error {
	file, err := root.OpenFile(string(path), os.O_WRONLY|os.O_CREATE|flag, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// checkWay refuses a path in the worktree, and one under a symlink, which os.Root would follow within the workspace.
func (h Home) checkWay(root *os.Root, path model.Path) error {
	if err := path.Check(); err != nil {
		return err
	}
	if disk.Within(h.Worktree, filepath.Join(h.Root, string(path))) {
		return errors.New("it would lie in the worktree")
	}
	for dir := path.Dir(); dir != ""; dir = dir.Dir() {
		if info, err := root.Lstat(string(dir)); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is a symlink or a file", dir)
		}
	}
	return nil
}

func (h Home) lent(root *os.Root) ([]string, error) {
	text, err := root.ReadFile(string(h.List))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), unlessMissing(err)
}

// TakeBack removes all that was lent, and puts back the files that made way. What it cannot remove stays on the list.
func (h Home) TakeBack() error {
	root, err := os.OpenRoot(h.Root)
	if err != nil {
		return unlessMissing(err)
	}
	defer root.Close()
	lent, err := h.lent(root)
	if err != nil || len(lent) == 0 {
		return err
	}
	var left []byte
	for _, name := range lent {
		if failure := h.remove(root, h.Dir.Join(name)); failure != nil {
			err, left = errors.Join(err, fmt.Errorf("~/%s: %w", name, failure)), append(left, name+"\n"...)
		}
	}
	return errors.Join(err, write(root, h.List, os.O_TRUNC, left))
}

func (h Home) remove(root *os.Root, path model.Path) error {
	if err := h.checkWay(root, path); err != nil {
		return err
	}
	if err := unlessMissing(root.Remove(string(path))); err != nil {
		return err
	}
	return unlessMissing(root.Rename(string(path)+aside, string(path)))
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
