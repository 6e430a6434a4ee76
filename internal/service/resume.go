package service

import (
	"context"

	"mend/internal/db"
	"mend/internal/model"
)

func dropStatesOfPerson(ctx context.Context, q *db.Queries, id model.AccountID) error { return nil }
