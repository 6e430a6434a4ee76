package source

import (
	"context"
	"errors"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
)

// ListFor is DescribeFor of each live source of a kind. It makes three queries for them all, and not three for each.
func (s *Sources) ListFor(ctx context.Context, who access.Actor, kind model.Kind) ([]model.Source, error) {
	rows, rowsErr := s.DB.LiveSources(ctx, who.OrgID, kind)
	selections, selectionsErr := s.DB.SelectionsOfKind(ctx, who.OrgID, kind)
	files, filesErr := s.DB.UnstoredFilesOfKind(ctx, who.OrgID, kind)
	proposedTo, proposalsErr := s.DB.OpenProposalsOfKind(ctx, who.OrgID, kind)
	if err := errors.Join(rowsErr, selectionsErr, filesErr, proposalsErr); err != nil {
		return nil, err
	}
	projects, unstored, open := map[model.SourceID][]model.Name{}, map[model.SourceID][]db.UnstoredFile{}, map[model.SourceID]int{}
	for _, selection := range selections {
		projects[selection.SourceID] = append(projects[selection.SourceID], selection.Name)
	}
	for _, file := range files {
		unstored[file.SourceID] = append(unstored[file.SourceID], file)
	}
	for _, id := range proposedTo {
		open[id]++
	}
	return db.Convert(rows, func(row db.Source) (model.Source, error) {
		src := s.Of(who.Org, row)
		out, err := s.describe(ctx, src, projects[src.ID], unstored[src.ID])
		out.CloneURL = s.cloneURL(who, src)
		if seesProposals(who, src) {
			out.OpenProposals = open[src.ID]
		}
		return out, err
	})
}
