package source

import (
	"context"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/db"
)

// UnstoredAt returns the files that pushes to a source skipped, and that are still missing or out of date in tree.
func (s *Sources) UnstoredAt(ctx context.Context, src Source, tree object.ID) ([]model.UnstoredFile, error) {
	rows, err := s.DB.UnstoredFiles(ctx, src.ID)
	if err != nil {
		return nil, err
	}
	return src.unstoredIn(tree, rows)
}

// unstoredIn is StillUnstored, but opens the repository only if there are rows.
func (src Source) unstoredIn(tree object.ID, rows []db.UnstoredFile) ([]model.UnstoredFile, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	reader, err := src.Repo.Read()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return StillUnstored(reader, tree, rows)
}

// StillUnstored returns the skipped files in rows that are still missing or out of date in tree. The rows alone are not enough,
// because a restore or a colocated session changes the tree without updating them.
func StillUnstored(reader *gitstore.Reader, tree object.ID, rows []db.UnstoredFile) (files []model.UnstoredFile, _ error) {
	for _, row := range rows {
		file := model.UnstoredFile{Path: model.Path(row.Path), Reason: model.SkipReason(row.Reason), Size: model.Size(row.Size)}
		node, err := reader.Lookup(tree, file.Path)
		if err != nil {
			return nil, err
		}
		if file.Older = !node.IsZero() && node.ID.String() == row.LastStored; file.Older || node.IsZero() && file.Reason == model.SkipTooLarge {
			files = append(files, file)
		}
	}
	return model.FirstUnstored(files, model.MaxUnstored), nil
}
