package service

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mend/internal/db"
	"mend/internal/model"
	"mend/internal/wire"
	"mend/plan"
)

// PlanSession seals a snapshot from a project's sources alone, for an executor other than mend.
func (s *Service) PlanSession(ctx context.Context, who Actor, req wire.ProjectRef) (model.Plan, error) {
	return s.plan(ctx, who, wire.Launch{Project: req.Project})
}

// OpenLaunch starts a session, which counts as running until ctx ends.
func (s *Service) OpenLaunch(ctx context.Context, who Actor, req wire.Launch) (model.Plan, error) {
	if len(req.Command) == 0 {
		return model.Plan{}, model.Invalid.Errorf("a session needs a command to run")
	}
	planned, err := s.plan(ctx, who, req)
	if err == nil {
		s.running.attach(ctx, planned.Snapshot)
	}
	return planned, err
}

// plan freezes the heads of a project's sources as a new session's first launch.
func (s *Service) plan(ctx context.Context, who Actor, req wire.Launch) (model.Plan, error) {
	p, err := findProject(ctx, s.db.Queries, who, req.Project)
	if err != nil {
		return model.Plan{}, err
	}
	mounts, err := s.db.ProjectMounts(ctx, p.Project.ID)
	if err != nil {
		return model.Plan{}, err
	}
	choices, err := each(mounts, func(row db.ProjectMountsRow) (plan.Choice, error) { return s.choose(ctx, who, row) })
	if err != nil {
		return model.Plan{}, err
	}
	planned, err := s.planner.Plan(ctx, choices, func(key model.ArchiveKey) string { return s.config.PublicURL + s.signer.Link(key, now()) })
	if err != nil {
		return planned, err
	}
	planned.Session, planned.Snapshot = model.NewID[model.SessionID](), model.NewID[model.SnapshotID]()
	planned.Project, planned.Repo = p.Project.Name, p.Project.Repo
	for _, left := range planned.LeftOut {
		s.log.WarnContext(ctx, "source left out", "org", who.Org, "project", planned.Project, "session", planned.Session,
			"kind", left.Kind, "name", left.Name, "reason", left.Reason)
	}
	return planned, s.db.Write(ctx, func(q *db.Queries) error {
		launch, action := db.InsertLaunchParams{ID: planned.Snapshot, SessionID: planned.Session, CreatedAt: now()}, model.Action("session.run")
		if req.Command == nil {
			launch.SealedAt, action = &launch.CreatedAt, "session.plan"
		}
		return errors.Join(
			q.InsertSession(ctx, db.InsertSessionParams{
				ID: planned.Session, OrgID: who.org, ProjectID: p.Project.ID, AccountID: who.id, Command: db.Command{V: req.Command}, CreatedAt: launch.CreatedAt,
			}),
			q.InsertLaunch(ctx, launch),
			insertChoices(ctx, q, launch.ID, choices),
			audit(ctx, q, who, action, planned.Project, fmt.Sprintf("session %s", planned.Session)))
	})
}

func (s *Service) choose(ctx context.Context, who Actor, row db.ProjectMountsRow) (plan.Choice, error) {
	m, src := mount(row), s.source(who.Org, row.Source)
	choice := plan.Choice{Key: model.NewID[model.ArchiveKey](), Revision: model.Revision{
		Name: m.Name, Kind: m.Kind, Source: m.Source, Description: src.Description, Path: m.Path, ReadOnly: m.ReadOnly,
	}}
	reader, head, err := src.open()
	switch {
	case model.KindOf(err) == model.Damaged:
		choice.LeftOut = err.Error()
	case err != nil:
		return choice, err
	default:
		reader.Close()
	}
	choice.Content, choice.Revision.Commit, choice.Revision.Tree = src.content(head.Tree), head.ID, head.Tree
	choice.Revision.Upstream, err = s.upstreamOf(ctx, src, head)
	return choice, err
}

