package session

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/handoff"
	"mend/internal/server/pack"
	"mend/internal/server/purge"
	"mend/internal/server/source"
	"mend/internal/server/title"
	"mend/internal/server/usage"
	"mend/internal/wire"
	"mend/plan"
)

// Launches chooses what each start of a session gets, and records how it went.
type Launches struct {
	DB      *db.Queries
	Log     *slog.Logger
	Mounter Mounter
	Now     func() time.Time
	Planner *plan.Planner
	Running *Running
	Signer  plan.Signer
	Site    model.Site

	Commits   *source.Commits
	Gate      *access.Gate
	Handoffs  *handoff.Handoffs
	Packs     *pack.Packs
	Sessions  *Sessions
	Snapshots *Snapshots
	Sources   *source.Sources
}

// PlanSession seals a snapshot from the sources alone, for an executor other than mend. It takes no command.
func (s *Launches) PlanSession(ctx context.Context, who access.Actor, req wire.Launch) (model.Plan, error) {
	req.Command, req.Trees = nil, false
	return s.openSession(ctx, who, req)
}

// OpenLaunch starts a session, which counts as running until ctx ends.
func (s *Launches) OpenLaunch(ctx context.Context, who access.Actor, req wire.Launch) (model.Plan, error) {
	if len(req.Command) == 0 {
		return model.Plan{}, model.Invalid.Errorf("a session needs a command to run")
	}
	planned, err := s.openSession(ctx, who, req)
	if err == nil {
		s.Running.attach(ctx, planned.Snapshot)
	}
	if err == nil && req.Attached {
		err = s.Running.renew(ctx, planned.Snapshot)
	}
	return planned, err
}

// openSession makes a session with its first launch, which is sealed at once if there is no command.
func (s *Launches) openSession(ctx context.Context, who access.Actor, req wire.Launch) (model.Plan, error) {
	sel, err := s.choose(ctx, who, req)
	if err != nil {
		return model.Plan{}, err
	}
	sel.asTrees = req.Trees
	launch := db.InsertLaunchParams{ID: model.NewID[model.SnapshotID](), SessionID: model.NewID[model.SessionID](), CreatedAt: s.Now()}
	action, detail := model.Action("session.run"), fmt.Sprintf("session %s", launch.SessionID)
	if req.Command == nil {
		launch.SealedAt, action = &launch.CreatedAt, "session.plan"
	}
	if sel.repeats != nil {
		detail += fmt.Sprintf(", repeating snapshot %s", sel.repeats.Snapshot)
	}
	return s.addLaunch(ctx, who, launch, sel, func(q *db.Queries) error {
		err := errors.Join(
			q.InsertSession(ctx, db.InsertSessionParams{
				ID: launch.SessionID, OrgID: who.OrgID, ProjectID: sel.project.ID, AccountID: who.ID, Command: db.Command{V: req.Command}, CreatedAt: launch.CreatedAt,
				AskedPack: string(req.Pack), AskedNoPack: req.NoPack, AskedHandoff: string(req.Handoff), Agent: agentOf(req.Command...),
			}),
			s.Gate.Audit(ctx, q, who, action, sel.project.Name, detail))
		if err != nil || req.Title == "" {
			return err
		}
		return s.Sessions.giveTitle(ctx, q, db.Session{ID: launch.SessionID, OrgID: who.OrgID, ProjectID: sel.project.ID, AccountID: who.ID}, req.Title)
	})
}

// addLaunch plans a selection, and records it as a launch. first runs in that transaction, before it.
func (s *Launches) addLaunch(ctx context.Context, who access.Actor, launch db.InsertLaunchParams, sel selection, first func(*db.Queries) error) (model.Plan, error) {
	planned, err := s.planArchives(ctx, sel)
	if err != nil {
		return planned, err
	}
	planned.Session, planned.Snapshot = launch.SessionID, launch.ID
	planned.Project, planned.Repo, planned.Repeats, planned.Work = sel.project.Name, sel.project.Repo, sel.repeats, sel.work
	if launch.SealedAt == nil {
		if planned.Colocated, err = s.Mounter.Place(); err != nil {
			return planned, err
		}
	}
	for _, directory := range sel.directories {
		addToPlan(&planned, directory)
	}
	for _, left := range planned.LeftOut {
		s.Log.WarnContext(ctx, "source left out", "org", who.Org, "project", planned.Project, "session", planned.Session,
			"kind", left.Kind, "name", left.Name, "reason", left.Reason)
	}
	return planned, s.Gate.WriteOwn(ctx, who, func(q *db.Queries) error {
		return errors.Join(first(q), q.InsertLaunch(ctx, launch), sel.freeze(ctx, q, launch.ID, 0), recordHostMounts(ctx, q, launch.ID, sel.directories, nil))
	})
}

