package service

import (
	"time"

	"mend/internal/model"
)

// An Observer hears of each operation that a door has finished, and never of who asked for it.
type Observer func(door model.Door, operation string, took time.Duration, failure model.ErrorKind)

// Observe tells the observer, if there is one, how an operation ended.
func (s *Service) Observe(door model.Door, operation string, began time.Time, err error) {
	if s.config.Observer != nil {
		s.config.Observer(door, operation, time.Since(began), model.KindOf(err))
	}
}

// ArchivesBuilt returns how many archives were built for the cache since Open.
func (s *Service) ArchivesBuilt() int64 { return s.planner.Built() }
