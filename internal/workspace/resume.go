package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mend/internal/disk"
	"mend/internal/model"
	"mend/internal/note"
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

// Matching returns the sessions with a workspace on this machine whose ids start with prefix.
func (s Store) Matching(prefix model.SessionID) (ids []model.SessionID) {
	entries, _ := os.ReadDir(filepath.Dir(s.file("", ".json"))) // there may have been no session yet
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok && prefix != "" && strings.HasPrefix(id, string(prefix)) {
			ids = append(ids, model.SessionID(id))
		}
	}
	return ids
}

// Reopen takes hold of a session's workspace. It returns nil if there is none, or if its root has been deleted.
func (s Store) Reopen(id model.SessionID) (*Workspace, error) {
	if !s.Has(id) {
		return nil, nil
	}
	w, err := s.Open(id)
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
		if stamp := w.Sources[path]; stamp != "" && exists(w.Path(path)) && !stamp.Matches(w.Path(path)) {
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
