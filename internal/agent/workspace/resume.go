package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mend/internal/content/disk"
	"mend/internal/content/note"
	"mend/internal/model"
)

// asideDir is the entry of the root that holds the edited copies of sources, and the conversations, that were replaced.
const asideDir = "replaced"

// Launched is all that a resume needs when there is no server to ask.
type Launched struct {
	// Command is the session's first.
	Command []string `json:"command"`
	// Plan and Note are those of the snapshot that the sources come from.
	Plan   model.Plan      `json:"plan"`
	Note   note.Note       `json:"note"`
	Mounts model.MountMode `json:"mounts"`
	Home   model.HomeMode  `json:"home"`
}

// All returns the sessions with a workspace on this machine.
func (s Store) All() (ids []model.SessionID) {
	records, _ := os.ReadDir(filepath.Dir(s.file("", ".json"))) // there may have been no session yet
	roots, _ := os.ReadDir(s.root("", Place{}))
	for _, entry := range slices.Concat(records, roots) {
		ids = append(ids, model.SessionID(strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))))
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id model.SessionID) bool { return model.Name(id).Check() != nil || !s.Has(id) })
}

// Matching returns those of All whose ids start with prefix.
func (s Store) Matching(prefix model.SessionID) []model.SessionID {
	return slices.DeleteFunc(s.All(), func(id model.SessionID) bool { return prefix == "" || !strings.HasPrefix(string(id), string(prefix)) })
}

// Begin notes that a command is about to start.
func (w *Workspace) Begin(process model.Process) error {
	if w.Last.Launch != "" {
		w.Earlier = append(w.Earlier, w.Last)
	}
	w.Last = process
	return w.Save()
}

// Processes returns the commands that are known to have run here, oldest first.
func (w *Workspace) Processes() []model.Process {
	if w.Last.Launch == "" {
		return nil
	}
	return append(slices.Clone(w.Earlier), w.Last)
}

// Reopen is Open, but returns nil if the session has no workspace here, or if its root has been deleted.
func (s Store) Reopen(id model.SessionID, roots ...string) (*Workspace, error) {
	if !s.Has(id) {
		return nil, nil
	}
	w, err := s.Open(id, roots...)
	if err != nil {
		return nil, err
	}
	if !w.intact() {
		return nil, w.Close()
	}
	if w.Mounted == nil {
		w.Mounted = map[string]string{}
	}
	return w, nil
}

// ClearSources makes room for the sources of another launch. It moves the copies that the session has changed to a
// directory named for that launch, and returns where each went.
func (w *Workspace) ClearSources(launch model.SnapshotID) (moved map[string]string, err error) {
	w.Launched, moved = nil, map[string]string{}
	if err := w.Save(); err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(w.Sources)) {
		if stamp := w.Sources[path]; stamp != "" && disk.Occupied(w.Path(path)) && !stamp.Matches(w.Path(path)) {
			aside, err := w.SetAside(launch, path)
			if err != nil {
				return moved, err
			}
			moved[path] = aside
		} else if err := disk.Remove(w.Path(path)); err != nil {
			return moved, err
		}
		delete(w.Sources, path)
		delete(w.Mounted, path)
	}
	for _, dir := range sourceDirs() {
		if err := os.Mkdir(w.Path(dir), 0o777); !errors.Is(err, fs.ErrExist) && err != nil {
			return moved, err
		}
	}
	return moved, w.Save()
}

// SetAside moves what is at a path from the root out of a launch's way, and returns where it went.
func (w *Workspace) SetAside(launch model.SnapshotID, path string) (to string, err error) {
	if err := model.Name(launch).Check(); err != nil {
		return "", err
	}
	if err := w.Claim(asideDir); err != nil {
		return "", err
	}
	to = w.Path(filepath.Join(asideDir, string(launch), path))
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return "", err
	}
	return to, os.Rename(w.Path(path), to)
}
