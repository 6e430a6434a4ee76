package session

import (
	"context"
	"slices"

	"mend/gitstore/object"
	"mend/internal/content/note"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/pack"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// CaptureFiles stores the files of the project's repository that a launch's pack lists, which the client has read from its
// worktree. It then plans the pack again.
func (s *Launches) CaptureFiles(ctx context.Context, who access.Actor, req wire.Capture) (model.Plan, error) {
	row, err := findOpenPack(ctx, s.DB, who, req.Snapshot)
	if err != nil {
		return model.Plan{}, err
	}
	f, err := s.Snapshots.loadReceived(ctx, who, row)
	if err != nil {
		return model.Plan{}, err
	}
	sel, rest := selection{pack: f.pack, asTrees: req.Trees}, req.Content
	for _, file := range req.Files {
		at := slices.IndexFunc(sel.pack.Parts, func(p pack.Part) bool { return p.Awaited && p.Name == file.Item })
		if at < 0 || file.Size < 0 || file.Size > model.Size(len(rest)) {
			return model.Plan{}, model.Invalid.Errorf("the launch does not await %s, or its content was not sent", pack.ItemRef(file.Item))
		}
		if sel.pack.Parts[at], err = s.capture(ctx, who, sel.pack.Parts[at], file, rest[:file.Size]); err != nil {
			return model.Plan{}, err
		}
		rest = rest[file.Size:]
	}
	sel.pack.Index = note.Index(f.Revision, sel.pack.Items())
	if err := sel.addPack(ctx, f.Key, nil); err != nil {
		return model.Plan{}, err
	}
	planned, err := s.planArchives(ctx, sel)
	if err != nil {
		return planned, err
	}
	return planned, s.Gate.Write(ctx, who, func(q *db.Queries) error {
		if _, err := findOpenPack(ctx, q, who, row.LaunchID); err != nil {
			return err
		}
		if err := q.DeleteLaunchPack(ctx, f.Key); err != nil {
			return err
		}
		return sel.freeze(ctx, q, row.LaunchID, row.Position)
	})
}

// findOpenPack returns the pack's row of a launch of the caller's that is not sealed.
func findOpenPack(ctx context.Context, q *db.Queries, who access.Actor, id model.SnapshotID) (db.LaunchSource, error) {
	launch, err := access.FindOwnLaunch(ctx, q, who, id)
	if err != nil {
		return db.LaunchSource{}, err
	}
	if launch.Launch.SealedAt != nil {
		return db.LaunchSource{}, model.Conflict.Errorf("snapshot %s is sealed", launch.Launch.ID)
	}
	rows, err := q.LaunchSources(ctx, launch.Launch.ID)
	for _, row := range rows {
		if row.Revision.V.Kind.Policy().Assembled && row.Delivery == model.DeliveryPlanned {
			return row, nil
		}
	}
	if err == nil {
		err = model.Invalid.Errorf("snapshot %s has no pack", launch.Launch.ID)
	}
	return db.LaunchSource{}, err
}

// capture commits a file that a launch read to its item, even if the caller may not change that item. No other launch
// receives it, unless it repeats this one.
func (s *Launches) capture(ctx context.Context, who access.Actor, p pack.Part, file wire.CapturedFile, content []byte) (pack.Part, error) {
	if file.Failure != "" {
		return p.Without(string(file.Failure)), nil
	}
	if p.Holder.State != db.Live {
		return p.Without(source.ErrRemoved(p.Holder.Ref()).Error()), nil
	}
	out, err := s.Commits.ReplaceWithFile(ctx, who, p.Holder, p.Origin.Path, content, source.Change{Verb: "capture", Summary: "Read from a worktree"})
	if err != nil {
		return p, err
	}
	return p.Without("").WithContent(ctx, out.Commit, object.Node{Mode: object.ModeFile, ID: object.Hash(object.TypeBlob, content)})
}
