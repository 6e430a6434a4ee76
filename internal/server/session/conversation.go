package session

import (
	"context"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/crypt"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// StateRow names the row for which a session's conversation is encrypted.
func StateRow(session model.SessionID) crypt.Row { return crypt.Row{"states", string(session)} }

// SaveState stores the agents' conversations at the end of a launch, unless a later launch has saved its own or the session
// has been removed.
func (s *Sessions) SaveState(ctx context.Context, who access.Actor, req wire.State) (wire.None, error) {
	row, err := access.FindOwnLaunch(ctx, s.DB, who, req.Snapshot)
	if err == nil {
		err = req.StateTotals.Check()
	}
	if err != nil {
		return wire.None{}, err
	}
	state := db.PutStateParams{
		SessionID: row.Session.ID, LaunchID: row.Launch.ID, Files: int64(req.Files), UnpackedBytes: int64(req.UnpackedBytes),
		Sealed: s.Cipher.Encrypt(StateRow(row.Session.ID), req.Content),
	}
	return wire.None{}, s.Gate.WriteOwn(ctx, who, func(q *db.Queries) error {
		if current, err := access.FindLaunch(ctx, q, who.OrgID, row.Launch.ID); err != nil || current.Session.Removed {
			return err
		}
		saved, err := q.DescribeState(ctx, row.Session.ID)
		if db.IsMissing(err) || err == nil && saved.CreatedAt.Before(row.Launch.CreatedAt) {
			return q.PutState(ctx, state)
		}
		return err
	})
}

// OpenState returns the archive of a session's conversations.
func (s *Sessions) OpenState(ctx context.Context, who access.Actor, req wire.SessionRef) ([]byte, error) {
	row, err := access.FindOwnSession(ctx, s.DB, who, req.Session)
	if err != nil {
		return nil, err
	}
	sealed, err := s.DB.SealedState(ctx, row.Session.ID)
	if err != nil {
		return nil, db.OrElse(err, model.NotFound.Errorf("session %s has no saved conversation", row.Session.ID))
	}
	return s.Cipher.Decrypt(StateRow(row.Session.ID), sealed)
}
