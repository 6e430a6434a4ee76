package search

import (
	"context"
	"sync"
	"time"

	"mend/gitstore/object"
	"mend/internal/model"
)

// MaxIndexSize is the most memory that a server gives to its Index. It is enough for about 900 MiB of source code.
const MaxIndexSize model.Size = 160 << 20

// reviewAfter is how long a summary that nobody uses keeps its room, and how long an incomplete one waits for another try.
const reviewAfter = time.Hour

// An Index keeps a Summary of each source that is searched, in memory only. It is safe for concurrent use.
type Index struct {
	limit model.Size
	// filling is held while a summary is made, so that this takes one core, and two cannot claim the same room.
	filling sync.Mutex
	fills   sync.WaitGroup

	// mu guards what follows, and the fields of each slot.
	mu      sync.Mutex
	sources map[model.SourceID]*slot
	closed  bool
}

type slot struct {
	summary Summary
	// tried is the tree of the last fill, even if nothing of it is in the summary.
	tried        object.ID
	filled, used time.Time
	// cancel is set while a fill waits or runs.
	cancel context.CancelFunc
}

// An Opener opens a source as it is at the time of the call.
type Opener func() (store Store, tree object.ID, release func(), err error)

// NewIndex returns an empty Index whose summaries take at most limit. The caller closes it.
func NewIndex(limit model.Size) *Index {
	return &Index{limit: limit, sources: map[model.SourceID]*slot{}}
}

// Summary returns what is known of a source, which may be nothing, or be of an earlier tree.
func (x *Index) Summary(source model.SourceID) Summary {
	x.mu.Lock()
	defer x.mu.Unlock()
	s := x.sources[source]
	if s == nil {
		return Summary{}
	}
	s.used = time.Now()
	return s.summary
}

// FillSoon summarizes a source in the background, unless that was done for tree. The fill opens the source itself, so a
// search that outlasts a purge cannot bring back what was purged.
func (x *Index) FillSoon(source model.SourceID, tree object.ID, open Opener) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed {
		return
	}
	s := x.sources[source]
	if s == nil {
		s = &slot{used: time.Now()}
		x.sources[source] = s
	}
	if s.cancel != nil || s.tried == tree && (s.summary.complete || time.Since(s.filled) < reviewAfter) {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	x.fills.Go(func() {
		defer cancel()
		x.fill(ctx, s, open)
	})
}

// fill writes only to s. Forget takes s out of the index, so what a fill learned before a purge is never kept.
func (x *Index) fill(ctx context.Context, s *slot, open Opener) {
	x.filling.Lock()
	defer x.filling.Unlock()
	if ctx.Err() != nil {
		return
	}
	var summary Summary
	store, tree, release, err := open()
	if err == nil { // searches report a source that does not open
		defer release()
		earlier, room := x.makeRoom(s)
		summary = summarize(ctx, store, tree, earlier, room)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	s.summary, s.tried, s.filled, s.cancel = summary, tree, time.Now(), nil
}

// makeRoom drops the summaries that are out of use, if room is short. It returns the summary of s, and the room
// for its next. Those in use stay: a search visits sources in turn, so they would only push each other out.
func (x *Index) makeRoom(s *slot) (Summary, model.Size) {
	x.mu.Lock()
	defer x.mu.Unlock()
	room, crowded := x.limit, x.size() > x.limit/2 || !s.filled.IsZero() && !s.summary.complete
	for source, other := range x.sources {
		switch {
		case other == s:
		case crowded && other.cancel == nil && time.Since(other.used) >= reviewAfter:
			delete(x.sources, source)
		default:
			room -= other.summary.size
		}
	}
	return s.summary, room
}

// Size returns the memory that the summaries take.
func (x *Index) Size() model.Size {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.size()
}

func (x *Index) size() (total model.Size) {
	for _, s := range x.sources {
		total += s.summary.size
	}
	return total
}

// Forget drops all that is known of a source. Call it after the source's content was erased.
func (x *Index) Forget(source model.SourceID) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.drop(source)
}

func (x *Index) drop(source model.SourceID) {
	if s := x.sources[source]; s != nil && s.cancel != nil {
		s.cancel()
	}
	delete(x.sources, source)
}

// Wait returns once no fill is left. It must not run beside FillSoon.
func (x *Index) Wait() { x.fills.Wait() }

// Close empties the index, stops its fills and waits for them.
func (x *Index) Close() {
	x.mu.Lock()
	x.closed = true
	for source := range x.sources {
		x.drop(source)
	}
	x.mu.Unlock()
	x.Wait()
}
