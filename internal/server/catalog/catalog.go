// Package catalog lists, describes, reads, searches and removes sources of every kind.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"mend/internal/content/search"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/handoff"
	"mend/internal/server/pack"
	"mend/internal/server/proposal"
	"mend/internal/server/purge"
	"mend/internal/server/session"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// Catalog serves the operations that work on a source of any kind.
type Catalog struct {
	DB    *db.Queries
	Index *search.Index
	Log   *slog.Logger

	Commits   *source.Commits
	Gate      *access.Gate
	Handoffs  *handoff.Handoffs
	Items     *pack.Items
	Packs     *pack.Packs
	Purges    *purge.Purges
	Snapshots *session.Snapshots
	Sources   *source.Sources
}

// ListSources returns the organization's sources of one kind.
func (s *Catalog) ListSources(ctx context.Context, who access.Actor, req wire.OfKind) ([]model.Source, error) {
	if err := source.RequireNamed(req.Kind); err != nil {
		return nil, err
	}
	return s.Sources.ListFor(ctx, who, req.Kind)
}

// ShowSource returns one source.
func (s *Catalog) ShowSource(ctx context.Context, who access.Actor, ref model.SourceRef) (model.Source, error) {
	src, err := s.Sources.Find(ctx, s.DB, who, ref)
	if err != nil {
		return model.Source{}, err
	}
	return s.Sources.DescribeFor(ctx, who, src)
}

// CreateSource makes an empty source.
func (s *Catalog) CreateSource(ctx context.Context, who access.Actor, req wire.Description) (model.Source, error) {
	if err := s.Sources.RequireMaker(ctx, who, req.Kind, "create"); err != nil {
		return model.Source{}, err
	}
	if err := cmp.Or(source.RequireNamed(req.Kind), source.RequireRevisable(req.Kind)); err != nil {
		return model.Source{}, err
	}
	src, err := s.Commits.CreatePending(ctx, who, req)
	if err != nil {
		return model.Source{}, err
	}
	defer s.Commits.AbandonIfPending(ctx, src)
	if err := s.Commits.RecordEmpty(ctx, who, src, nil); err != nil {
		return model.Source{}, err
	}
	return s.Sources.Describe(ctx, src)
}

// DescribeSource sets the line that tells agents what a source is.
func (s *Catalog) DescribeSource(ctx context.Context, who access.Actor, req wire.Description) (model.Source, error) {
	if err := source.RequireNamed(req.Kind); err != nil {
		return model.Source{}, err
	}
	src, err := s.Sources.FindWritable(ctx, who, req.SourceRef, "describe")
	if err != nil {
		return model.Source{}, err
	}
	changed := src.Description != req.Text
	src.Description = req.Text
	err = s.Gate.Write(ctx, who, func(q *db.Queries) error {
		// If the source was erased meanwhile, this title would be left in the database for good.
		if err := source.RequireSameState(ctx, q, src); err != nil {
			return err
		}
		if err := q.SetSourceDescription(ctx, req.Text, src.ID); err != nil {
			return err
		}
		if src.Kind == model.Handoff && changed {
			if err := s.Handoffs.TitleSession(ctx, q, who.OrgID, src.Name, req.Text); err != nil {
				return err
			}
		}
		detail := string(req.Text)
		if src.Kind.Titled() {
			detail = "changed the title" // leave the title out, which may hold a secret
		}
		return s.Gate.Audit(ctx, q, who, source.Verb("describe").On(src.Kind), src.Name, detail)
	})
	if err != nil {
		return model.Source{}, err
	}
	return s.Sources.Describe(ctx, src)
}

// RemoveSource retires a source and frees its name. Snapshots that name it stay readable. A source that people edit is refused
// while a project or pack uses it. A reference can be fetched again, so it is taken out of its projects instead.
func (s *Catalog) RemoveSource(ctx context.Context, who access.Actor, ref model.SourceRef) (model.Source, error) {
	src, err := s.Sources.FindWritable(ctx, who, ref, "remove")
	if err != nil {
		return model.Source{}, err
	}
	var removed model.Source
	_, err = s.Sources.Mirror.Around(ctx, src, func() (err error) {
		removed, err = s.retire(ctx, who, src, ref)
		return err
	})
	return removed, err
}

func (s *Catalog) retire(ctx context.Context, who access.Actor, src source.Source, ref model.SourceRef) (model.Source, error) {
	unlock, err := src.Repo.Lock(ctx)
	if err != nil {
		return model.Source{}, err
	}
	defer unlock()
	if err := s.Commits.RequireUnchanged(ctx, who, src); err != nil {
		return model.Source{}, err
	}
	if err := s.Items.RequireUnpacked(ctx, who, src); err != nil {
		return model.Source{}, err
	}
	removed, err := s.Sources.Describe(ctx, src)
	if err != nil {
		return removed, err
	}
	defer s.Commits.UpdateLinks(ctx, who.OrgID, who.Org)
	err = s.Gate.WriteAndRevoke(ctx, who, access.LimitedHolders, func(q *db.Queries) error {
		projects, err := q.SelectingProjects(ctx, src.ID)
		if err != nil {
			return err
		}
		detail := ""
		if len(projects) > 0 {
			if src.Policy().Assembled {
				return model.Conflict.Errorf("%s is still the default of %s", ref, model.And(projects)).WithFields(model.CodePackIsDefault, model.ErrorFields{Project: projects[0]})
			}
			if src.Policy().Editable {
				return model.Conflict.Errorf("%s is still selected by %s", ref, model.And(projects)).
					WithFields(model.CodeSourceSelected, model.ErrorFields{Project: projects[0], Kind: ref.Kind, Name: ref.Name})
			}
			detail = "taken from " + model.And(projects)
		}
		if src.Kind == model.Handoff {
			if err := s.Handoffs.TitleSession(ctx, q, who.OrgID, src.Name, ""); err != nil {
				return err
			}
		}
		return errors.Join(q.DeleteSourceMounts(ctx, src.ID), q.DeleteSourceFromKeys(ctx, src.ID), q.DeleteUselessKeys(ctx), q.SetSourceState(ctx, db.Retired, src.ID),
			proposal.CloseToFolder(ctx, q, src.ID, s.Gate.Now()), s.Gate.Audit(ctx, q, who, source.Verb("remove").On(src.Kind), cmp.Or(src.Ref().Project, src.Name), detail))
	})
	return removed, err
}
