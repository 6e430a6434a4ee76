package treecache

import (
	"os"
	"slices"
	"time"

	"mend/internal/content/disk"
	"mend/internal/model"
)

// Trim drops the entries that nothing holds: those that are broken, and those used least recently while
// the cache is over its limit.
func (c Cache) Trim() error {
	entries, err := c.entries()
	if err != nil {
		return err
	}
	var kept []usage
	for _, e := range entries {
		saved, used, _ := e.readManifest() // without a manifest, used is zero
		kept = append(kept, usage{e, saved, used})
	}
	slices.SortFunc(kept, func(a, b usage) int { return a.used.Compare(b.used) })
	total := sizeOf(kept)
	for _, u := range slices.Clone(kept) {
		if total <= c.Limit && !u.used.IsZero() {
			break
		}
		dropped, err := c.drop(u.entry)
		if err != nil {
			return err
		}
		if dropped {
			kept = slices.DeleteFunc(kept, func(other usage) bool { return other.entry == u.entry })
			total = sizeOf(kept)
		}
	}
	return nil
}

type usage struct {
	entry
	saved manifest
	used  time.Time
}

// sizeOf estimates what entries take of the disk. What one shares is free for as long as its base is there.
func sizeOf(all []usage) (total model.Size) {
	type member struct {
		family     string
		generation int
	}
	present := map[member]bool{}
	for _, u := range all {
		present[member{u.saved.Family, u.saved.Generation}] = true
	}
	for _, u := range all {
		if total += u.saved.Size; present[member{u.saved.Family, u.saved.Generation - 1}] {
			total -= u.saved.Shared
		}
	}
	return total
}

func (c Cache) drop(e entry) (dropped bool, err error) {
	err = c.locked(func() error {
		if dropped = !e.held(); dropped {
			return os.RemoveAll(e.manifest())
		}
		return nil
	})
	if err != nil || !dropped {
		return false, err
	}
	return true, disk.Remove(string(e))
}
