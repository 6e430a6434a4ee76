package service

import (
	"cmp"
	"context"

	"mend/internal/model"
	"mend/internal/wire"
)

// ListReceipts returns which launches received which revision of a source, by itself or in a pack, newest first.
func (s *Service) ListReceipts(ctx context.Context, who Actor, req wire.ReceiptFilter) ([]model.Receipt, error) {
	src, err := s.findSource(ctx, s.db.Queries, who, req.SourceRef)
	if err != nil {
		return nil, err
	}
	rows, err := s.db.Receipts(ctx, src.ID, int64(min(cmp.Or(max(req.Limit, 0), model.MaxListing), model.MaxListing)))
	receipts := []model.Receipt{}
	for _, row := range rows {
		got, whole := row.Revision.V, row.Whole.V
		// A handoff that came without a pack also stands in for one.
		if got.Kind == model.Pack && src.Kind != model.Pack {
			continue
		}
		receipt := model.Receipt{
			Session: row.SessionID, Snapshot: row.ID, Project: row.Project, Account: row.Account, At: row.CreatedAt,
			Commit: got.Commit, Digest: cmp.Or(got.Tree, row.Packing.V.Node.ID), Path: got.Path,
		}
		if whole.Kind == model.Pack {
			receipt.Pack, receipt.Version = whole.Source, whole.Version
		}
		receipts = append(receipts, receipt)
	}
	return receipts, err
}
