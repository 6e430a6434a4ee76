package plan

import (
	"context"
	"slices"

	"mend/gitstore"
	"mend/gitstore/object"
)

// A Forecast samples a staged tree in the background, so that its verdict is ready by the time that it is committed.
type Forecast struct {
	planner *Planner
	reader  *gitstore.Reader
	done    chan struct{}
	// found and fits may be read once done is closed.
	found bounds
	fits  bool
}

// Forecast starts on a tree. The caller calls Wait or Keep before it closes reader.
func (p *Planner) Forecast(ctx context.Context, reader *gitstore.Reader, tree object.ID, totals gitstore.Totals) *Forecast {
	f := &Forecast{planner: p, reader: reader, done: make(chan struct{})}
	go func() {
		defer close(f.done)
		if !fitsUncompressed(totals) {
			f.found, f.fits, _ = sampleBounds(ctx, reader, tree, totals) // TooLarge then tries again, and reports any failure
		}
	}()
	return f
}

// Wait returns once the forecast has stopped reading.
func (f *Forecast) Wait() { <-f.done }

// Keep saves what was found for [Planner.TooLarge], once the tree has been committed as content.
func (f *Forecast) Keep(content Content) {
	if f.Wait(); f.fits {
		known := f.planner.loadBounds(content)
		_ = f.planner.saveBounds(content, f.reader, slices.Insert(known[:min(len(known), keptBounds-1)], 0, f.found)) // as above
	}
}
