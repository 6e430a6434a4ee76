package deliver

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"mend/internal/agent/mounts"
	"mend/internal/agent/treecache"
	"mend/internal/agent/workspace"
	"mend/internal/content/disk"
	"mend/internal/content/note"
	"mend/internal/model"
)

// ErrMissing is Remount's error for a source that must be downloaded again.
var ErrMissing = model.Unavailable.Errorf("its copy on this machine is gone or was altered, and the server cannot be reached")

// Remount checks that the copy of a source from an earlier launch is still there, and mounts it if it was mounted then.
func (d Deliverer) Remount(source model.PlanSource) error {
	path, err := workspace.SourcePath(source.Revision)
	if err != nil {
		return err
	}
	tree, mounted := d.Space.Mounted[path]
	if _, err := os.Lstat(d.Space.Path(path)); err == nil && (!mounted || tree == d.Space.Path(path) || d.Cache.Intact(tree)) {
		if mounted && !d.Linked {
			d.View.ReadOnly = append(d.View.ReadOnly, mounts.Bind{From: tree, Path: path})
		}
		return nil
	}
	return ErrMissing
}

// Redeliver downloads a source for which Remount returned ErrMissing, as the earlier launch had it.
func (d Deliverer) Redeliver(ctx context.Context, project model.Name, source model.PlanSource) error {
	path, err := workspace.SourcePath(source.Revision)
	if err != nil {
		return err
	}
	if tree, mounted := d.Space.Mounted[path]; mounted {
		d.Cache.Release(tree, d.Space.RecordFile())
		if err := disk.Remove(d.Space.Path(path)); err != nil {
			return err
		}
	}
	if _, err := d.bring(ctx, project, source); err != nil {
		return err
	}
	source.ReadOnly = source.ReadOnly || d.Linked
	return d.Space.Receive(source.Revision, path)
}

// Kept is what a Linked place received, which is enough to Repeat it.
type Kept struct {
	Root string     `json:"root"`
	Plan model.Plan `json:"plan"`
	Note note.Note  `json:"note"`
	// Staged is the stamp of the scoped sources, which have no copy in the cache. It is empty if there are none.
	Staged disk.Stamp `json:"staged,omitempty"`
}

// StagedIntact reports whether the scoped sources are as they were delivered.
func (k Kept) StagedIntact() bool {
	return k.Staged == "" || k.Staged.Matches(filepath.Join(k.Root, model.InputsDir))
}

// Keep describes a finished delivery. Call it after Skills, which rewrites files.
func (d Deliverer) Keep(result Result) Kept {
	kept := Kept{Root: d.Space.Root, Plan: result.Plan, Note: result.Note}
	kept.Plan.GetURLs = nil
	if stamp, err := disk.StampOf(d.Space.Path(model.InputsDir)); err == nil {
		kept.Staged = stamp
	}
	return kept
}

// Repeat fills a Linked place with what another such workspace received, without the server. It also returns the
// sources whose copies are gone or altered.
func (d Deliverer) Repeat(earlier Kept) (result Result, lost []model.Arrival, err error) {
	result = Result{Plan: earlier.Plan, Note: earlier.Note}
	result.Note.Worktree, result.Note.Arrived = d.Space.Worktree, slices.Clone(result.Note.Arrived)
	stagedIntact := earlier.StagedIntact()
	for _, source := range result.Plan.Sources {
		path, err := workspace.SourcePath(source.Revision)
		if err != nil {
			return result, nil, err
		}
		switch i := result.Find(source); {
		case source.Kind.Scoped():
			if !stagedIntact || disk.Copy(filepath.Join(earlier.Root, path), d.Space.Path(path)) != nil {
				lost = append(lost, model.Arrival{Key: source.Key, Failure: oneLine(ErrMissing)})
			}
		case i < 0:
		case d.linkAgain(source, path) != nil:
			lost = append(lost, result.Drop(source, ErrMissing))
		default:
			result.Note.Arrived[i].Path = d.Seen(path)
		}
	}
	return result, lost, d.Space.Save()
}

func (d Deliverer) linkAgain(source model.PlanSource, path string) error {
	err := checkLimits(source)
	if err == nil && source.Kind.Policy().Place != "" {
		err = d.Space.Claim(path)
	}
	if err != nil {
		return err
	}
	tree, found := d.Cache.Find(treecache.NameOf(source), d.Space.RecordFile())
	if !found {
		return ErrMissing
	}
	if err := d.link(tree, path); err != nil {
		return err
	}
	source.ReadOnly = true
	return d.Space.Receive(source.Revision, path)
}

// Skills returns the directory of each staged skill of a plan, made ready for an agent to load where it lies.
func (d Deliverer) Skills(plan model.Plan) (dirs []string, problems []error) {
	pieces, problems := d.skillPieces(plan)
	for _, piece := range pieces {
		dirs = append(dirs, piece.From)
	}
	return slices.Compact(dirs), problems
}

// Find returns the index of a source in Note.Arrived, or -1.
func (r *Result) Find(source model.PlanSource) int {
	return slices.IndexFunc(r.Note.Arrived, func(had model.Revision) bool { return had.Kind == source.Kind && had.Name == source.Name })
}

// Drop leaves a source out of this launch only: the next one tries again.
func (r *Result) Drop(source model.PlanSource, cause error) model.Arrival {
	if i := r.Find(source); i >= 0 {
		r.Note.Arrived = slices.Delete(slices.Clone(r.Note.Arrived), i, i+1)
	}
	r.Note.LeftOut = append(r.Note.LeftOut, model.LeftOut{Name: source.Name, Kind: source.Ref().Kind, Reason: oneLine(cause)})
	if source.Kind.Policy().Assembled {
		r.Note.Items = nil
	}
	return model.Arrival{Key: source.Key, Failure: oneLine(cause)}
}

// ClearSources empties a workspace of what an earlier snapshot gave it.
func (d Deliverer) ClearSources(next model.SnapshotID) error {
	for _, tree := range d.Space.Mounted {
		d.Cache.Release(tree, d.Space.RecordFile())
	}
	moved, err := d.Space.ClearSources(next)
	for _, path := range slices.Sorted(maps.Keys(moved)) {
		d.Console.Warnf("the session had changed %s, so that copy is now at %s", path, moved[path])
	}
	return err
}
