package gitstore

import (
	"sync"

	"github.com/golang/groupcache/lru"
)

// A memo remembers the values that were used last. It is safe for concurrent use.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	cache *lru.Cache
}

func newMemo[K comparable, V any](size int) *memo[K, V] { return &memo[K, V]{cache: lru.New(size)} }

func (m *memo[K, V]) get(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, _ := m.cache.Get(key)
	value, ok := found.(V)
	return value, ok
}

func (m *memo[K, V]) put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cache.Add(key, value)
}
