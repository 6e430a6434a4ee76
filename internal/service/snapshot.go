package service

import (
	"context"
	"io"

	"mend/internal/db"
	"mend/internal/model"
	"mend/internal/wire"
)

func findLaunch(ctx context.Context, q *db.Queries, who Actor, id model.SnapshotID) (db.FindLaunchesRow, error) {
	rows, err := q.FindLaunches(ctx, who.org, id, id+afterPrefix)
	return only(rows, err, "snapshot", id)
}

// ShowSnapshot returns what a launch received. Every member may see it.
func (s *Service) ShowSnapshot(ctx context.Context, who Actor, req wire.SnapshotRef) (model.Snapshot, error) {
	row, err := findLaunch(ctx, s.db.Queries, who, req.Snapshot)
	if err != nil {
		return model.Snapshot{}, err
	}
	return s.snapshot(ctx, who, row)
}

func (s *Service) snapshot(ctx context.Context, who Actor, row db.FindLaunchesRow) (model.Snapshot, error) {
	launch := row.Launch
	out := model.Snapshot{
		ID: launch.ID, Session: launch.SessionID, Project: row.Project, Account: row.Account, CreatedAt: launch.CreatedAt,
		SealedAt: launch.SealedAt, EndedAt: launch.EndedAt, ExitCode: launch.ExitCode, Workspace: launch.Workspace.V, Note: launch.Note,
	}
	sources, err := s.db.LaunchSources(ctx, launch.ID)
	if err == nil {
		out.Sources, err = each(sources, func(row db.LaunchSource) (model.Received, error) {
			src, err := s.db.SourceByID(ctx, row.SourceID)
			return model.Received{
				Revision: row.Revision.V, Key: row.ArchiveKey, Delivery: row.Delivery, Reason: row.Reason,
				Purged: s.source(who.Org, src).lacks(row.Revision.V),
			}, err
		})
	}
	return out, err
}

// An Archive is one source of one launch, as a gzipped tar. The caller closes it.
type Archive struct {
	io.ReadSeekCloser
	Name   model.Name
	SHA256 string
}

var errNoArchive = model.NotFound.Errorf("the archive was not found")

// findReceived returns one source of one launch of the caller's organization.
func (s *Service) findReceived(ctx context.Context, who Actor, key model.ArchiveKey) (source, model.Revision, error) {
	row, err := s.db.LaunchSourceByKey(ctx, key)
	if err != nil {
		return source{}, model.Revision{}, orElse(err, errNoArchive)
	}
	revision := row.LaunchSource.Revision.V
	if row.OrgID != who.org {
		return source{}, model.Revision{}, errNoArchive
	}
	if row.LaunchSource.Delivery == model.DeliveryLeftOut {
		return source{}, revision, model.NotFound.Errorf("%s %q was left out: %s", revision.Kind, revision.Name, row.LaunchSource.Reason)
	}
	src, err := s.db.SourceByID(ctx, row.LaunchSource.SourceID)
	if err == nil && s.source(who.Org, src).lacks(revision) {
		err = model.NotFound.Errorf("the content of %s %q in this snapshot was purged", revision.Kind, revision.Name)
	}
	return s.source(who.Org, src), revision, err
}

// OpenArchive returns an archive of a launch, which it builds again if the cache has lost it.
func (s *Service) OpenArchive(ctx context.Context, who Actor, req wire.ArchiveRef) (Archive, error) {
	src, revision, err := s.findReceived(ctx, who, req.Key)
	if err != nil {
		return Archive{}, err
	}
	file, archive, err := s.planner.Open(ctx, src.content(revision.Tree))
	return Archive{file, revision.Name, archive.SHA256}, err
}

// OpenSignedArchive is OpenArchive for whoever holds a plan's URL, with the rights that the plan's person has now.
func (s *Service) OpenSignedArchive(ctx context.Context, key model.ArchiveKey, token string) (Archive, error) {
	if err := s.signer.Check(key, token, now()); err != nil {
		return Archive{}, err
	}
	row, err := s.db.LaunchSourceByKey(ctx, key)
	if err != nil {
		return Archive{}, orElse(err, errNoArchive)
	}
	who, err := s.Identify(ctx, localCredential(row.AccountID))
	if err != nil {
		return Archive{}, err
	}
	return s.OpenArchive(ctx, who, wire.ArchiveRef{Key: key})
}
