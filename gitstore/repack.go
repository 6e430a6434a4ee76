package gitstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"mend/gitstore/object"
	"mend/internal/model"
)

const (
	// mergeThreshold is how many packfiles a repository may have before they are worth merging.
	mergeThreshold = 12
	// A packfile stays out of a merge if it is mergeRatio times as large as all smaller ones together. So each byte is copied a
	// logarithmic number of times, however many pushes come.
	mergeRatio = 3
	// leastSaving is how many bytes there must be to gain before Shrink writes anything.
	leastSaving = 64 << 10
)

// A Saving is how many packfiles and bytes a Merge, a Shrink or a Compact has freed.
type Saving struct {
	Packs int
	Bytes model.Size
}

// Merge joins the small packfiles into one, if the repository has many. It drops no object, and blocks changes only while it
// replaces the files.
func (r *Repo) Merge(ctx context.Context) (Saving, error) {
	return r.mergeChosen(ctx, func(packfiles []*storedPackfile) []*storedPackfile {
		if len(packfiles) <= mergeThreshold {
			return nil
		}
		return packfiles[min(firstSmall(packfiles), len(packfiles)-2):]
	})
}

// Shrink compresses what pushes have left uncompressed, and joins the small packfiles so that their old versions become deltas.
// It does nothing if there is little to gain. Like Merge, it drops no object and hardly blocks changes.
func (r *Repo) Shrink(ctx context.Context) (Saving, error) {
	return r.mergeChosen(ctx, func(packfiles []*storedPackfile) (chosen []*storedPackfile) {
		small, gain := firstSmall(packfiles), int64(0)
		for i, p := range packfiles {
			uncompressed := !r.settled[p.base] && p.worthCompressing()
			if uncompressed || i > small {
				gain += p.size
			}
			if uncompressed || i >= small {
				chosen = append(chosen, p)
			}
		}
		if gain < leastSaving {
			return nil
		}
		return chosen
	})
}

// firstSmall returns where the packfiles start that are worth merging by the rule of mergeRatio. They are sorted largest first.
func firstSmall(packfiles []*storedPackfile) int {
	from, smaller := len(packfiles)-1, int64(0)
	for i, p := range slices.Backward(packfiles) {
		if p.size < mergeRatio*smaller {
			from = i
		}
		smaller += p.size
	}
	return from
}

// mergeChosen merges the packfiles that choose picks from all of them, once no other repack is running.
func (r *Repo) mergeChosen(ctx context.Context, choose func([]*storedPackfile) []*storedPackfile) (Saving, error) {
	done, err := acquire(ctx, r.repacking)
	if err != nil {
		return Saving{}, err
	}
	defer done()
	if _, err := os.Lstat(r.dir); os.IsNotExist(err) {
		return Saving{}, nil // it was deleted while this job waited
	}
	reader, err := r.Read()
	if err != nil {
		return Saving{}, err
	}
	defer reader.Close()
	return reader.merge(ctx, choose(reader.packfiles))
}

// merge replaces packfiles with one that has all their objects. It leaves a damaged packfile for the operator to inspect, and
// merges the others. The caller holds repacking.
func (r *Reader) merge(ctx context.Context, packfiles []*storedPackfile) (Saving, error) {
	var ids []object.ID
	for _, p := range packfiles {
		ids = append(ids, p.mapped.ids()...)
	}
	if len(ids) == 0 {
		return Saving{}, nil
	}
	writer := newPackfileWriter(r.repo.store)
	defer writer.discard()
	switch failed, err := r.repack(ctx, writer, ids); {
	case errors.Is(err, errDropped):
		return Saving{}, nil
	case model.KindOf(err) == model.Damaged:
		sound := slices.DeleteFunc(slices.Clone(packfiles), func(p *storedPackfile) bool { return slices.Contains(p.mapped.ids(), failed) })
		if len(sound) < 2 {
			return Saving{}, err
		}
		saving, othersErr := r.merge(ctx, sound)
		return saving, errors.Join(othersErr, err)
	case err != nil:
		return Saving{}, err
	}
	if r.repo.store.IsCache() {
		return r.mergeInOrigin(ctx, writer, packfiles)
	}
	unlock, err := r.repo.Lock(ctx)
	if err != nil {
		return Saving{}, err
	}
	defer unlock()
	if r.Stale() {
		return Saving{}, nil // objects were dropped meanwhile, and the merged packfile would bring them back
	}
	return r.repo.replacePackfiles(writer, packfiles)
}

// replacePackfiles publishes writer's packfile, and only then removes the old packfiles. The caller holds repacking and the lock.
func (r *Repo) replacePackfiles(writer *packfileWriter, old []*storedPackfile) (Saving, error) {
	base, err := writer.publish(r)
	if err != nil {
		return Saving{}, err
	}
	saving := Saving{Packs: len(old) - 1, Bytes: -model.Size(writer.size + int64(hashSize))}
	r.settled[base] = true
	entries, err := os.ReadDir(r.packfileDir())
	r.files.Lock()
	defer r.files.Unlock()
	// Also remove the helper files that stock git may have made for each packfile, and its multi-pack-index.
	for _, p := range old {
		if saving.Bytes += model.Size(p.size); p.base != base {
			delete(r.settled, p.base)
			err = errors.Join(err, ignoreMissing(os.Remove(p.base+".pack")))
			for _, extension := range []string{".idx", ".rev", ".bitmap", ".mtimes", ".keep"} {
				err = errors.Join(err, ignoreMissing(os.Remove(p.base+extension)))
			}
		}
	}
	for _, entry := range entries {
		if stale, _ := filepath.Match("multi-pack-index*", entry.Name()); stale {
			err = errors.Join(err, os.RemoveAll(filepath.Join(r.packfileDir(), entry.Name())))
		}
	}
	saving.Bytes = max(saving.Bytes, 0)
	return saving, err
}
