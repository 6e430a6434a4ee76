package gitstore

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mend/internal/model"
)

// room counts the bytes of a cache's packfiles and indexes. A limit of zero is none.
type room struct{ limit, taken atomic.Int64 }

// usage is what decides whether a copy is evicted.
type usage struct {
	size, readers atomic.Int64
	// usedAt is in nanoseconds since 1970.
	usedAt atomic.Int64
}

// LimitCache has a cache keep within limit, by deleting the copies that were read longest ago. A copy that is being read stays,
// so the cache can be over the limit until it next grows.
func (s *Store) LimitCache(limit model.Size) {
	s.room.limit.Store(int64(limit))
	s.evict()
}

// findCopies learns of the copies that an earlier process left.
func (s *Store) findCopies() error {
	copies, err := fs.Glob(os.DirFS(s.dir), "*/repos/*.git")
	for _, path := range copies {
		org, _, _ := strings.Cut(path, "/")
		repo := s.Repo(model.Name(org), model.SourceID(strings.TrimSuffix(filepath.Base(path), ".git")))
		entries, _ := os.ReadDir(repo.packfileDir()) // a copy without it takes no room
		var size int64
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
				repo.cache.usedAt.Store(max(repo.cache.usedAt.Load(), info.ModTime().UnixNano()))
			}
		}
		repo.setCachedSize(size)
	}
	return err
}

// use keeps the copy from being evicted until release is called.
func (r *Repo) use() (release func()) {
	r.cache.readers.Add(1)
	r.cache.usedAt.Store(time.Now().UnixNano())
	return sync.OnceFunc(func() { r.cache.readers.Add(-1) })
}

func (r *Repo) setCachedSize(size int64) { r.store.room.taken.Add(size - r.cache.size.Swap(size)) }

// makeRoom evicts other copies before this one comes to hold a state. The caller holds filling.
func (r *Repo) makeRoom(state State) {
	var size int64
	for _, p := range distinct(state.Packfiles) {
		size += p.Size + p.IndexSize
	}
	r.setCachedSize(size)
	r.store.evict()
}

func (s *Store) evict() {
	fits := func() bool { limit := s.room.limit.Load(); return limit == 0 || s.room.taken.Load() <= limit }
	if fits() {
		return
	}
	s.mu.Lock()
	usedAt := make(map[*Repo]int64, len(s.repos))
	for _, repo := range s.repos {
		if repo.cache.size.Load() > 0 {
			usedAt[repo] = repo.cache.usedAt.Load()
		}
	}
	s.mu.Unlock()
	for _, repo := range slices.SortedFunc(maps.Keys(usedAt), func(a, b *Repo) int { return cmp.Compare(usedAt[a], usedAt[b]) }) {
		if repo.evictIfIdle(); fits() {
			return
		}
	}
}

// evictIfIdle does not wait for filling, because its caller may hold that of another copy.
func (r *Repo) evictIfIdle() {
	if !r.cache.filling.TryLock() {
		return
	}
	defer r.cache.filling.Unlock()
	r.files.Lock()
	defer r.files.Unlock()
	if r.cache.readers.Load() > 0 {
		return
	}
	r.cache.held.Store(nil)
	r.summary.Store(nil)
	if os.RemoveAll(r.dir) == nil { // otherwise it still counts, and the next eviction tries again
		r.setCachedSize(0)
	}
}
