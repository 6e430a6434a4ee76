package service

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"mend/internal/model"
	"mend/internal/server/doornotes"
	"mend/internal/server/people"
)

// These aliases let webui name what it remembers between requests.
type (
	DoorNotes = doornotes.Notes
	DoorNote  = doornotes.Note
)

const (
	// readyTimeout is shorter than the time that balancers give a health check.
	readyTimeout = 900 * time.Millisecond
	// watchedFor is how long after a call of Ready a balancer is taken to be watching.
	watchedFor = time.Minute
)

type readiness struct {
	draining  atomic.Bool
	lastAsked atomic.Pointer[time.Time]
}

// SetUpIfNew is SetUp for a server without an organization. done is false if another node was quicker.
func (s *Service) SetUpIfNew(ctx context.Context, org, owner model.Name, key string) (_ Actor, done bool, _ error) {
	who, err := s.members.SetUpIfNew(ctx, org, owner, key)
	if errors.Is(err, people.ErrSetUpAlready) {
		return who, false, nil
	}
	return who, err == nil, err
}

// Ready returns nil if a balancer should send new connections to this server. It leaves the bucket out, because most requests
// do without it, and its outage would take every node away at once.
func (s *Service) Ready(ctx context.Context) error {
	s.readiness.lastAsked.Store(new(time.Now()))
	if s.readiness.draining.Load() {
		return model.Unavailable.Errorf("the server is stopping")
	}
	query, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	err := s.database.Ready(query)
	if err != nil && query.Err() != nil {
		return model.Unavailable.Errorf("the server's database does not answer")
	}
	return err
}

// Drain makes Ready fail from now on, while everything else goes on working. It reports whether anyone has called Ready lately.
func (s *Service) Drain() (watched bool) {
	s.readiness.draining.Store(true)
	asked := s.readiness.lastAsked.Load()
	return asked != nil && time.Since(*asked) < watchedFor
}

// DoorNotes returns where the web pages keep what they remember between requests.
func (s *Service) DoorNotes() DoorNotes { return s.notes }
