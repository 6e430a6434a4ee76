package service

import (
	"context"

	"mend/internal/model"
	"mend/internal/wire"
)

// CollectIfDue does what the server does every few minutes.
func (s *Service) CollectIfDue(ctx context.Context) (wire.GCReport, error) {
	return s.upkeep.CollectIfDue(ctx)
}

// BeginSource makes a pending source. finish makes it live.
func (s *Service) BeginSource(ctx context.Context, who Actor, ref model.SourceRef) (id model.SourceID, finish func() error, err error) {
	if who, err = s.gate.Permit(ctx, who, wire.EditItem.Declaration); err != nil {
		return "", nil, err
	}
	src, err := s.commits.CreatePending(ctx, who, wire.Description{SourceRef: ref})
	return src.ID, func() error { return s.commits.RecordEmpty(context.WithoutCancel(ctx), who, src, nil) }, err
}
