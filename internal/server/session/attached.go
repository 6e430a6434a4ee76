package session

import (
	"context"
	"errors"
	"fmt"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// RenewLaunch makes a launch count as running for a while longer, unless it has ended.
func (s *Launches) RenewLaunch(ctx context.Context, who access.Actor, req wire.SnapshotRef) (wire.None, error) {
	row, err := access.FindOwnLaunch(ctx, s.DB, who, req.Snapshot)
	if err == nil && row.Launch.EndedAt == nil {
		err = s.Running.renew(ctx, row.Launch.ID)
	}
	return wire.None{}, err
}

// OpenLateLaunch records a session that began without the server, with the sources of an earlier launch. A repeat
// changes nothing.
func (s *Launches) OpenLateLaunch(ctx context.Context, who access.Actor, req wire.LateLaunch) (wire.None, error) {
	err := s.Gate.Write(ctx, who, func(q *db.Queries) error {
		earlier, err := access.FindOwnLaunch(ctx, q, who, req.Repeats)
		switch {
		case err != nil:
			return err
		case earlier.Launch.SealedAt == nil:
			return model.Conflict.Errorf("snapshot %s was never delivered, so it cannot be repeated", earlier.Launch.ID)
		case len(req.Command) == 0:
			return model.Invalid.Errorf("a session needs a command to run")
		case malformedID(string(req.Session)) || malformedID(string(req.Snapshot)):
			return errMalformedID
		}
		if _, err := access.FindOwnLaunch(ctx, q, who, req.Snapshot); model.KindOf(err) != model.NotFound {
			return err
		}
		at := s.Sessions.notAfterNow(req.At)
		if at.Before(earlier.Launch.CreatedAt) {
			at = earlier.Launch.CreatedAt
		}
		err = q.InsertSession(ctx, db.InsertSessionParams{
			ID: req.Session, OrgID: who.OrgID, ProjectID: earlier.Session.ProjectID, AccountID: who.ID, Command: db.Command{V: req.Command}, CreatedAt: at,
			AskedPack: earlier.Session.AskedPack, AskedNoPack: earlier.Session.AskedNoPack, Agent: agentOf(req.Command...),
		})
		if err == nil {
			err = q.InsertLaunch(ctx, db.InsertLaunchParams{ID: req.Snapshot, SessionID: req.Session, CreatedAt: at})
		}
		if err != nil {
			return err
		}
		detail := fmt.Sprintf("session %s, begun without the server, repeating snapshot %s", req.Session, earlier.Launch.ID)
		return errors.Join(repeatRows(ctx, q, req.Snapshot, earlier.Launch.ID, req.Lost, nil), s.Gate.Audit(ctx, q, who, "session.run", earlier.Project, detail))
	})
	return wire.None{}, db.IfTaken(err, errIDTaken)
}
