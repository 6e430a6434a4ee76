package gitstore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mend/internal/model"
)

// maxRefreshes bounds how often one read starts again because packfiles were replaced or damaged under it.
const maxRefreshes = 4

var errCacheBehind = model.Unavailable.Errorf("the server could not bring its copy of the source up to date").WithHint("try again")

// OpenCache opens the store in dir as a cache of an origin. Any of its files may be lost at any time.
func OpenCache(disk Disk, dir string, origin Origin) (*Store, error) {
	s, err := OpenOn(unsyncedDisk{disk}, dir)
	if err != nil {
		return nil, err
	}
	s.origin = origin
	return s, s.findCopies()
}

// unsyncedDisk is a cache's Disk. What a power cut leaves is checked against the origin's hashes before it is used.
type unsyncedDisk struct{ Disk }

func (unsyncedDisk) Sync(*os.File) error { return nil }

// IsCache reports whether the store is the cache of an origin.
func (s *Store) IsCache() bool { return s.origin != nil }

// Origin returns the origin of which the store is a cache, or nil.
func (s *Store) Origin() Origin { return s.origin }

// A cached is what a Repo knows of its copy of the origin's repository.
type cached struct {
	// filling is held while the copy's files are changed. It is taken after writer, and before files.
	filling sync.Mutex
	// fillOutage is for those who wait for filling, and uploadOutage for those who wait for the repository's lock.
	fillOutage, uploadOutage outage
	// held is the state that the files hold, or nil if they have to be checked. It is set under both filling and files.
	held atomic.Pointer[heldState]
	// seenEpoch is the origin's epoch when Repo.epoch last followed it. It is guarded by filling.
	seenEpoch int64
	// uploading maps the keys of this server's own uploads to their files in staging, so that they need no download.
	uploading sync.Map
	// damaged is set if the last fill found damage in the origin.
	damaged atomic.Bool
	usage
}

// An outage passes the failure of a lock's holder to those who were waiting, so that they do not each sit through a timeout.
type outage struct{ last atomic.Pointer[error] }

// note keeps err if it is an outage, and returns it.
func (o *outage) note(err error) error {
	if model.KindOf(err) == model.Unavailable {
		o.last.Store(&err)
	}
	return err
}

// watch returns a function that gives the outage noted since, or nil.
func (o *outage) watch() (since func() error) {
	before := o.last.Load()
	return func() error {
		if now := o.last.Load(); now != before {
			return *now
		}
		return nil
	}
}

// A heldState is a state whose files are in the cache, and were checked. It is never changed once it is shared.
type heldState struct {
	State
	// checked has what stat said of each packfile and index when it was checked, by path.
	checked map[string]fs.FileInfo
}

func (h *heldState) is(state State) bool {
	return h != nil && h.Version == state.Version && h.Head == state.Head
}

// untouched reports whether the files at base are as they were when they were checked.
func (h *heldState) untouched(base string) bool {
	return h != nil && isUnchanged(base+".pack", h.checked[base+".pack"]) && isUnchanged(base+".idx", h.checked[base+".idx"])
}

func isUnchanged(path string, then fs.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && then != nil && os.SameFile(now, then) && now.Size() == then.Size() && now.ModTime().Equal(then.ModTime())
}

func (r *Repo) baseOf(p Packfile) string { return filepath.Join(r.packfileDir(), p.Name) }

// openCached is Reader.open in a cache. It asks the origin once if the copy is up to date.
func (r *Reader) openCached(ctx context.Context) error {
	if r.release == nil {
		r.release = r.repo.use()
	}
	for range maxRefreshes {
		if err := r.repo.refresh(ctx); err != nil {
			return err
		}
		if opened, err := r.openHeld(); opened || err != nil {
			return err
		}
		r.closeFiles()
		r.repo.distrust()
	}
	return errCacheBehind
}

// openHeld reports false if the copy's files are not as they were checked.
func (r *Reader) openHeld() (bool, error) {
	r.repo.files.RLock()
	defer r.repo.files.RUnlock()
	held := r.repo.cache.held.Load()
	if held == nil {
		return false, nil
	}
	r.epoch, r.head, r.state = r.repo.epoch, held.Head, held.State
	for _, described := range distinct(held.Packfiles) {
		base := r.repo.baseOf(described)
		p, err := openPackfile(base)
		if err == nil {
			r.packfiles = append(r.packfiles, p)
		}
		switch {
		case !held.untouched(base):
			return false, nil
		case errors.Is(err, errMalformedIndex):
			return false, r.damaged("%s.idx is malformed", described.Name)
		case err != nil:
			return false, err
		}
	}
	slices.SortFunc(r.packfiles, func(a, b *storedPackfile) int { return cmp.Compare(b.size, a.size) })
	return true, nil
}