// planArchives also marks the choices that it leaves out.
func (s *Launches) planArchives(ctx context.Context, sel selection) (model.Plan, error) {
	link := func(key model.ArchiveKey) string { return s.Site.URL + s.Signer.Link(key, s.Now()) }
	if sel.asTrees {
		return s.Planner.PlanTrees(ctx, sel.choices, link)
	}
	return s.Planner.Plan(ctx, sel.choices, link)
}

// SealLaunch records what a launch really received. A repeat changes nothing.
func (s *Launches) SealLaunch(ctx context.Context, who access.Actor, req wire.Seal) (model.Snapshot, error) {
	if len(req.Note) > model.MaxNoteSize {
		return model.Snapshot{}, model.OverLimit.Errorf("the note is over the limit of %s", model.Size(model.MaxNoteSize))
	}
	err := s.Gate.WriteOwn(ctx, who, func(q *db.Queries) error {
		row, err := access.FindOwnLaunch(ctx, q, who, req.Snapshot)
		if err != nil || row.Launch.SealedAt != nil {
			return err
		}
		if err := recordArrivals(ctx, q, row.Launch.ID, req.Arrivals); err != nil {
			return err
		}
		return errors.Join(
			q.SealLaunch(ctx, db.SealLaunchParams{ID: row.Launch.ID, Workspace: db.Workspace{V: &req.Workspace}, Note: req.Note, SealedAt: new(s.Now())}),
			q.ReviveSession(ctx, row.Session.ID), title.Refresh(ctx, q, row.Session.ID), purge.DropPurgedFromNote(ctx, q, row.Launch.ID),
			recordHostMounts(ctx, q, row.Launch.ID, row.Launch.HostMounts.V, req.Arrivals), usage.Count(ctx, q, row.Launch.ID))
	})
	if err != nil {
		return model.Snapshot{}, err
	}
	return s.Snapshots.ShowSnapshot(ctx, who, wire.SnapshotRef{Snapshot: req.Snapshot})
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
		if err := q.SetDelivery(ctx, arrivals[i].Delivery(), model.Shorten(arrivals[i].Failure, model.MaxMessageSize), row.ArchiveKey); err != nil {
			return err
		}
	}
	return nil
}

// AttachLaunch makes a launch count as running until ctx ends.
func (s *Launches) AttachLaunch(ctx context.Context, who access.Actor, req wire.SnapshotRef) (wire.None, error) {
	row, err := access.FindOwnLaunch(ctx, s.DB, who, req.Snapshot)
	if err == nil {
		s.Running.attach(ctx, row.Launch.ID)
	}
	return wire.None{}, err
}

// EndLaunch records how a launch's command ended. A repeat changes nothing.
func (s *Launches) EndLaunch(ctx context.Context, who access.Actor, req wire.End) (wire.None, error) {
	var ended model.SnapshotID
	err := s.Gate.WriteOwn(ctx, who, func(q *db.Queries) error {
		row, err := access.FindOwnLaunch(ctx, q, who, req.Snapshot)
		if err != nil || row.Launch.EndedAt != nil {
			return err
		}
		ended = row.Launch.ID
		// The client's time is used only if it is possible.
		at := s.Now()
		if req.At.After(row.Launch.CreatedAt) && req.At.Before(at) {
			at = req.At.UTC()
		}
		return q.EndLaunch(ctx, &req.ExitCode, &at, row.Launch.ID)
	})
	// For a launch that is attached, this happens when its stream closes.
	if err == nil && ended != "" && !s.Running.attachedHere(ended) {
		s.Mounter.Ended(ended)
	}
	return wire.None{}, err
}
