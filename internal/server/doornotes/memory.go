package doornotes

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"mend/internal/model"
)

const maxClients = 10_000

// InMemory returns notes that never reach a disk, and end with the process.
func InMemory() Notes {
	return Notes{Results: newMemoryShelf(resultsCapacity), Forms: newMemoryShelf(formsCapacity), Attempts: newMemoryAttempts()}
}

type memoryShelf struct {
	maxBytes int

	mu    sync.Mutex
	notes *simplelru.LRU[string, memoryNote]
	bytes int
}

type memoryNote struct {
	Note
	expires time.Time
}

func newMemoryShelf(room capacity) *memoryShelf {
	s := &memoryShelf{maxBytes: room.bytes}
	s.notes, _ = simplelru.NewLRU(room.notes, func(_ string, gone memoryNote) { s.bytes -= len(gone.Value) }) // fails only for a size below 1
	return s
}

func (s *memoryShelf) Get(_ context.Context, key string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.value(key), nil
}

func (s *memoryShelf) value(key string) []byte {
	if note, ok := s.notes.Peek(key); ok && time.Now().Before(note.expires) {
		return note.Value
	}
	return nil
}

func (s *memoryShelf) Put(ctx context.Context, note Note) error { return s.PutIf(ctx, note, always) }

func (s *memoryShelf) PutIf(_ context.Context, note Note, wanted func([]byte) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !wanted(s.value(note.Key)) {
		return nil
	}
	s.notes.Remove(note.Key)
	for {
		_, oldest, ok := s.notes.GetOldest()
		if !ok || s.bytes+len(note.Value) <= s.maxBytes && time.Now().Before(oldest.expires) {
			break
		}
		s.notes.RemoveOldest()
	}
	s.notes.Add(note.Key, memoryNote{note, time.Now().Add(note.Lifetime)})
	s.bytes += len(note.Value)
	return nil
}

func (s *memoryShelf) Forget(_ context.Context, org model.Name) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, note := range s.notes.Values() {
		if note.Org == org {
			s.notes.Remove(note.Key)
		}
	}
	return nil
}

type memoryAttempts struct {
	mu       sync.Mutex
	restedAt *simplelru.LRU[netip.Addr, time.Time]
}

func newMemoryAttempts() *memoryAttempts {
	restedAt, _ := simplelru.NewLRU[netip.Addr, time.Time](maxClients, nil) // fails only for a size below 1
	return &memoryAttempts{restedAt: restedAt}
}

func (a *memoryAttempts) Allow(_ context.Context, client netip.Addr) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	before, _ := a.restedAt.Get(client)
	after, allowed := spendAttempt(before, time.Now())
	if allowed {
		a.restedAt.Add(client, after)
	}
	return allowed
}
