package service

import (
	"context"

	"mend/internal/db"
	"mend/internal/model"
)

func (s *Service) settingsReceived(ctx context.Context, who Actor, row db.FindLaunchesRow) (model.SettingsReceived, error) {
	return model.SettingsReceived{}, nil
}

func dropSecretsOfPerson(ctx context.Context, q *db.Queries, id model.AccountID) error { return nil }

func dropSecretsOfProject(ctx context.Context, q *db.Queries, id model.ProjectID) error { return nil }