// distinct leaves out a packfile that was uploaded again, as when git sends the same commits twice.
func distinct(packfiles []Packfile) (once []Packfile) {
	for _, p := range packfiles {
		if !slices.ContainsFunc(once, func(other Packfile) bool { return other.Name == p.Name }) {
			once = append(once, p)
		}
	}
	return once
}

// distrust has the next read check every file of the copy against its hash.
func (r *Repo) distrust() {
	r.cache.filling.Lock()
	defer r.cache.filling.Unlock()
	r.files.Lock()
	defer r.files.Unlock()
	r.cache.held.Store(nil)
}

// refresh brings the copy to the origin's present state.
func (r *Repo) refresh(ctx context.Context) error {
	c := &r.cache
	if held := c.held.Load(); held != nil {
		if state, err := r.store.origin.State(ctx, r.id); err != nil || c.held.Load().is(state) {
			return err
		}
	}
	meanwhile := c.fillOutage.watch()
	c.filling.Lock()
	defer c.filling.Unlock()
	if err := meanwhile(); err != nil {
		return err
	}
	err := r.fillToPresent(ctx)
	c.damaged.Store(model.KindOf(err) == model.Damaged)
	return c.fillOutage.note(err)
}

// fillToPresent asks for the state while it holds filling, so that the copy never goes back to an earlier one.
func (r *Repo) fillToPresent(ctx context.Context) error {
	var failed State
	var failure error
	for range maxRefreshes {
		state, err := r.store.origin.State(ctx, r.id)
		if err != nil {
			return err
		}
		// A packfile may be missing only because a purge has just replaced it.
		if failure != nil && state.Version == failed.Version {
			return failure
		}
		if err := r.followEpoch(state); err != nil {
			return err
		}
		if state.Head.IsZero() {
			return newReader(r).damaged("it is missing, or has no branch")
		}
		if failed, failure = state, r.fill(ctx, state); model.KindOf(failure) != model.Damaged {
			return failure
		}
	}
	return errCacheBehind
}

// followEpoch makes every open reader stale if the origin has dropped objects, and deletes the files that may hold them.
// The caller holds filling.
func (r *Repo) followEpoch(state State) error {
	if state.Epoch == r.cache.seenEpoch && !state.Head.IsZero() {
		return nil
	}
	r.files.Lock()
	defer r.files.Unlock()
	r.epoch++
	r.cache.held.Store(nil)
	r.summary.Store(nil)
	if state.Head.IsZero() {
		r.setCachedSize(0)
		return os.RemoveAll(r.dir)
	}
	if err := errors.Join(ignoreMissing(os.Remove(r.branchFile())), r.keepPackfiles(state.Packfiles)); err != nil {
		return err
	}
	r.cache.seenEpoch = state.Epoch
	return nil
}

// keepPackfiles deletes every other file from the copy's directory of packfiles. The caller holds filling and files.
func (r *Repo) keepPackfiles(keep []Packfile) error {
	entries, err := os.ReadDir(r.packfileDir())
	err = ignoreMissing(err)
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))
		if !slices.ContainsFunc(keep, func(p Packfile) bool { return p.Name == name }) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(r.packfileDir(), entry.Name())))
		}
	}
	return err
}

// forgetDropped deletes from the copy what the origin has dropped. It downloads nothing.
func (r *Repo) forgetDropped(ctx context.Context) error {
	r.cache.filling.Lock()
	defer r.cache.filling.Unlock()
	state, err := r.store.origin.State(ctx, r.id)
	if err != nil {
		return err
	}
	return r.followEpoch(state)
}

// StaleNow is Stale, but in a cache it asks the origin, and so knows what another server has done this instant.
func (r *Reader) StaleNow(ctx context.Context) (bool, error) {
	origin := r.repo.store.origin
	if stale := r.Stale(); stale || origin == nil {
		return stale, nil
	}
	if r.parts == nil {
		state, err := origin.State(ctx, r.repo.id)
		return err == nil && state.Epoch != r.state.Epoch, err
	}
	for _, part := range r.parts {
		if stale, err := part.StaleNow(ctx); stale || err != nil {
			return stale, err
		}
	}
	return false, nil
}

// Follow keeps a cache free of what any server drops from the origin, until stop is called. It returns once the cache holds
// nothing that was dropped earlier. forget is called for each such source, to drop what else was made from it.
// In a store that is no cache, Follow does nothing.
func (s *Store) Follow(ctx context.Context, forget func(context.Context, model.SourceID) error) (stop func(), err error) {
	if s.origin == nil {
		return func() {}, nil
	}
	return s.origin.Watch(ctx, func(ctx context.Context, id model.SourceID) error {
		s.mu.Lock()
		repo := s.repos[id]
		s.mu.Unlock()
		if repo != nil {
			if err := repo.forgetDropped(ctx); err != nil {
				return err
			}
		}
		return forget(ctx, id)
	})
}
