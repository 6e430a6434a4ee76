package pull

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mend/internal/content/disk"
	"mend/internal/model"
)

// maxNamed is how many conflicting files an error lists.
const maxNamed = 10

// Merged counts the files that a directory held already.
type Merged struct {
	Unchanged   int `json:"unchanged"`
	Overwritten int `json:"overwritten"`
}

// stageAndMerge calls fill to create a temporary directory, and then moves its files into the Puller's directory.
func (p Puller) stageAndMerge(fill func(stage string) error) (Merged, error) {
	dest, err := disk.Real(p.Dir)
	if err != nil {
		return Merged{}, unusable(p.Dir, err)
	}
	// Put the temporary directory in the nearest ancestor that exists. That is on the same disk, so files can be renamed
	// into place.
	near := dest
	for !disk.Occupied(near) {
		near = filepath.Dir(near)
	}
	scratch, err := os.MkdirTemp(near, ".mend-pull-")
	if err != nil {
		return Merged{}, unusable(p.Dir, err)
	}
	defer os.RemoveAll(scratch)
	stage := filepath.Join(scratch, "new")
	if err := fill(stage); err != nil {
		return Merged{}, err
	}
	m := merge{from: filepath.Join(filepath.Base(scratch), "new")}
	if m.to, err = filepath.Rel(near, dest); err != nil {
		return Merged{}, err
	}
	if m.root, err = os.OpenRoot(near); err != nil {
		return Merged{}, unusable(p.Dir, err)
	}
	defer m.root.Close()
	if err := disk.Walk(stage, m.survey); err != nil {
		return Merged{}, err
	}
	if m.Overwritten = len(m.differing); m.Overwritten > 0 && !p.Force {
		return Merged{}, model.Conflict.Errorf("%s in %s would be overwritten; nothing was changed:%s", model.Count(m.Overwritten, "file"), p.Dir, named(m.differing)).
			WithHint("add --force to overwrite, or name another directory")
	}
	return m.Merged, m.apply()
}

func unusable(dir string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return model.Invalid.Errorf("cannot write in %s: %v", dir, err).WithHint("name another directory")
}

func named(paths []string) string {
	text := "\n  " + strings.Join(paths[:min(len(paths), maxNamed)], "\n  ")
	if len(paths) > maxNamed {
		text += fmt.Sprintf("\n  and %d more", len(paths)-maxNamed)
	}
	return text
}

// A merge moves the files of one directory into another. It follows no symbolic link in either.
type merge struct {
	// from and to are relative to root. An os.Root is used because it can reach paths that are too long for one system call.
	root     *os.Root
	from, to string
	// moves are the relative paths to rename. differing are the moves that would overwrite different content.
	moves, differing []string
	Merged
}

func (m *merge) survey(entry disk.Entry, err error) error {
	if err != nil {
		return err
	}
	rel, isDir := entry.Path, entry.Type().IsDir()
	target := filepath.Join(m.to, rel)
	switch present, err := m.root.Lstat(target); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case present.IsDir() && isDir:
		return nil
	case present.IsDir():
		return model.Conflict.Errorf("the directory %s is in the way of a file; nothing was changed", filepath.Join(m.root.Name(), target)).
			WithHint("move it, or name another directory")
	case m.same(filepath.Join(m.from, rel), target):
		m.Unchanged++
		return nil
	default:
		m.differing = append(m.differing, rel)
	}
	if m.moves = append(m.moves, rel); isDir {
		return fs.SkipDir
	}
	return nil
}

func (m *merge) apply() error {
	if err := m.root.MkdirAll(filepath.Dir(m.to), 0o777); err != nil {
		return err
	}
	for _, rel := range m.differing {
		// A rename replaces a file with a file in one step, but not with a directory.
		if info, err := m.root.Lstat(filepath.Join(m.from, rel)); err == nil && info.IsDir() {
			if err := m.root.Remove(filepath.Join(m.to, rel)); err != nil {
				return err
			}
		}
	}
	for _, rel := range m.moves {
		if err := m.root.Rename(filepath.Join(m.from, rel), filepath.Join(m.to, rel)); err != nil {
			return fmt.Errorf("only some of the files were written: %w", err)
		}
	}
	return nil
}

// same reports whether two files have the same content and Git mode. A file that cannot be read counts as different.
func (m *merge) same(a, b string) bool {
	left, errA := m.fingerprint(a)
	right, errB := m.fingerprint(b)
	return errA == nil && errB == nil && left == right
}

func (m *merge) fingerprint(path string) (string, error) {
	info, err := m.root.Lstat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		target, err := m.root.Readlink(path)
		return "link " + target, err
	}
	file, err := m.root.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("file %o %x", info.Mode()&0o100, sum.Sum(nil)), err
}
