// Package workspace makes the directory in which a session runs, remembers what Mend made there, and
// removes exactly that.
package workspace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"mend/internal/agent/harness"
	"mend/internal/content/disk"
	"mend/internal/model"
)

// The entries of a workspace's root, beside a directory for each kind of source.
const (
	RepoDir    = "repo"
	HarnessDir = "harness-home"
	// OwnDir holds Mend's own files. Creating it claims the root.
	OwnDir = ".mend"
	// HomeAsideDir holds the dotfiles and skills that the session changed and a later launch replaced.
	HomeAsideDir = OwnDir + "/replaced"

	markerFile = OwnDir + "/session"
)

// A Store is the state directory of one user on one machine.
type Store struct{ Dir string }

// A Place says where a workspace goes. Its paths are absolute, with symbolic links resolved.
type Place struct {
	// Root is empty for a new directory in the store.
	Root string
	// Worktree is a directory to use in place, or empty if the workspace is to have its own.
	Worktree string
}

// A Workspace is held by one process at a time, until Close.
type Workspace struct {
	record
	// Rebuilt is set if Open found the record damaged or gone.
	Rebuilt bool
	store   Store
	lock    *flock.Flock
}

// The record lives in the store, out of the session's way, because removal acts on it.
type record struct {
	Session  model.SessionID `json:"session"`
	Root     string          `json:"root"`
	Worktree string          `json:"worktree"`
	MadeRoot bool            `json:"made_root"`
	// Made are the entries of Root that Mend created.
	Made []string `json:"made"`
	// Sources are by their path from Root. Each has the stamp that it had on arrival, unless it is mounted read-only.
	Sources map[string]disk.Stamp `json:"sources"`
	// Mounted are the directories that the command sees in place of some of the Sources.
	Mounted map[string]string `json:"mounted,omitempty"`
	// Repos are the projects that were added to the session.
	Repos []model.AddedRepo `json:"repos,omitempty"`
	// Launched is nil until a launch is sealed with these Sources.
	Launched *Launched `json:"launched,omitempty"`
	// Last is the latest command that ran here.
	Last model.Process `json:"last,omitzero"`
	// Earlier are the commands before Last, oldest first. The list may lack the oldest.
	Earlier []model.Process `json:"earlier,omitempty"`
	// SavedState is the stamp of the conversations as they last went to the server or the outbox, or came from the server.
	SavedState harness.StateStamp `json:"saved_state,omitempty"`
}

func (s Store) file(id model.SessionID, extension string) string {
	return filepath.Join(s.Dir, "sessions", string(id)+extension)
}

func (s Store) root(id model.SessionID, place Place) string {
	return cmp.Or(place.Root, filepath.Join(s.Dir, "workspaces", string(id)))
}

func sourceDirs() (dirs []string) {
	for _, policy := range model.Policies() {
		if policy.Dir != "" && !slices.Contains(dirs, policy.Dir) {
			dirs = append(dirs, policy.Dir)
		}
	}
	return dirs
}

// Check reports why no workspace can go in place.
func (s Store) Check(place Place) error {
	root := s.root("", place)
	if place.Worktree != "" && disk.Within(place.Worktree, root) {
		return model.Invalid.Errorf("the workspace %s would lie inside the worktree %s", root, place.Worktree).
			WithHint("choose a directory outside it with --root DIR")
	}
	if place.Root == "" {
		return nil
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return model.Invalid.Errorf("%s is not a directory", root)
	}
	if owner, err := os.ReadFile(filepath.Join(root, markerFile)); err == nil {
		return model.Conflict.Errorf("%s is the workspace of session %s", root, owner).
			WithHint("choose another --root, or free this one: mend session rm %s", owner)
	}
	for _, name := range append(sourceDirs(), RepoDir, OwnDir) {
		path := filepath.Join(root, name)
		if _, err := os.Lstat(path); err == nil && (name != RepoDir || path != place.Worktree) {
			return model.Conflict.Errorf("%s is in the way of the workspace", path).WithHint("give --root a new or empty directory")
		}
	}
	return nil
}

// Create makes an empty workspace. If it is to have its own worktree, that is the caller's to make.
func (s Store) Create(id model.SessionID, place Place) (*Workspace, error) {
	if err := s.Check(place); err != nil {
		return nil, err
	}
	w, err := s.hold(id)
	if err != nil {
		return nil, err
	}
	w.record = record{Session: id, Root: s.root(id, place), Sources: map[string]disk.Stamp{}, Mounted: map[string]string{}}
	w.Worktree = cmp.Or(place.Worktree, w.Path(RepoDir))
	if err := w.claimRoot(); err != nil {
		// Whatever is in the root is not this call's to remove.
		return nil, errors.Join(fmt.Errorf("make the workspace: %w", err), os.Remove(w.lock.Path()), w.Close())
	}
	if err := w.makeDirs(place); err != nil {
		return nil, errors.Join(fmt.Errorf("make the workspace: %w", err), w.Remove(), w.Close())
	}
	return w, nil
}

