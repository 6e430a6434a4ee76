package gitstore

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// baseCacheSize bounds the memory that one reader of a packfile spends on the bases of deltas, but the latest is always kept.
	baseCacheSize = 4 << 20
	// cachedBaseOverhead is what a cached object costs besides its content.
	cachedBaseOverhead = 128
)

// A baseCache keeps the objects that were last loaded from a packfile, by offset. It is safe for concurrent use.
type baseCache struct {
	mu      sync.Mutex // guards the fields below
	objects *simplelru.LRU[int64, loadedObject]
	size    int
}

func newBaseCache() *baseCache {
	objects, _ := simplelru.NewLRU[int64, loadedObject](math.MaxInt, nil) // fails only for a size below 1
	return &baseCache{objects: objects}
}

func (c *baseCache) get(offset int64) (loadedObject, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.objects.Get(offset)
}

func (c *baseCache) add(offset int64, o loadedObject) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(o.content) > maxDeltaSize || c.objects.Contains(offset) {
		return
	}
	c.objects.Add(offset, o)
	for c.size += cap(o.content) + cachedBaseOverhead; c.size > baseCacheSize && c.objects.Len() > 1; {
		_, oldest, _ := c.objects.RemoveOldest()
		c.size -= cap(oldest.content) + cachedBaseOverhead
	}
}
