package service

import (
	"context"
	"errors"
	"time"

	"mend/internal/model"
)

// An Observer is called after each SSH or web operation, for metrics. It is never told who the caller was.
type Observer func(door model.Door, operation string, took time.Duration, failure model.ErrorKind)

// cancelled labels an operation whose caller disconnected, so that it is not counted as a failure of the server.
const cancelled model.ErrorKind = "cancelled"

// Observe tells the observer, if there is one, how an operation ended.
func (s *Service) Observe(door model.Door, operation string, began time.Time, err error) {
	failure := model.KindOf(err)
	if errors.Is(err, context.Canceled) {
		failure = cancelled
	}
	if s.observer != nil {
		s.observer(door, operation, time.Since(began), failure)
	}
}

// ArchivesBuilt returns how many archives were built for the cache since Open.
func (s *Service) ArchivesBuilt() int64 { return s.planner.Built() }

// SearchIndexSize returns the memory that the search index takes.
func (s *Service) SearchIndexSize() model.Size { return s.catalog.Index.Size() }
