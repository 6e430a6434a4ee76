// Package session plans and records launches, and keeps what sessions leave: snapshots, conversations and memory.
// A session has one launch for each time that it is started or resumed.
package session

import (
	"context"
	"errors"
	"path"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/crypt"
	"mend/internal/server/db"
	"mend/internal/server/secret"
	"mend/internal/wire"
)

// Sessions lists and removes sessions, and keeps their conversations and added repositories.
type Sessions struct {
	DB      *db.Queries
	Now     func() time.Time
	Running *Running
	Cipher  crypt.Cipher

	Gate      *access.Gate
	Settings  *secret.Settings
	Snapshots *Snapshots
}

func (s *Sessions) describeSession(ctx context.Context, who access.Actor, row db.ListSessionsRow) (model.Session, error) {
	described, err := s.describeSessions(ctx, who, []db.ListSessionsRow{row})
	if err != nil {
		return model.Session{}, err
	}
	return described[0], nil
}

func (s *Sessions) describeSessions(ctx context.Context, who access.Actor, rows []db.ListSessionsRow) ([]model.Session, error) {
	var unended []model.SnapshotID
	for _, row := range rows {
		if row.ExitCode == nil {
			unended = append(unended, row.Latest)
		}
	}
	running, err := s.Running.among(ctx, unended)
	if err != nil {
		return nil, err
	}
	return db.Convert(rows, func(row db.ListSessionsRow) (model.Session, error) { return sessionOf(who, row, running), nil })
}

func sessionOf(who access.Actor, row db.ListSessionsRow, running map[model.SnapshotID]bool) model.Session {
	out := model.Session{
		ID: row.Session.ID, Project: row.Project, Account: row.Account, State: model.SessionLost, Title: model.Line(row.Session.Title),
		CreatedAt: row.Session.CreatedAt, ExitCode: row.ExitCode, Removed: row.Session.Removed, Mine: row.Session.AccountID == who.ID,
		Namesake: row.Account == who.Name && row.Session.AccountID != who.ID,
	}
	command := row.Session.Command.V
	switch {
	case len(command) == 0:
		out.State = model.SessionPlanned
		return out
	case row.ExitCode != nil:
		out.State = model.SessionEnded
	case running[row.Latest]:
		out.State = model.SessionRunning
	}
	if out.Program = path.Base(command[0]); row.Session.AccountID == who.ID {
		out.Command = command
	}
	return out
}

// ShowSession returns a session with its snapshots and added repositories.
func (s *Sessions) ShowSession(ctx context.Context, who access.Actor, req wire.SessionRef) (model.Session, error) {
	row, err := s.Gate.FindSession(ctx, who, req.Session)
	if err != nil {
		return model.Session{}, err
	}
	out, err := s.describeSession(ctx, who, row)
	if err != nil {
		return out, err
	}
	if out.Repos, err = s.addedRepos(ctx, row.Session.ID); err != nil {
		return out, err
	}
	launches, err := s.DB.SessionLaunches(ctx, row.Session.ID)
	if err == nil {
		out.Snapshots, err = db.Convert(launches, func(launch db.Launch) (model.Snapshot, error) {
			return s.Snapshots.describeSnapshot(ctx, who, db.FindLaunchesRow{Launch: launch, Session: row.Session, Project: row.Project, Account: row.Account})
		})
	}
	return out, err
}

// RemoveSession records that its person deleted a session's workspace, and erases its conversations. Its snapshots stay.
func (s *Sessions) RemoveSession(ctx context.Context, who access.Actor, req wire.Removal) (model.Session, error) {
	row, err := s.Gate.FindSession(ctx, who, req.Session)
	if err != nil {
		return model.Session{}, err
	}
	out, err := s.describeSession(ctx, who, row)
	switch {
	case err != nil:
		return out, err
	case row.Session.AccountID != who.ID:
		return model.Session{}, model.Forbidden.Errorf("only %s can remove their session", who.SomeoneElse(row.Account))
	case out.State == model.SessionRunning:
		return model.Session{}, model.Conflict.Errorf("session %s is still running", out.ID).WithHint("end its command first")
	}
	who.Grant(wire.ItsPerson)
	out.Removed = true
	return out, s.Gate.Write(ctx, who, func(q *db.Queries) error {
		if !req.KeepState {
			if err := q.DropState(ctx, out.ID); err != nil {
				return err
			}
		}
		if row.Session.Removed {
			return nil
		}
		return errors.Join(q.RemoveSession(ctx, out.ID), s.Gate.Audit(ctx, q, who, "session.remove", out.Project, "session "+string(out.ID)))
	})
}
