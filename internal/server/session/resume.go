package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/pack"
	"mend/internal/wire"
)

// requireIdle refuses a session that has another launch running. It runs in the transaction that adds a launch, which
// already counts as running, so of two that start at once, one is refused.
func (s *Launches) requireIdle(ctx context.Context, q *db.Queries, who access.Actor, id model.SessionID) error {
	row, err := access.FindOwnSession(ctx, q, who, id)
	if err != nil {
		return err
	}
	session, err := s.Sessions.describeSession(ctx, who, row)
	if err == nil && session.State == model.SessionRunning {
		return model.Conflict.Errorf("session %s is still running", id).WithHint("end its command first")
	}
	return err
}

// ReopenLaunch adds to a session a launch with today's selections, which counts as running until ctx ends.
func (s *Launches) ReopenLaunch(ctx context.Context, who access.Actor, req wire.Reopening) (wire.Resumed, error) {
	row, err := access.FindOwnSession(ctx, s.DB, who, req.Session)
	if err != nil {
		return wire.Resumed{}, err
	}
	out, err := previousLaunch(ctx, s.DB, row.Session, req.After)
	if err != nil {
		return out, err
	}
	asked, gone := s.firstRequest(ctx, who, row, req.Program)
	sel, err := s.choose(ctx, who, asked)
	if err != nil {
		return out, err
	}
	if sel.project.ID != row.Session.ProjectID {
		return out, model.NotFound.Errorf("the project of session %s was removed", row.Session.ID)
	}
	sel.asTrees = req.Trees
	launch := db.InsertLaunchParams{ID: model.NewID[model.SnapshotID](), SessionID: row.Session.ID, CreatedAt: s.Now(), Program: programName(req.Program)}
	s.Running.attach(ctx, launch.ID)
	out.Plan, err = s.addLaunch(ctx, who, launch, sel, func(q *db.Queries) error {
		return cmp.Or(s.requireIdle(ctx, q, who, launch.SessionID),
			s.Gate.Audit(ctx, q, who, "session.resume", row.Project, fmt.Sprintf("session %s, with a new snapshot", launch.SessionID)))
	})
	out.Plan.LeftOut = append(out.Plan.LeftOut, gone...)
	return out, err
}

func programName(program string) string { return model.Shorten(program, model.MaxLineLength) }

// firstRequest returns what a session first asked for, without what has been removed since.
func (s *Launches) firstRequest(ctx context.Context, who access.Actor, row db.ListSessionsRow, program string) (req wire.Launch, gone []model.LeftOut) {
	const reason = "it has been removed since the session began"
	req = wire.Launch{
		Project: row.Project, Command: []string{program},
		Pack: model.Name(row.Session.AskedPack), NoPack: row.Session.AskedNoPack, Handoff: model.Name(row.Session.AskedHandoff),
	}
	if req.Pack != "" {
		if _, err := s.Sources.Find(ctx, s.DB, who, pack.Ref(req.Pack)); model.KindOf(err) == model.NotFound {
			gone = append(gone, model.LeftOut{Name: req.Pack, Kind: model.Pack, Reason: reason})
			req.Pack, req.NoPack = "", true
		}
	}
	if req.Handoff != "" {
		if _, _, err := s.Handoffs.FindSaved(ctx, who, req.Handoff); model.KindOf(err) == model.NotFound {
			gone = append(gone, model.LeftOut{Name: req.Handoff, Kind: model.Handoff, Reason: reason})
			req.Handoff = ""
		}
	}
	return req, gone
}

// previousLaunch returns what a resumed session takes over: its latest launch, and whether the server has a conversation
// newer than the workspace's.
func previousLaunch(ctx context.Context, q *db.Queries, session db.Session, after model.SnapshotID) (out wire.Resumed, err error) {
	launches, err := q.SessionLaunches(ctx, session.ID)
	if err != nil {
		return out, err
	}
	state, err := q.DescribeState(ctx, session.ID)
	if err != nil && !db.IsMissing(err) {
		return out, err
	}
	for _, l := range launches {
		if l.SealedAt != nil {
			out.Previous = &model.Process{
				Launch: l.ID, Program: cmp.Or(l.Program, path.Base(session.Command.V[0])), StartedAt: l.CreatedAt, EndedAt: l.EndedAt, ExitCode: l.ExitCode,
			}
		}
		switch l.ID {
		case after:
			out.State = nil
		case state.LaunchID:
			out.State = &model.StateTotals{Files: int(state.Files), UnpackedBytes: model.Size(state.UnpackedBytes)}
		}
	}
	return out, nil
}

