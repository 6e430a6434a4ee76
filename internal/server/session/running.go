package session

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"mend/internal/model"
	"mend/internal/server/peers"
)

// Running knows which launches have a supervisor connected, or a lease. It is kept only in memory: after a restart, launches
// that still run attach or renew again, and the rest count as lost.
type Running struct {
	Peers *peers.Peers
	// Gone, if set, is told of each launch that loses its supervisor.
	Gone    func(model.SnapshotID)
	mu      sync.Mutex
	streams map[model.SnapshotID]context.Context
	// leases say until when each launch without a supervisor counts as running.
	leases map[model.SnapshotID]time.Time
}

func (s *Running) renew(launch model.SnapshotID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.leases == nil {
		s.leases = map[model.SnapshotID]time.Time{}
	}
	now := time.Now()
	maps.DeleteFunc(s.leases, func(_ model.SnapshotID, until time.Time) bool { return until.Before(now) })
	s.leases[launch] = now.Add(model.AttachedLease)
}

func (s *Running) release(launch model.SnapshotID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.leases, launch)
}

func (s *Running) attach(stream context.Context, launch model.SnapshotID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams == nil {
		s.streams = map[model.SnapshotID]context.Context{}
	}
	if s.streams[launch] == stream {
		return
	}
	s.streams[launch] = stream
	context.AfterFunc(stream, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.streams[launch] == stream {
			delete(s.streams, launch)
			if s.Gone != nil {
				s.Gone(launch)
			}
		}
	})
}

// All returns the launches that have a supervisor. One that has lost its supervisor stays among them until Gone has been told.
func (s *Running) All() []model.SnapshotID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.streams))
}

func (s *Running) has(launch model.SnapshotID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.streams[launch] != nil && s.streams[launch].Err() == nil || time.Now().Before(s.leases[launch])
}
