package purge

import (
	"context"
	"errors"
)

// EraseScoped deletes the repositories that were marked as erased when a person or a project was removed. If a backup, check or
// purge is running, it queues the deletion for the background instead of waiting.
func (s *Purges) EraseScoped(ctx context.Context) {
	ctx, release, err := Dropping(s.Gate.Peers).TryAcquire(context.WithoutCancel(ctx))
	if err != nil {
		s.EraseSoon()
		return
	}
	defer release()
	s.EraseMarked(ctx)
}

// EraseMarked deletes the repositories of removed people and projects. A failure is logged, and the next start or garbage
// collection tries again. The caller holds Dropping.
func (s *Purges) EraseMarked(ctx context.Context) {
	orgs, err := s.DB.ListOrgs(ctx)
	for _, org := range orgs {
		rows, listErr := s.DB.ErasedScopedSources(ctx, org.ID)
		err = errors.Join(err, listErr)
		for _, row := range rows {
			err = errors.Join(err, s.Erase(ctx, s.Sources.Of(org.Name, row)))
		}
	}
	if err != nil {
		s.Log.WarnContext(ctx, "the sources of a removed member or project are still on the disk", "error", err.Error())
	}
}
