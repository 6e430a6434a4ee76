package source

import (
	"context"
	"errors"
	"slices"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/fault"
	"mend/internal/server/peers"
	"mend/internal/wire"
)

// FindOrCreate is FindWritable for a write that makes the source if there is none. The caller defers AbandonIfPending. If
// another write makes it first, the commit fails with a Conflict, and can be repeated.
func (s *Commits) FindOrCreate(ctx context.Context, who access.Actor, ref model.SourceRef, to string) (Source, error) {
	src, err := s.Sources.FindWritable(ctx, who, ref, to)
	if model.KindOf(err) != model.NotFound {
		return src, err
	}
	return s.CreatePending(ctx, who, wire.Description{SourceRef: ref})
}

// requireScope refuses a new source whose project or person has been removed in the meantime. That removal erased only the
// sources that were already live, so this check runs in the transaction that makes the new source live.
func requireScope(ctx context.Context, q *db.Queries, src Source) error {
	if src.ScopeAccount != "" {
		if _, err := q.AccountWithOrg(ctx, src.ScopeAccount); err != nil {
			return db.OrElse(err, access.ErrSignedOut)
		}
	}
	if src.ScopeProject == "" {
		return nil
	}
	projects, err := q.ListProjects(ctx, src.OrgID)
	if err == nil && !slices.ContainsFunc(projects, func(p db.ListProjectsRow) bool { return p.Project.ID == src.ScopeProject }) {
		return model.NotFound.Errorf("project %q has just been removed%s", src.Ref().Project, fault.NothingChanged)
	}
	return err
}

// RecordEmpty is RecordChange for a pending source that gets no content.
func (s *Commits) RecordEmpty(ctx context.Context, who access.Actor, src Source, also func(*db.Queries) error) error {
	reader, err := src.Repo.Read()
	if err != nil {
		return err
	}
	defer reader.Close()
	return s.RecordChange(ctx, who, src, reader, func(q *db.Queries) error {
		if err := s.Gate.Recheck(ctx, who); err != nil || also == nil {
			return err
		}
		return also(q)
	})
}

// ErrNameTaken is the error for creating a source with the name of an existing source.
func ErrNameTaken(ref model.SourceRef) *model.Error {
	return model.Conflict.Errorf("%s already exists", ref).WithFields(model.CodeSourceExists, ref.Fields())
}

// PendingMark is the mark that a pending source has for as long as the request that makes it lasts.
func PendingMark(id model.SourceID) peers.Name { return peers.Name("pending " + id) }

// CreatePending makes a source that nobody sees until RecordChange makes it live. The caller defers AbandonIfPending.
func (s *Commits) CreatePending(ctx context.Context, who access.Actor, req wire.Description) (src Source, err error) {
	if src, err = Locate(ctx, s.DB, who, req.SourceRef); err != nil {
		return src, err
	}
	if err := src.Name.Check(); err != nil {
		return src, err
	}
	src.CreatorID = &who.ID
	if err := s.Sources.RequireWriter(ctx, who, src, "change"); err != nil {
		return src, err
	}
	id := model.NewID[model.SourceID]()
	context.AfterFunc(ctx, s.Gate.Peers.Mark(PendingMark(id)))
	err = s.Gate.Write(ctx, who, func(q *db.Queries) error {
		if _, err := q.LiveSource(ctx, src.UniqueKey()); err == nil {
			return ErrNameTaken(req.SourceRef)
		}
		src.Source, err = q.InsertSource(ctx, db.InsertSourceParams{
			ID: id, OrgID: who.OrgID, Kind: req.Kind, Name: src.Name, Description: req.Text, CreatorID: &who.ID, CreatedAt: s.Now(),
			ScopeProject: src.ScopeProject, ScopeAccount: src.ScopeAccount,
		})
		return err
	})
	if err != nil {
		return src, err
	}
	src.Repo = s.Store.Repo(who.Org, src.ID)
	var trailers []Trailer
	if src.Policy().Versioned {
		trailers = append(trailers, Trailer{versionTrailer, "0"})
	}
	first := s.NewCommit(who, Verb("create").On(req.Kind), "Create "+src.Title(), trailers...)
	if err = src.Repo.Create(ctx, first); err != nil {
		s.AbandonIfPending(ctx, src)
	}
	return src, err
}

// AbandonIfPending removes a source that never became live. A failure is logged, and the server's next start tries again.
func (s *Commits) AbandonIfPending(ctx context.Context, src Source) {
	if src.State != db.Pending {
		return
	}
	ctx = context.WithoutCancel(ctx)
	row, err := s.DB.SourceByID(ctx, src.ID)
	if err == nil && row.State == db.Pending {
		err = s.Abandon(ctx, src)
	}
	if err != nil {
		s.Log.WarnContext(ctx, "unfinished source was not removed", "source", src.ID, "error", err.Error())
	}
}

// Abandon deletes a pending source: its repository, its archives and its row.
func (s *Commits) Abandon(ctx context.Context, src Source) error {
	if err := errors.Join(src.Repo.Delete(ctx), s.Planner.Forget(src.ID)); err != nil {
		return err
	}
	return s.Gate.WriteAsServer(ctx, func(q *db.Queries) error { return q.DeletePendingSource(ctx, src.ID) })
}
