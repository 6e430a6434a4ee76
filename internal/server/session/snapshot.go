package session

import (
	"context"
	"io"
	"log/slog"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/secret"
	"mend/internal/server/source"
	"mend/internal/wire"
	"mend/plan"
)

// Snapshots shows and compares what past launches received.
type Snapshots struct {
	DB      *db.Queries
	Log     *slog.Logger
	Mounter Mounter
	Now     func() time.Time
	Planner *plan.Planner
	Signer  plan.Signer

	Gate     *access.Gate
	Settings *secret.Settings
	Sources  *source.Sources
}

// FindLaunchOrLatest also takes a session's id, for its latest launch.
func (s *Snapshots) FindLaunchOrLatest(ctx context.Context, who access.Actor, id model.SnapshotID) (db.FindLaunchesRow, error) {
	row, err := access.FindLaunch(ctx, s.DB, who.OrgID, id)
	if model.KindOf(err) != model.NotFound {
		return row, err
	}
	session, sessionErr := s.Gate.FindSession(ctx, who, model.SessionID(id))
	if model.KindOf(sessionErr) == model.NotFound {
		return row, err
	} else if sessionErr != nil {
		return row, sessionErr
	}
	return access.FindLaunch(ctx, s.DB, who.OrgID, session.Latest)
}

// ShowSnapshot returns what a launch received. Every member may see it, but for what is personal.
func (s *Snapshots) ShowSnapshot(ctx context.Context, who access.Actor, req wire.SnapshotRef) (model.Snapshot, error) {
	row, err := s.FindLaunchOrLatest(ctx, who, req.Snapshot)
	if err != nil {
		return model.Snapshot{}, err
	}
	return s.describeSnapshot(ctx, who, row)
}

func (s *Snapshots) describeSnapshot(ctx context.Context, who access.Actor, row db.FindLaunchesRow) (model.Snapshot, error) {
	launch := row.Launch
	out := model.Snapshot{
		ID: launch.ID, Session: launch.SessionID, Project: row.Project, Account: row.Account, CreatedAt: launch.CreatedAt,
		SealedAt: launch.SealedAt, EndedAt: launch.EndedAt, ExitCode: launch.ExitCode, Workspace: launch.Workspace.V, Note: launch.Note,
		Resumes: launch.Resumes,
	}
	sources, err := s.DB.LaunchSources(ctx, launch.ID)
	if err == nil {
		out.Settings, err = s.Settings.Received(ctx, who, row)
	}
	if err == nil {
		out.Sources, err = db.Convert(sources, func(row db.LaunchSource) (model.Received, error) {
			f, err := s.loadReceived(ctx, who, row)
			return f.Received, err
		})
	}
	out.Sources = append(out.Sources, s.Mounter.Shown(who, launch.HostMounts.V)...)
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
func (s *Snapshots) findReceived(ctx context.Context, who access.Actor, key model.ArchiveKey) (received, error) {
	row, err := s.DB.LaunchSourceByKey(ctx, key)
	if err != nil {
		return received{}, db.OrElse(err, errNoArchive)
	}
	if row.OrgID != who.OrgID {
		return received{}, errNoArchive
	}
	f, err := s.loadReceived(ctx, who, row.LaunchSource)
	switch ref := f.Ref(); {
	case err != nil:
	case f.Private:
		return received{}, errNoArchive
	case f.Delivery == model.DeliveryLeftOut:
		err = model.NotFound.Errorf("%s was left out: %s", ref, f.Reason)
	case f.Purged:
		err = errPurged(ref)
	}
	return f, err
}

func errPurged(ref model.SourceRef) error {
	return model.NotFound.Errorf("the content of %s in this snapshot was purged", ref)
}

// findPlanned returns a source of a launch as it was planned or not at all: only OpenContent gives what a purge has left of a pack.
func (s *Snapshots) findPlanned(ctx context.Context, who access.Actor, key model.ArchiveKey) (model.Name, plan.Content, error) {
	f, err := s.findReceived(ctx, who, key)
	if err != nil {
		return "", plan.Content{}, err
	}
	for _, it := range f.Items {
		if it.Purged {
			return "", plan.Content{}, errPurged(it.Ref())
		}
	}
	content, err := f.content(ctx)
	return f.Name, content, err
}

// OpenArchive returns an archive of a launch, which it builds if the cache lacks it.
func (s *Snapshots) OpenArchive(ctx context.Context, who access.Actor, req wire.ArchiveRef) (Archive, error) {
	name, content, err := s.findPlanned(ctx, who, req.Key)
	if err != nil {
		return Archive{}, err
	}
	file, archive, err := s.Planner.Open(ctx, content)
	return Archive{file, name, archive.SHA256}, err
}

// OpenSignedArchive is OpenArchive for whoever holds a plan's URL, with the rights that the plan's person has now.
func (s *Snapshots) OpenSignedArchive(ctx context.Context, key model.ArchiveKey, token string) (Archive, error) {
	if err := s.Signer.Check(key, token, s.Now()); err != nil {
		return Archive{}, err
	}
	row, err := s.DB.LaunchSourceByKey(ctx, key)
	if err != nil {
		return Archive{}, db.OrElse(err, errNoArchive)
	}
	// Anyone can hold a URL, so none leads to a personal source.
	if row.LaunchSource.Revision.V.Kind.Policy().Scope.Personal() {
		return Archive{}, errNoArchive
	}
	who, err := s.Gate.Identify(ctx, access.AccountCredential(row.AccountID))
	if err != nil {
		return Archive{}, err
	}
	return s.OpenArchive(ctx, who, wire.ArchiveRef{Key: key})
}
