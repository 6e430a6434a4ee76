package workspace

import (
	"os"
	"path/filepath"
	"slices"

	"mend/internal/content/disk"
	"mend/internal/model"
)

// unknownStamp matches no tree, so a source that has it counts as changed.
const unknownStamp disk.Stamp = "unknown"

// rebuild replaces a damaged record. It counts as Mend's only what surely is, and as changed whatever might be.
// If no root is this session's, the record is that of a workspace whose root was deleted.
func (w *Workspace) rebuild(id model.SessionID, roots []string) error {
	own := w.store.root(id, Place{})
	w.Rebuilt = true
	for _, root := range slices.Concat(roots, []string{own}) {
		w.record = record{Session: id, Root: root, Sources: map[string]disk.Stamp{}}
		if filepath.IsAbs(root) && w.intact() {
			w.fillFromRoot(root == own)
			return w.Save()
		}
	}
	return nil
}

// fillFromRoot fills in the record from the root. In one that the person chose, they may have had a worktree, a home
// or other entries before Mend came.
func (w *Workspace) fillFromRoot(ownRoot bool) {
	w.MadeRoot, w.Made, w.Worktree = ownRoot, sourceDirs(), w.Path(RepoDir)
	target, err := os.Readlink(w.Path(RepoDir))
	if err == nil {
		w.Worktree = target
	}
	if err == nil || ownRoot {
		w.Made = append(w.Made, RepoDir)
	}
	if ownRoot {
		w.Made = append(w.Made, HarnessDir, model.ReposDir, asideDir)
		for _, policy := range model.Policies() {
			if policy.Place != "" && disk.Occupied(w.Path(policy.Place)) {
				w.Made, w.Sources[policy.Place] = append(w.Made, policy.Place), ""
			}
		}
	}
	for _, dir := range sourceDirs() {
		entries, _ := os.ReadDir(w.Path(dir)) // it may have been deleted
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			w.Sources[path] = unknownStamp
			if inside, err := os.ReadDir(w.Path(path)); err == nil && len(inside) == 0 {
				w.Sources[path] = "" // a mount point
			}
		}
	}
}