func (w *Workspace) claimRoot() error {
	w.MadeRoot = !disk.Occupied(w.Root)
	if err := os.MkdirAll(w.Root, 0o700); err != nil {
		return err
	}
	if err := os.Mkdir(w.Path(OwnDir), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(w.Path(markerFile), []byte(w.Session), 0o600); err != nil {
		return errors.Join(err, os.RemoveAll(w.Path(OwnDir)))
	}
	return nil
}

func (w *Workspace) makeDirs(place Place) error {
	for _, name := range append(sourceDirs(), HarnessDir, RepoDir) {
		if !disk.Occupied(w.Path(name)) {
			w.Made = append(w.Made, name)
		}
	}
	err := errors.Join(w.Save(), os.MkdirAll(w.Path(HarnessDir), 0o700))
	for _, name := range sourceDirs() {
		err = errors.Join(err, os.Mkdir(w.Path(name), 0o777))
	}
	if place.Worktree != "" && place.Worktree != w.Path(RepoDir) {
		err = errors.Join(err, os.Symlink(place.Worktree, w.Path(RepoDir)))
	}
	return err
}

// Has reports whether the session's workspace is on this machine. One at the default root is found without its record.
func (s Store) Has(id model.SessionID) bool {
	return disk.Occupied(s.file(id, ".json")) || IsRootOf(id, s.root(id, Place{}))
}

// Open takes hold of a workspace that the store Has. If its record is damaged or gone, Open makes a new one from what it finds
// at the default root, or at one of the given roots.
func (s Store) Open(id model.SessionID, roots ...string) (*Workspace, error) {
	w, err := s.hold(id)
	if err != nil {
		return nil, err
	}
	if w.record, err = s.read(id); model.KindOf(err) == model.Damaged || errors.Is(err, fs.ErrNotExist) {
		err = w.rebuild(id, roots)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func (s Store) read(id model.SessionID) (r record, err error) {
	text, err := os.ReadFile(s.file(id, ".json"))
	if err != nil {
		return r, err
	}
	if json.Unmarshal(text, &r) != nil || r.Session != id || r.Root == "" {
		return record{}, model.Damaged.Errorf("%s is damaged", s.file(id, ".json"))
	}
	return r, nil
}

func (s Store) hold(id model.SessionID) (*Workspace, error) {
	// The id comes from a server, and is about to be a file's name.
	if err := model.Name(id).Check(); err != nil {
		return nil, err
	}
	w := &Workspace{record: record{Session: id}, store: s, lock: flock.New(s.file(id, ".lock"))}
	if err := os.MkdirAll(filepath.Dir(w.lock.Path()), 0o700); err != nil {
		return nil, err
	}
	if held, err := w.lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, model.Conflict.Errorf("session %s is still running", id).WithHint("end its command first")
	}
	return w, nil
}

// Close lets other processes take hold of the workspace.
func (w *Workspace) Close() error { return w.lock.Unlock() }

// Path returns the real path of something in the workspace.
func (w *Workspace) Path(relative string) string { return filepath.Join(w.Root, relative) }

// RecordFile exists for as long as the workspace does.
func (w *Workspace) RecordFile() string { return w.store.file(w.Session, ".json") }

// Save records the workspace as it stands.
func (w *Workspace) Save() error {
	text, err := json.Marshal(w.record)
	if err != nil {
		return err
	}
	return renameio.WriteFile(w.RecordFile(), text, 0o600, renameio.WithTempDir(filepath.Dir(w.RecordFile())))
}

// SourcePath returns where a source lands, relative to a workspace's root.
func SourcePath(source model.Revision) (string, error) {
	if err := cmp.Or(source.Kind.Check(), source.Name.Check()); err != nil {
		return "", err
	}
	return source.Kind.Policy().Landing(source.Name), nil
}

// Claim takes an entry of the root for Mend to make, and for Remove to delete.
func (w *Workspace) Claim(name string) error {
	if slices.Contains(w.Made, name) {
		return nil
	}
	if disk.Occupied(w.Path(name)) {
		return model.Conflict.Errorf("%s is in the way", w.Path(name))
	}
	w.Made = append(w.Made, name)
	return w.Save()
}

// Receive notes that a source has arrived at path, so that Unsaved can tell what the session did to it.
func (w *Workspace) Receive(source model.Revision, path string) (err error) {
	w.Sources[path] = ""
	// Root can write in a read-only copy that is not mounted.
	if _, mounted := w.Mounted[path]; !source.ReadOnly || !mounted {
		w.Sources[path], err = disk.StampOf(w.Path(path))
	}
	return err
}

// Home returns the directory that holds the harnesses' settings, memory and conversations.
func (w *Workspace) Home() harness.Home { return harness.Home(w.Path(HarnessDir)) }

// Staged returns the directory that holds a scoped source as it arrived, and its revision. ok is false if the
// launch got none of that kind. The directory stays until the workspace gets another snapshot.
func (w *Workspace) Staged(plan model.Plan, kind model.Kind) (dir string, revision model.Revision, ok bool) {
	dir = w.Path(kind.Policy().Landing(model.Name(kind)))
	for _, source := range plan.Sources {
		if source.Kind == kind {
			_, err := os.Stat(dir)
			return dir, source.Revision, err == nil
		}
	}
	return dir, revision, false
}
