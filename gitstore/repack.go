package gitstore

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"mend/gitstore/object"
	"mend/internal/model"
)

const (
	// crowded is how many packs a repository may have before they are worth merging.
	crowded = 12
	// growth is how much larger than all the smaller ones together a pack must be to stay out of a merge.
	// So each byte is copied a logarithmic number of times, however many pushes come.
	growth = 3
)

// A Saving is what upkeep has removed.
type Saving struct {
	Packs int
	Bytes model.Size
}

// Merge joins the small packs of a crowded repository into one. It drops no object, and changes wait for
// it only while it swaps the files.
func (r *Repo) Merge(ctx context.Context) (Saving, error) {
	reader, err := r.Read()
	if err != nil {
		return Saving{}, err
	}
	defer reader.Close()
	if len(reader.packs) <= crowded {
		return Saving{}, nil
	}
	return reader.merge(ctx, smallOnes(reader.packs))
}

// smallOnes takes packs that are largest first.
func smallOnes(packs []*storedPack) []*storedPack {
	from, smaller := len(packs)-2, int64(0)
	for i, p := range slices.Backward(packs) {
		if p.size < growth*smaller {
			from = i
		}
		smaller += p.size
	}
	return packs[from:]
}

func (r *Reader) merge(ctx context.Context, packs []*storedPack) (Saving, error) {
	writer := newPackWriter(r.repo.store)
	defer writer.discard()
	var copied []*storedPack
	var damage error
	for _, p := range packs {
		// A damaged pack stays for its operator to look at, and keeps no other from being merged.
		switch err := r.copyTo(ctx, writer, p.mapped.ids()); {
		case model.KindOf(err) == model.Damaged:
			damage = err
		case err != nil:
			return Saving{}, err
		default:
			copied = append(copied, p)
		}
	}
	if len(copied) < 2 {
		return Saving{}, damage
	}
	unlock, err := r.repo.Lock(ctx)
	if err != nil {
		return Saving{}, err
	}
	defer unlock()
	if r.Stale() {
		return Saving{}, nil // these packs are gone, and what they held must not come back
	}
	saving, err := r.repo.swap(writer, copied)
	return saving, errors.Join(err, damage)
}

func (r *Reader) copyTo(ctx context.Context, writer *packWriter, ids []object.ID) error {
	for _, id := range ids {
		if err := errors.Join(ctx.Err(), writer.add(id, func(w io.Writer) error { return r.writeEntry(w, id) })); err != nil {
			return err
		}
	}
	return nil
}

// swap publishes a pack, and only then removes those that it replaces. The caller holds the lock.
func (r *Repo) swap(writer *packWriter, old []*storedPack) (Saving, error) {
	base, err := writer.publish(r)
	if err != nil {
		return Saving{}, err
	}
	saving := Saving{Packs: len(old) - 1, Bytes: -model.Size(writer.size + int64(hashSize))}
	entries, err := os.ReadDir(r.packDir())
	r.files.Lock()
	defer r.files.Unlock()
	// Beside a pack's own files are any that git has made about it, or about all packs.
	for _, p := range old {
		if saving.Bytes += model.Size(p.size); p.base != base {
			err = errors.Join(err, ignoreMissing(os.Remove(p.base+".pack")))
			for _, extension := range []string{".idx", ".rev", ".bitmap", ".mtimes", ".keep"} {
				err = errors.Join(err, ignoreMissing(os.Remove(p.base+extension)))
			}
		}
	}
	for _, entry := range entries {
		if stale, _ := filepath.Match("multi-pack-index*", entry.Name()); stale {
			err = errors.Join(err, os.RemoveAll(filepath.Join(r.packDir(), entry.Name())))
		}
	}
	saving.Bytes = max(saving.Bytes, 0)
	return saving, err
}
