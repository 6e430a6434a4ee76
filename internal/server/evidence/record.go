package evidence

import (
	"cmp"
	"context"
	"errors"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/title"
	"mend/internal/server/usage"
	"mend/internal/wire"
)

// Record adds a report to the evidence of one of the caller's launches. A repeat changes nothing.
func (s *Records) Record(ctx context.Context, who access.Actor, req wire.EvidenceReport) (wire.None, error) {
	if err := req.Check(); err != nil {
		return wire.None{}, err
	}
	// Paths are resolved inside the transaction. A purge then either comes first and is seen, or comes after and erases them.
	return wire.None{}, s.Gate.WriteOwn(ctx, who, func(q *db.Queries) error {
		launch, err := access.FindOwnLaunch(ctx, q, who, req.Snapshot)
		if err == nil && len(req.Commits)+len(req.Squashes) > 0 {
			err = s.recordCommits(ctx, q, launch, req)
		}
		if err == nil && (req.Coverage != "" || len(req.Reads)+len(req.Searches) > 0) {
			err = usage.Recount(ctx, q, launch.Launch.ID, func() error { return s.recordAccesses(ctx, q, who, launch, req) })
		}
		return err
	})
}

func (s *Records) recordAccesses(ctx context.Context, q *db.Queries, who access.Actor, launch db.FindLaunchesRow, req wire.EvidenceReport) error {
	seen, err := observationOf(ctx, q, launch.Launch.ID)
	if err != nil {
		return err
	}
	on, err := q.RecordsReads(ctx, who.OrgID)
	if err != nil {
		return err
	}
	// A launch that has reported while recording was off stays off, because its later reports repeat the reads of that time.
	if !on || seen.Coverage == model.CoverageOff {
		seen.Coverage = model.CoverageOff
		_, err := putObservation(ctx, q, seen)
		return err
	}
	given, err := s.openDeliveries(ctx, q, who, launch)
	if err != nil {
		return err
	}
	defer given.close()
	if seen.Seq, err = putObservation(ctx, q, seen); err != nil {
		return err
	}
	log := accessLog{q: q, seq: seen.Seq, given: given, launchedAt: launch.Launch.CreatedAt, now: s.Now()}
	if err := log.add(ctx, req.Reads, req.Searches); err != nil {
		return err
	}
	seen.HasGaps = seen.HasGaps || log.hasGaps
	seen.Coverage = coverageAfter(seen, req)
	_, err = putObservation(ctx, q, seen)
	return err
}

// coverageAfter believes the latest report that knows something, unless the server has lost reads.
func coverageAfter(seen db.Observation, req wire.EvidenceReport) model.Coverage {
	coverage := seen.Coverage
	switch {
	case req.Coverage == model.CoverageFull || req.Coverage == model.CoveragePartial:
		coverage = req.Coverage
	case coverage == model.CoverageUnknown && len(req.Reads)+len(req.Searches) > 0:
		coverage = model.CoveragePartial
	}
	if coverage == model.CoverageFull && seen.HasGaps {
		return model.CoveragePartial
	}
	return coverage
}

// observationOf returns a launch's row, with a Seq of zero if it has none.
func observationOf(ctx context.Context, q *db.Queries, launch model.SnapshotID) (db.Observation, error) {
	row, err := q.LaunchObservation(ctx, launch)
	if db.IsMissing(err) {
		return db.Observation{LaunchID: launch, Coverage: model.CoverageUnknown}, nil
	}
	return row, err
}

func putObservation(ctx context.Context, q *db.Queries, row db.Observation) (seq int64, _ error) {
	return q.PutObservation(ctx, row.LaunchID, row.Coverage, row.HasGaps)
}

// recordCommits keeps the first model.MaxCommits commits and model.MaxSquashes squashes of a launch.
func (s *Records) recordCommits(ctx context.Context, q *db.Queries, launch db.FindLaunchesRow, req wire.EvidenceReport) error {
	id := launch.Launch.ID
	secrets, err := s.Settings.Known(ctx, q, launch.Session)
	if err != nil {
		return err
	}
	rows, err := q.LaunchCommits(ctx, id)
	if err != nil {
		return err
	}
	known := map[model.CodeID]db.LaunchCommit{}
	for _, row := range rows {
		known[row.CommitID] = row
	}
	for _, c := range req.Commits {
		row, ok := known[c.ID]
		if !ok && len(known) >= model.MaxCommits {
			continue
		} else if !ok {
			row = db.LaunchCommit{
				LaunchID: id, CommitID: c.ID, OrgID: launch.Session.OrgID, Subject: title.Redact(secrets, c.Subject),
				MadeAt: within(c.At, time.Unix(0, 0), s.Now()), Position: int64(len(known)), Possible: true,
			}
		}
		row.PatchID, row.Branch, row.Possible = cmp.Or(row.PatchID, c.Patch), cmp.Or(row.Branch, title.Redact(secrets, c.Branch)), row.Possible && c.Possible
		if err := q.PutLaunchCommit(ctx, db.PutLaunchCommitParams(row)); err != nil {
			return err
		}
		known[c.ID] = row
	}
	return errors.Join(recordSquashes(ctx, q, id, req.Squashes, known), title.Refresh(ctx, q, launch.Session.ID))
}

func recordSquashes(ctx context.Context, q *db.Queries, launch model.SnapshotID, squashes []wire.Squash, commits map[model.CodeID]db.LaunchCommit) error {
	patches, err := q.LaunchSquashPatches(ctx, launch)
	if err != nil {
		return err
	}
	known := map[model.CodeID]bool{}
	for _, patch := range patches {
		known[patch] = true
	}
	for _, squash := range squashes {
		if _, made := commits[squash.Last]; !made || known[squash.Patch] || len(known) >= model.MaxSquashes {
			continue
		}
		if err := q.InsertSquash(ctx, launch, squash.Patch, squash.Last); err != nil {
			return err
		}
		known[squash.Patch] = true
	}
	return nil
}

// within corrects a time from a client's clock to the nearest that is possible. A missing time counts as the latest.
func within(at, earliest, latest time.Time) time.Time {
	switch {
	case at.IsZero() || at.After(latest):
		at = latest
	case at.Before(earliest):
		at = earliest
	}
	return at.UTC()
}
