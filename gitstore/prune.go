package gitstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mend/gitstore/object"
)

// Compact rewrites the repository as one packfile, and drops the objects that no ref leads to, such as those of a commit that a
// crash interrupted. The present tree is stored whole and compressed, and old versions as deltas against newer ones. It blocks
// changes for the whole rewrite only if there are objects to drop.
func (r *Repo) Compact(ctx context.Context) (Saving, error) {
	done, err := acquire(ctx, r.repacking)
	if err != nil {
		return Saving{}, err
	}
	defer done()
	wanted, err := r.findReachable(ctx, r.otherRefs)
	if err != nil {
		return Saving{}, err
	}
	reader, unreachable := wanted.reader, wanted.hasUnreachable()
	defer reader.Close()
	if err := reader.dropUnindexed(wanted.ids); err != nil || !unreachable && reader.isCompact(ctx, wanted.ids) {
		return Saving{}, err
	} else if !unreachable {
		return reader.merge(ctx, reader.packfiles)
	}
	unlock, err := r.Lock(ctx)
	if err != nil {
		return Saving{}, err
	}
	defer unlock()
	return r.rewrite(ctx, r.otherRefs)
}

// isCompact reports whether the repository is one packfile that would gain nothing from a rewrite. One that stock git or an
// earlier Mend wrote may have entries to compress, or no deltas at all. The caller holds repacking.
func (r *Reader) isCompact(ctx context.Context, ids []object.ID) bool {
	if len(r.packfiles) != 1 {
		return false
	}
	p := r.packfiles[0]
	if p.size < leastSaving || r.repo.settled[p.base] {
		return true
	}
	if p.worthCompressing() {
		return false
	}
	if slices.ContainsFunc(p.mapped.boundaries()[:p.mapped.count], p.isDelta) {
		return true
	}
	order, err := r.layOut(ctx, ids)
	return err == nil && !slices.ContainsFunc(order, func(placed *placement) bool { return placed.base != nil })
}

// dropUnindexed removes the packfiles that a crash left without an index. If any wanted object is missing it removes none: the
// object may be in one of them, whose index git index-pack can rebuild.
func (r *Reader) dropUnindexed(wanted []object.ID) error {
	if r.repo.store.IsCache() || slices.ContainsFunc(wanted, func(id object.ID) bool { return !r.Has(id) }) {
		return nil
	}
	r.repo.files.Lock()
	defer r.repo.files.Unlock()
	names, err := fs.Glob(os.DirFS(r.repo.packfileDir()), "pack-*.pack")
	for _, name := range names {
		base := filepath.Join(r.repo.packfileDir(), strings.TrimSuffix(name, ".pack"))
		if _, statErr := os.Stat(base + ".idx"); os.IsNotExist(statErr) {
			err = errors.Join(err, ignoreMissing(os.Remove(base+".pack")))
		}
	}
	return err
}

// rewrite replaces all packfiles with a single one that holds the objects reachable from the head and the listed refs. The
// removals are not synced, so a power cut may bring the old packfiles back. The caller holds repacking and the lock.
func (r *Repo) rewrite(ctx context.Context, list refLister) (Saving, error) {
	wanted, err := r.findReachable(ctx, list)
	if err != nil {
		return Saving{}, err
	}
	reader := wanted.reader
	defer reader.Close()
	writer := newPackfileWriter(r.store)
	defer writer.discard()
	if _, err := reader.repack(ctx, writer, wanted.ids); err != nil {
		return Saving{}, err
	}
	if r.store.IsCache() {
		u, err := reader.uploadReplacement(ctx, writer, reader.packfiles)
		if u.Drops = true; err != nil {
			return Saving{}, err
		}
		return r.replaceInOrigin(ctx, u, writer)
	}
	if wanted.hasUnreachable() {
		defer r.invalidate()
	}
	return r.replacePackfiles(writer, reader.packfiles)
}

// invalidate makes every open reader stale. The caller holds the lock.
func (r *Repo) invalidate() {
	r.files.Lock()
	defer r.files.Unlock()
	r.epoch++
}

// CommitRoot is like Commit, but the commit has no parent, so the branch loses its history. Every other open stage becomes
// stale and can no longer commit. The old objects stay on disk until [Repo.Erase].
func (s *Stage) CommitRoot(ctx context.Context, c object.Commit) (object.ID, error) {
	s.dropsHistory = true
	c.Parent = object.ID{}
	return s.commit(ctx, c)
}

// Erase removes every object that the head does not lead to, wherever Mend or stock git has put it, and
// every ref but the branch. If it fails, it can be run again.
func (r *Repo) Erase(ctx context.Context) error {
	// Wait for any repack to give up, because its unfinished packfile may hold what is to be erased.
	done, err := acquire(ctx, r.repacking)
	if err != nil {
		return err
	}
	defer done()
	unlock, err := r.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if r.store.IsCache() {
		_, err := r.rewrite(ctx, noRefs)
		if unlock(); err != nil {
			return err
		}
		return errors.Join(r.store.origin.Scrub(ctx, r.id), r.forgetDropped(ctx))
	}
	defer r.invalidate()
	// Write the branch to its own file: it may be only in packed-refs, which is deleted below.
	head, err := r.readBranch()
	if err == nil {
		err = r.moveBranch(ctx, head, head)
	}
	if err == nil {
		_, err = r.rewrite(ctx, noRefs)
	}
	if err != nil {
		return err
	}
	reader, err := r.Read()
	if err != nil {
		return err
	}
	defer reader.Close()
	keep := []string{r.branchFile(), filepath.Join(r.dir, "HEAD"), filepath.Join(r.dir, "config")}
	for _, p := range reader.packfiles {
		keep = append(keep, p.base+".pack", p.base+".idx")
	}
	return r.keepOnly(keep)
}

// keepOnly removes every file of the repository that is not in keep, and syncs the removals.
func (r *Repo) keepOnly(keep []string) error {
	var dirs []string
	err := filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == r.pushesDir(): // it holds no content, and a push may have come since the new first commit
			return fs.SkipDir
		case entry.IsDir():
			dirs = append(dirs, path)
		case !slices.Contains(keep, path):
			return ignoreMissing(os.Remove(path))
		}
		return nil
	})
	for _, dir := range dirs {
		err = errors.Join(err, syncDir(r.store.disk, dir))
	}
	return err
}
