package gitstore

import (
	"context"
	"io"
	"slices"

	"mend/gitstore/object"
	"mend/internal/model"
)

var errCacheDamaged = model.Unavailable.Errorf("the server's cached copy of the source was damaged, and has been thrown away").WithHint("try again")

// blameCache returns the error for an object that a packfile holds, but that cannot be read. In a cache, that is damage only if
// the packfile is still what the origin has. Otherwise the next read downloads it again.
func (r *Reader) blameCache(id object.ID, damage error) error {
	for _, p := range r.packfiles {
		at := slices.IndexFunc(r.state.Packfiles, func(described Packfile) bool { return r.repo.baseOf(described) == p.base })
		if at < 0 {
			continue
		}
		// An object that no index has is usually just not there, so nothing is hashed for it.
		_, listed := p.index.find(id)
		if listed && !matches(r.state.Packfiles[at], p.base+".pack", p.base+".idx") {
			r.repo.distrust()
			return errCacheDamaged
		}
	}
	return damage
}

// ReadChecked is Read, but a cache first hashes its files, and replaces any that differ from the origin's.
func (r *Repo) ReadChecked() (*Reader, error) {
	if r.store.origin != nil {
		r.distrust()
	}
	return r.Read()
}

// checkOrigin downloads each of the Reader's packfiles from the origin, and reports those that are missing or wrong there.
func (r *Reader) checkOrigin(ctx context.Context, report func(error)) error {
	for _, p := range r.state.Packfiles {
		err := r.repo.download(ctx, p, io.Discard)
		if model.KindOf(err) == model.Damaged {
			report(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Repair uploads again, from the cache, each packfile that is missing or wrong in the origin. It downloads them all to find out.
// Only a cache has anything to repair.
func (r *Repo) Repair(ctx context.Context) error {
	origin := r.store.origin
	if origin == nil {
		return nil
	}
	reader, err := r.ReadChecked()
	if err != nil {
		return err
	}
	defer reader.Close()
	u := Update{Source: r.id, From: reader.state}
	for _, p := range reader.state.Packfiles {
		err := r.download(ctx, p, io.Discard)
		if model.KindOf(err) == model.Damaged {
			u.Remove = append(u.Remove, p)
			err = uploadFiles(ctx, origin, &u, p.Name, r.baseOf(p)+".pack", r.baseOf(p)+".idx")
		}
		if err != nil {
			return err
		}
	}
	if len(u.Add) > 0 {
		_, err = origin.Apply(ctx, u)
	}
	return err
}
