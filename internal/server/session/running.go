package session

import (
	"context"
	"maps"
	"slices"
	"sync"

	"mend/internal/model"
	"mend/internal/server/peers"
)

// Running knows which launches have a supervisor connected to any node, or a lease. When a node stops, the launches that still
// run attach again, and the rest count as lost.
type Running struct {
	Peers *peers.Peers
	// Gone, if set, is told of each launch that loses its supervisor on this node.
	Gone func(model.SnapshotID)

	mu          sync.Mutex // guards supervisors
	supervisors map[model.SnapshotID]supervisor
}

// A supervisor is connected to this node until its stream ends.
type supervisor struct {
	stream context.Context
	unmark func()
}

func runningMark(launch model.SnapshotID) peers.Name { return peers.Name("launch " + launch) }

// renew makes a launch that has no supervisor count as running for a while.
func (s *Running) renew(ctx context.Context, launch model.SnapshotID) error {
	return s.Peers.Lease(ctx, runningMark(launch), model.AttachedLease)
}

func (s *Running) attach(stream context.Context, launch model.SnapshotID) {
	if s.supervisorOf(launch).stream == stream {
		return
	}
	added := supervisor{stream, s.Peers.Mark(runningMark(launch))}
	s.mu.Lock()
	if s.supervisors == nil {
		s.supervisors = map[model.SnapshotID]supervisor{}
	}
	replaced := s.supervisors[launch]
	s.supervisors[launch] = added
	s.mu.Unlock()
	if replaced.stream != nil {
		replaced.unmark()
	}
	context.AfterFunc(stream, func() {
		added.unmark()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.supervisors[launch].stream == stream {
			delete(s.supervisors, launch)
			if s.Gone != nil {
				s.Gone(launch)
			}
		}
	})
}

func (s *Running) supervisorOf(launch model.SnapshotID) supervisor {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.supervisors[launch]
}

// All returns the launches that have a supervisor on this node. One that has lost its supervisor stays among them until Gone has
// been told.
func (s *Running) All() []model.SnapshotID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.supervisors))
}

func (s *Running) attachedHere(launch model.SnapshotID) bool {
	stream := s.supervisorOf(launch).stream
	return stream != nil && stream.Err() == nil
}

// among returns those of launches that count as running.
func (s *Running) among(ctx context.Context, launches []model.SnapshotID) (map[model.SnapshotID]bool, error) {
	names := make([]peers.Name, len(launches))
	for i, launch := range launches {
		names[i] = runningMark(launch)
		// A stream's mark goes in the background, which may not have happened yet.
		if here := s.supervisorOf(launch); here.stream != nil && here.stream.Err() != nil {
			here.unmark()
		}
	}
	marked, err := s.Peers.Marked(ctx, names...)
	running := map[model.SnapshotID]bool{}
	for i, launch := range launches {
		running[launch] = marked[names[i]]
	}
	return running, err
}
