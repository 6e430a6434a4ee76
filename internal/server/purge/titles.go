package purge

import (
	"context"
	"errors"
	"path"
	"slices"

	"mend/internal/content/note"
	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/server/source"
)

// forgetErased clears an erased item's or handoff's title and origin from the database. It marks the source as
// done only once the write-ahead log is empty too, so that a restart finishes the work. For other kinds it
// clears the list of files that pushes skipped.
func (s *Purges) forgetErased(ctx context.Context, src source.Source) error {
	if !src.Kind.Titled() {
		return s.forgetUnstored(ctx, src)
	}
	if src.Purge == db.PurgeForgotten {
		return nil
	}
	err := s.Gate.EraseAsServer(ctx, func(q *db.Queries) error {
		if src.Kind == model.Handoff {
			if err := q.SetHandoffWork(ctx, db.Work{}, model.SnapshotID(src.Name)); err != nil {
				return err
			}
		}
		return errors.Join(q.SetSourceDescription(ctx, "", src.ID), forgetOrigin(ctx, q, src), forgetParts(ctx, q, src, func(db.LaunchSource) (bool, error) { return true, nil }))
	})
	if err != nil {
		return err
	}
	return s.Gate.WriteAsServer(ctx, func(q *db.Queries) error { return q.SetPurgeState(ctx, db.PurgeForgotten, src.ID) })
}

// forgetEarlier clears the titles of a live item or handoff from the launches whose content was purged. Other launches can still
// be repeated byte for byte, so they keep their titles. For other kinds it clears the list of files that pushes skipped.
func (s *Purges) forgetEarlier(ctx context.Context, src source.Source) error {
	if !src.Kind.Titled() {
		return s.forgetUnstored(ctx, src)
	}
	src.Purge = db.PurgeBegun
	return s.Gate.EraseAsServer(ctx, func(q *db.Queries) error {
		return forgetParts(ctx, q, src, func(row db.LaunchSource) (bool, error) {
			p := row.Packing.V
			if row.SourceID != src.ID || p.Item.Purged {
				return false, nil
			}
			return src.LostInPurge(p.Item.Commit, p.From, p.Node)
		})
	})
}

func forgetOrigin(ctx context.Context, q *db.Queries, src source.Source) error {
	if !src.Policy().Packable {
		return nil
	}
	row, err := q.ItemByID(ctx, src.OrgID, src.ID)
	if err != nil {
		return err
	}
	row.Item.Origin.V, row.Item.Failure = row.Item.Origin.V.Bare(), ""
	return q.PutItem(ctx, db.PutItemParams(row.Item))
}

// forgetParts clears src's titles and paths from each row of a launch's pack for which gone is true.
// It also rewrites the indexes and notes that list those rows.
func forgetParts(ctx context.Context, q *db.Queries, src source.Source, gone func(db.LaunchSource) (bool, error)) error {
	rows, err := q.PartsOfSource(ctx, src.ID)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if isGone, err := gone(row); err != nil {
			return err
		} else if !isGone {
			continue
		}
		it := row.Packing.V.Item.Forgotten()
		if row.ItemID == src.ID {
			it = it.Renamed(src.Name)
			if row.Revision.V.Name = src.Name; row.Revision.V.Kind == model.Item {
				row.Revision.V.Source = src.Name
			}
		}
		row.Packing.V.Item, row.Packing.V.From, row.Reason = &it, "", it.Missing
		row.Revision.V.Path = path.Join(model.Pack.Policy().MountPath(""), string(it.Path))
		if err := errors.Join(rewriteRow(ctx, q, row), rewriteIndex(ctx, q, row.PartOf)); err != nil {
			return err
		}
	}
	return nil
}

func rewriteRow(ctx context.Context, q *db.Queries, row db.LaunchSource) error {
	return q.RewriteLaunchSource(ctx, db.RewriteLaunchSourceParams{ArchiveKey: row.ArchiveKey, Revision: row.Revision, Reason: row.Reason, Packing: row.Packing})
}

// rewriteIndex takes the forgotten items of a launch's pack out of its index and of the launch's note.
func rewriteIndex(ctx context.Context, q *db.Queries, pack model.ArchiveKey) error {
	parts, err := q.LaunchParts(ctx, pack)
	if err != nil {
		return err
	}
	var items []model.PackedItem
	for _, row := range parts {
		items = append(items, *row.Packing.V.Item)
	}
	if !slices.ContainsFunc(items, func(it model.PackedItem) bool { return it.Purged }) {
		return nil
	}
	found, err := q.LaunchSourceByKey(ctx, pack)
	if err != nil {
		return err
	}
	whole := found.LaunchSource
	text, err := q.LaunchNote(ctx, whole.LaunchID)
	if err != nil {
		return err
	}
	whole.Packing.V.Index = note.Index(whole.Revision.V, items)
	return errors.Join(rewriteRow(ctx, q, whole), q.SetLaunchNote(ctx, note.WithoutPurged(text, items), whole.LaunchID))
}

// DropPurgedFromNote takes purged titles and names out of a workspace note that was written before a purge, but reaches the
// server after it.
func DropPurgedFromNote(ctx context.Context, q *db.Queries, launch model.SnapshotID) error {
	rows, err := q.LaunchSources(ctx, launch)
	for _, row := range rows {
		if row.Revision.V.Kind.Policy().Assembled {
			err = errors.Join(err, rewriteIndex(ctx, q, row.ArchiveKey))
		}
		err = errors.Join(err, unlistUnstored(ctx, q, row))
	}
	return err
}
