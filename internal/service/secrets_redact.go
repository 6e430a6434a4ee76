package service

import (
	"context"
	"errors"

	"mend/internal/db"
	"mend/internal/model"
	"mend/internal/redact"
)

// knownSecrets returns the values that a launch could have been given. Its client redacts too, but knows none
// of them when it resumes without the server, while the agent still has them in its conversation.
func (s *Service) knownSecrets(ctx context.Context, who Actor, id model.SnapshotID) (*redact.Secrets, error) {
	launch, err := findOwnLaunch(ctx, s.db.Queries, who, id)
	if err != nil {
		return nil, err
	}
	rows, err := sessionSettings(ctx, s.db.Queries, launch.Session)
	known := new(redact.Secrets)
	for _, row := range rows {
		if value, err := s.sealer.Open(settingRow(row.Holder, settingRef(row)), row.Sealed); err == nil && row.Kind != model.Variable {
			known.AddFile(string(value))
		}
	}
	return known, err
}

// sessionSettings returns those of a session's project, and then those of its person.
func sessionSettings(ctx context.Context, q *db.Queries, session db.Session) ([]db.Setting, error) {
	shared, err := q.SettingsOf(ctx, string(session.ProjectID))
	own, ownErr := q.SettingsOf(ctx, string(session.AccountID))
	return append(shared, own...), errors.Join(err, ownErr)
}
