// Package doornotes holds what the web pages remember between requests: what a form led to, which forms were sent, and how often
// each client has tried a token. One machine keeps them in memory. A cluster keeps them in its database, so that a browser's
// next request may reach any node. Begin at InMemory and InDatabase.
package doornotes

import (
	"context"
	"net/netip"
	"time"

	"mend/internal/model"
)

// Notes is all that the web pages remember.
type Notes struct {
	// Results and Forms are apart, so that large pages never push out the record that a form was sent.
	Results  Shelf
	Forms    Shelf
	Attempts Attempts
}

// A Note is a value that is kept for a while. Its key and its value may be secrets.
type Note struct {
	Key   string
	Value []byte
	// Org is the organization whose text the value may quote, if any.
	Org      model.Name
	Lifetime time.Duration
}

// A Shelf holds notes until they expire, or until newer ones need the room. It is safe for concurrent use.
type Shelf interface {
	// Get returns a note's value, or nil if there is none.
	Get(ctx context.Context, key string) ([]byte, error)
	// Put stores a note, in place of any with its key.
	Put(ctx context.Context, note Note) error
	// PutIf is Put if wanted approves of the present value, which is nil if there is none. The two are one step.
	PutIf(ctx context.Context, note Note, wanted func(present []byte) bool) error
	// Forget drops an organization's notes.
	Forget(ctx context.Context, org model.Name) error
}

// A capacity bounds a shelf.
type capacity struct{ notes, bytes int }

var (
	resultsCapacity = capacity{notes: 10_000, bytes: 64 << 20}
	formsCapacity   = capacity{notes: 20_000, bytes: 16 << 20}
)

// Attempts limits how often each client may present a token. It is safe for concurrent use.
type Attempts interface {
	// Allow counts an attempt, unless it is one too many.
	Allow(ctx context.Context, client netip.Addr) bool
}

// A client may make attemptBurst attempts at once, and gets one back every attemptInterval.
const (
	attemptBurst    = 30
	attemptInterval = 2 * time.Second
)

// spendAttempt takes the time at which a client has all of its attempts back, and returns that time after one more attempt.
func spendAttempt(restedAt, now time.Time) (_ time.Time, allowed bool) {
	if restedAt.Before(now) {
		restedAt = now
	}
	restedAt = restedAt.Add(attemptInterval)
	return restedAt, restedAt.Sub(now) <= attemptBurst*attemptInterval
}

func always([]byte) bool { return true }
