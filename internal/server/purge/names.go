package purge

import (
	"context"
	"errors"
	"slices"
	"strings"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/pack"
	"mend/internal/server/source"
)

// erasedName is what records call an erased item. Its own name may have been made from a secret.
func erasedName(id model.SourceID) model.Name { return model.Name("erased-" + id) }

// keepsName reports whether an erased item still has the name that it was given.
func keepsName(row db.Source) bool { return row.Kind == model.Item && row.Name != erasedName(row.ID) }

// forgetName takes an erased item's name out of the database, and marks the packs that still hold it.
func (s *Purges) forgetName(ctx context.Context, who access.Actor, src source.Source) error {
	rename, err := s.renaming(ctx, who, src, pack.Naming{Name: erasedName(src.ID)})
	if err != nil {
		return err
	}
	return s.Gate.EraseAsServer(ctx, rename)
}

// renaming returns the write that gives an item another name and title, in the audit log and in snapshots too. It marks each pack
// that ever listed the item as being purged, so that finishPacks or a restart rewrites that pack's history.
func (s *Purges) renaming(ctx context.Context, who access.Actor, src source.Source, to pack.Naming) (func(*db.Queries) error, error) {
	var packs []db.Source
	if to.Name != src.Name {
		rows, err := s.DB.AllSources(ctx, src.OrgID)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			other := s.Sources.Of(who.Org, row)
			if row.Kind != model.Pack || !other.HasRepository() {
				continue
			}
			if listed, err := pack.EverListed(other, src.ID); err != nil {
				return nil, err
			} else if listed {
				packs = append(packs, row)
			}
		}
	}
	from := src.Name
	return func(q *db.Queries) (err error) {
		if to.Name == from && len(to.Gone) == 0 {
			return nil
		}
		for _, row := range packs {
			err = errors.Join(err, q.SetPurgeState(ctx, db.PurgeBegun, row.ID))
		}
		src.Name = to.Name
		return errors.Join(err, q.RenameSource(ctx, to.Name, to.Title, src.ID), renameInAudit(ctx, q, src.OrgID, from, to.Name),
			forgetParts(ctx, q, src, func(row db.LaunchSource) (bool, error) {
				return to.Name != from || slices.Contains(to.Gone, row.Packing.V.Item.Title), nil
			}))
	}, nil
}

func renameInAudit(ctx context.Context, q *db.Queries, org model.OrgID, from, to model.Name) error {
	rows, err := q.AuditNaming(ctx, org, from, "% "+string(from)+"%")
	if err != nil {
		return err
	}
	for _, row := range rows {
		if strings.HasPrefix(string(row.Action), string(model.Pack)) {
			if commit, subject, found := strings.Cut(row.Detail, " "); found {
				row.Detail = commit + " " + pack.RenameInSubject(subject, from, to)
			}
		} else {
			row.Subject = to
			if start, found := strings.CutSuffix(row.Detail, " item "+string(from)); found {
				row.Detail = start + " item " + string(to)
			}
		}
		if err := q.RewriteAudit(ctx, row.Subject, row.Detail, row.ID); err != nil {
			return err
		}
	}
	return nil
}

// finishPacks finishes the purge of each pack that renaming has marked.
func (s *Purges) finishPacks(ctx context.Context, who access.Actor) error {
	s.Commits.UpdateLinks(ctx, who.OrgID, who.Org)
	rows, err := s.DB.AllSources(ctx, who.OrgID)
	for _, row := range rows {
		if src := s.Sources.Of(who.Org, row); row.Kind == model.Pack && row.Purge == db.PurgeBegun && src.HasRepository() {
			err = errors.Join(err, s.FinishPurge(ctx, src))
		}
	}
	return err
}

// renameListed takes the former names of items out of a pack's history, and points its launches at the rewritten commits.
func (s *Purges) renameListed(ctx context.Context, src source.Source) error {
	if src.Kind != model.Pack {
		return nil
	}
	stage, err := src.Repo.Begin()
	if err != nil {
		return err
	}
	defer stage.Close()
	if err := stage.Lock(ctx); err != nil {
		return err
	}
	if err := pack.RenameInHistory(ctx, s.DB, src, stage); err != nil {
		return err
	}
	versions := map[int]gitstore.Step{}
	for step, err := range stage.History(stage.Head()) {
		if err != nil {
			return err
		}
		if version, ok := source.VersionOf(step); ok {
			versions[version] = step
		}
	}
	return s.Gate.WriteAsServer(ctx, func(q *db.Queries) error {
		rows, err := q.LaunchesOfPack(ctx, src.ID)
		for _, row := range rows {
			// A launch of the version that a purge made the first commit keeps the commit that it got.
			step, ok := versions[row.Revision.V.Version]
			if !ok || row.Packing.V.Node.IsZero() || step.Parent.IsZero() && step.Tree == row.Packing.V.Node.ID {
				continue
			}
			if row.Revision.V.Commit != step.ID {
				row.Revision.V.Commit, row.Packing.V.Node.ID = step.ID, step.Tree
				err = errors.Join(err, rewriteRow(ctx, q, row))
			}
		}
		return errors.Join(err, q.SetAuditedHead(ctx, stage.Head().String(), src.ID))
	})
}
