// Package peers is what the nodes of a cluster tell each other: locks, announcements, and marks on work in progress. One machine
// is a cluster of one node, and keeps all three in memory. Begin at Alone and Join.
package peers

import (
	"context"
	"time"
)

// Peers is one node's link to the others. It is safe for concurrent use.
type Peers struct {
	locks     locks
	listeners listeners
	marks     marks
	others    others
}

// others reaches the other nodes. What concerns this node is settled in memory first.
type others interface {
	// lock waits for a lock, and tryLock returns ErrBusy instead. Both call lost if the lock is lost before unlock.
	lock(ctx context.Context, name Name, lost func()) (unlock func(), err error)
	tryLock(ctx context.Context, name Name, lost func()) (unlock func(), err error)
	announce(ctx context.Context, topic Topic, subject string) error
	announceOnCommit(ctx context.Context, tx Transaction, topic Topic, subject string) error
	// publish makes the others see whether this node marks name. It keeps trying in the background if it fails.
	publish(name Name)
	lease(ctx context.Context, name Name, length time.Duration) error
	marked(ctx context.Context, names []Name) ([]Name, error)
	close()
}

// A Name names a lock or a mark. It holds ids and never a user's text, because a purge does not erase it.
type Name string

// Alone returns the Peers of a server that is one machine.
func Alone() *Peers { return &Peers{others: nobody{}} }

// Shared reports whether other nodes may be at work on the same data.
func (p *Peers) Shared() bool { return p.others != nobody{} }

// Close ends this node's marks and stops listening. Release every lock first.
func (p *Peers) Close() { p.others.close() }

// nobody is the other nodes of one machine.
type nobody struct{}

func (nobody) lock(context.Context, Name, func()) (func(), error)                 { return func() {}, nil }
func (nobody) tryLock(context.Context, Name, func()) (func(), error)              { return func() {}, nil }
func (nobody) announce(context.Context, Topic, string) error                      { return nil }
func (nobody) announceOnCommit(context.Context, Transaction, Topic, string) error { return nil }
func (nobody) publish(Name)                                                       {}
func (nobody) lease(context.Context, Name, time.Duration) error                   { return nil }
func (nobody) marked(context.Context, []Name) ([]Name, error)                     { return nil, nil }
func (nobody) close()                                                             {}