// ResumeLaunch adds to a session a launch in a kept workspace. A repeat changes nothing.
func (s *Launches) ResumeLaunch(ctx context.Context, who access.Actor, req wire.Resumption) (out wire.Resumed, err error) {
	var live Remounts
	// A launch that began without the server has mounted what it could already.
	if req.At.IsZero() {
		first, err := access.FindOwnLaunch(ctx, s.DB, who, req.Resumes)
		if err == nil {
			live, err = s.Mounter.Remount(ctx, who, first)
		}
		if err != nil {
			return out, err
		}
	}
	err = s.Gate.Write(ctx, who, func(q *db.Queries) error {
		first, err := access.FindOwnLaunch(ctx, q, who, req.Resumes)
		switch {
		case err != nil:
			return err
		case first.Launch.SealedAt == nil:
			return model.Conflict.Errorf("the command of snapshot %s never started, so it has no workspace", first.Launch.ID)
		case len(req.Snapshot) != len(first.Launch.ID) || model.Name(req.Snapshot).Check() != nil:
			return model.Invalid.Errorf("a launch's id has %d letters and digits", len(first.Launch.ID))
		}
		launches, err := q.SessionLaunches(ctx, first.Session.ID)
		if err != nil || slices.ContainsFunc(launches, func(l db.Launch) bool { return l.ID == req.Snapshot }) {
			return err
		}
		if out, err = previousLaunch(ctx, q, first.Session, req.After); err != nil {
			return err
		}
		launch := db.InsertLaunchParams{
			ID: req.Snapshot, SessionID: first.Session.ID, CreatedAt: s.beganAt(req, launches), Resumes: first.Launch.ID, Program: programName(req.Program),
		}
		if req.At.IsZero() {
			if err := s.requireIdle(ctx, q, who, launch.SessionID); err != nil {
				return err
			}
		}
		if err := q.InsertLaunch(ctx, launch); err != nil {
			return err
		}
		if req.At.IsZero() {
			s.Running.attach(ctx, launch.ID)
		}
		return errors.Join(repeatRows(ctx, q, launch.ID, launch.Resumes, req.Lost, live), repeatHostMounts(ctx, q, launch.ID, first.Launch, req.Lost, live),
			s.Gate.Audit(ctx, q, who, "session.resume", first.Project, fmt.Sprintf("session %s, in the workspace of snapshot %s", launch.SessionID, launch.Resumes)))
	})
	if err == nil && len(live) > 0 {
		out.Plan = live.plan()
		out.Plan.Colocated, err = s.Mounter.Place()
	}
	return out, err
}

// beganAt trusts the client's clock only as far as it keeps a workspace's launches in their order.
func (s *Launches) beganAt(req wire.Resumption, launches []db.Launch) time.Time {
	at := s.Now()
	if !req.At.IsZero() && req.At.Before(at) {
		at = req.At.UTC()
	}
	for _, l := range launches {
		if (l.ID == req.Resumes || l.ID == req.After) && !at.After(l.CreatedAt) {
			at = l.CreatedAt.Add(time.Millisecond)
		}
	}
	return at
}

// repeatRows gives a launch the rows of an earlier one, under new keys.
func repeatRows(ctx context.Context, q *db.Queries, launch, earlier model.SnapshotID, lost []model.Arrival, live Remounts) error {
	rows, err := q.LaunchRows(ctx, earlier)
	keys := map[model.ArchiveKey]model.ArchiveKey{}
	for _, row := range rows {
		keys[row.ArchiveKey] = model.NewID[model.ArchiveKey]()
	}
	for _, row := range rows {
		if now, ok := live[row.ArchiveKey]; ok {
			row.Revision.V, row.Delivery, row.Reason = now.Revision, now.Delivery, now.Reason
		}
		if i := slices.IndexFunc(lost, func(a model.Arrival) bool { return a.Key == row.ArchiveKey }); i >= 0 {
			row.Delivery, row.Reason = model.DeliveryFailed, model.Shorten(lost[i].Failure, model.MaxMessageSize)
		}
		row.LaunchID, row.ArchiveKey, row.PartOf = launch, keys[row.ArchiveKey], keys[row.PartOf]
		if err := q.InsertLaunchSource(ctx, db.InsertLaunchSourceParams(row)); err != nil {
			return err
		}
	}
	return err
}
