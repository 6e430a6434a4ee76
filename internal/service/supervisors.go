package service

import (
	"context"
	"maps"
	"slices"
	"sync"

	"mend/internal/model"
)

// supervisors knows which launches have a supervisor connected. It is not stored: after a restart, those
// that live attach again, and the rest are lost.
type supervisors struct {
	// gone is told of each launch that loses its supervisor.
	gone    func(model.SnapshotID)
	mu      sync.Mutex
	streams map[model.SnapshotID]context.Context
}

func (s *supervisors) attach(stream context.Context, launch model.SnapshotID) {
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
			s.gone(launch)
		}
	})
}

// all also has the launches whose loss gone has yet to be told of.
func (s *supervisors) all() []model.SnapshotID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.streams))
}

func (s *supervisors) has(launch model.SnapshotID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.streams[launch] != nil && s.streams[launch].Err() == nil
}
