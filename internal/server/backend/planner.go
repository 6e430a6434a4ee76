package backend

import (
	"log/slog"

	"mend/internal/server/archives"
	"mend/plan"
)

// NewPlanner returns a planner that caches archives in s.Archives, and shares them through the bucket if there is one.
func (s Set) NewPlanner(log *slog.Logger) (*plan.Planner, error) {
	if s.Bucket == nil {
		return plan.New(s.Archives, log), nil
	}
	shared := &archives.Store{Bucket: s.Bucket, Database: s.Database, Now: s.Now}
	return plan.NewShared(s.Archives, plan.Sharing{Shared: shared, DirectDownloads: s.DirectDownloads}, log)
}
