package source

import (
	"context"

	"mend/gitstore"
	"mend/internal/server/access"
	"mend/internal/server/db"
)

// A jointOrigin keeps heads in the database, so it can move one in the transaction that records the move.
type jointOrigin interface {
	Together(also func(*db.Queries) error) gitstore.Applier
}

// MoveAndRecord calls move, which commits the stage, and does what RecordChange does. The caller holds the stage's lock.
//
// Where the head is in the database, the two are one transaction, which checks the caller's rights once more. Where it is on
// the disk, the commit comes first, so moved may be true beside an error.
func (s *Commits) MoveAndRecord(ctx context.Context, who access.Actor, src Source, stage *gitstore.Stage, move func() error, also func(*db.Queries) error) (moved bool, err error) {
	origin, joint := s.Store.Origin().(jointOrigin)
	if !joint {
		if err := move(); err != nil {
			return false, err
		}
		return true, s.RecordChange(ctx, who, src, stage.Reader, also)
	}
	ctx = context.WithoutCancel(ctx)
	stage.ApplyThrough(origin.Together(func(q *db.Queries) error {
		if err := s.RequireUnchanged(ctx, who, src); err != nil {
			return err
		}
		return record(ctx, q, src, stage.Reader, also)
	}))
	err = move()
	return err == nil, err
}

// RecordChange makes the database agree with a repository.
// In one transaction it makes a pending source live, audits new commits, and runs also, which may be nil.
func (s *Commits) RecordChange(ctx context.Context, who access.Actor, src Source, reader *gitstore.Reader, also func(*db.Queries) error) error {
	ctx = context.WithoutCancel(ctx)
	err := s.Gate.WriteAsServer(ctx, func(q *db.Queries) error { return record(ctx, q, src, reader, also) })
	if err == nil && src.State == db.Pending {
		s.UpdateLinks(ctx, who.OrgID, who.Org)
	}
	return err
}

func record(ctx context.Context, q *db.Queries, src Source, reader *gitstore.Reader, also func(*db.Queries) error) error {
	if src.State == db.Pending {
		if err := requireScope(ctx, q, src); err != nil {
			return err
		}
		if err := q.SetSourceState(ctx, db.Live, src.ID); err != nil {
			return db.IfTaken(err, ErrNameTaken(src.Ref()))
		}
	}
	if err := AuditCommits(ctx, q, src.ID, reader); err != nil || also == nil {
		return err
	}
	return also(q)
}
