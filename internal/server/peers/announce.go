package peers

import (
	"context"
	"sync"
)

// A Topic is a kind of announcement. It is one word.
type Topic string

// Anything is the subject that every listener hears when its node may have missed announcements, as after a lost connection.
const Anything = ""

// A Transaction is a change to the database that is not committed yet. *db.Queries is one, inside Write.
type Transaction interface {
	Notify(ctx context.Context, channel, payload string) error
}

type listener struct {
	topic Topic
	hear  func(subject string)
}

type listeners struct {
	mu  sync.Mutex
	all map[*listener]struct{}
}

// Listen calls hear for each announcement on a topic, this node's own included, until stop. hear must return quickly, and may be
// called from several goroutines at once.
func (p *Peers) Listen(topic Topic, hear func(subject string)) (stop func()) {
	s, added := &p.listeners, &listener{topic, hear}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[*listener]struct{}{}
	}
	s.all[added] = struct{}{}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.all, added)
	}
}

// Announce tells every node's listeners of a subject, which is an id. This node's have heard it on return, even with an error.
func (p *Peers) Announce(ctx context.Context, topic Topic, subject string) error {
	p.AnnounceHere(topic, subject)
	return p.others.announce(ctx, topic, subject)
}

// AnnounceOnCommit tells the other nodes if and when tx commits, so that they hear even if this node dies at that moment. Call
// AnnounceHere once the transaction has ended.
func (p *Peers) AnnounceOnCommit(ctx context.Context, tx Transaction, topic Topic, subject string) error {
	return p.others.announceOnCommit(ctx, tx, topic, subject)
}

// AnnounceHere tells only this node's listeners.
func (p *Peers) AnnounceHere(topic Topic, subject string) {
	p.listeners.tell(func(t Topic) bool { return t == topic }, subject)
}

func (s *listeners) tell(concerns func(Topic) bool, subject string) {
	var told []*listener
	s.mu.Lock()
	for l := range s.all {
		if concerns(l.topic) {
			told = append(told, l)
		}
	}
	s.mu.Unlock()
	for _, l := range told {
		l.hear(subject)
	}
}