func insertChoices(ctx context.Context, q *db.Queries, launch model.SnapshotID, choices []plan.Choice) error {
	for i, choice := range choices {
		row := db.InsertLaunchSourceParams{
			ArchiveKey: choice.Key, LaunchID: launch, SourceID: choice.Source, Position: int64(i),
			Revision: db.Revision{V: choice.Revision}, Delivery: model.DeliveryPlanned, Reason: choice.LeftOut,
		}
		if choice.LeftOut != "" {
			row.Delivery = model.DeliveryLeftOut
		}
		if err := q.InsertLaunchSource(ctx, row); err != nil {
			return err
		}
	}
	return nil
}

// findOwnLaunch returns a launch that only its person may report on.
func findOwnLaunch(ctx context.Context, q *db.Queries, who Actor, id model.SnapshotID) (db.FindLaunchesRow, error) {
	row, err := findLaunch(ctx, q, who, id)
	switch {
	case err != nil:
	case row.Session.AccountID != who.id:
		err = model.Forbidden.Errorf("only %s can report on their session", row.Account)
	case row.Session.Command.V == nil:
		err = model.Conflict.Errorf("snapshot %s is a plan for another executor, and is sealed", id)
	}
	return row, err
}

// SealLaunch records what a launch really received. A repeat changes nothing.
func (s *Service) SealLaunch(ctx context.Context, who Actor, req wire.Seal) (model.Snapshot, error) {
	if len(req.Note) > model.MaxNoteSize {
		return model.Snapshot{}, model.OverLimit.Errorf("the note is over the limit of %s", model.Size(model.MaxNoteSize))
	}
	err := s.db.Write(ctx, func(q *db.Queries) error {
		row, err := findOwnLaunch(ctx, q, who, req.Snapshot)
		if err != nil || row.Launch.SealedAt != nil {
			return err
		}
		if err := recordArrivals(ctx, q, row.Launch.ID, req.Arrivals); err != nil {
			return err
		}
		return q.SealLaunch(ctx, db.SealLaunchParams{ID: row.Launch.ID, Workspace: db.Workspace{V: &req.Workspace}, Note: req.Note, SealedAt: new(now())})
	})
	if err != nil {
		return model.Snapshot{}, err
	}
	return s.ShowSnapshot(ctx, who, wire.SnapshotRef{Snapshot: req.Snapshot})
}

func recordArrivals(ctx context.Context, q *db.Queries, launch model.SnapshotID, arrivals []model.Arrival) error {
	rows, err := q.LaunchSources(ctx, launch)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if row.Delivery != model.DeliveryPlanned {
			continue
		}
		i := slices.IndexFunc(arrivals, func(a model.Arrival) bool { return a.Key == row.ArchiveKey })
		if i < 0 {
			return model.Invalid.Errorf("the report does not say whether %q arrived", row.Revision.V.Name)
		}
		delivery := model.DeliveryArrived
		if arrivals[i].Failure != "" {
			delivery = model.DeliveryFailed
		}
		if err := q.SetDelivery(ctx, delivery, model.Shorten(arrivals[i].Failure, model.MaxMessageSize), row.ArchiveKey); err != nil {
			return err
		}
	}
	return nil
}

// AttachLaunch makes a launch count as running until ctx ends.
func (s *Service) AttachLaunch(ctx context.Context, who Actor, req wire.SnapshotRef) (wire.None, error) {
	row, err := findOwnLaunch(ctx, s.db.Queries, who, req.Snapshot)
	if err == nil {
		s.running.attach(ctx, row.Launch.ID)
	}
	return wire.None{}, err
}

// EndLaunch records how a launch's command ended. A repeat changes nothing.
func (s *Service) EndLaunch(ctx context.Context, who Actor, req wire.End) (wire.None, error) {
	return wire.None{}, s.db.Write(ctx, func(q *db.Queries) error {
		row, err := findOwnLaunch(ctx, q, who, req.Snapshot)
		if err != nil || row.Launch.EndedAt != nil {
			return err
		}
		// The client's clock counts only where it can be right.
		at := now()
		if req.At.After(row.Launch.CreatedAt) && req.At.Before(at) {
			at = req.At.UTC()
		}
		return q.EndLaunch(ctx, &req.ExitCode, &at, row.Launch.ID)
	})
}
