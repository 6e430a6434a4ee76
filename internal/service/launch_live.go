package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"mend/internal/db"
	"mend/internal/model"
	"mend/internal/wire"
	"mend/plan"
)

// colocation is nil in capture mode.
func (s *Service) colocation() (*model.Colocation, error) {
	if !s.colocated() {
		return nil, nil
	}
	proof, err := s.checkouts.Proof()
	return &model.Colocation{Dir: s.checkouts.Dir, Proof: proof}, err
}

// chooseCurrent is chooseHead once what sessions wrote is committed. A live revision also gets its checkout.
func (s *Service) chooseCurrent(ctx context.Context, src source, revision model.Revision) (plan.Choice, error) {
	saved, failure := s.withCheckout(ctx, src, visit{make: revision.Live})
	if ctx.Err() != nil {
		return plan.Choice{}, context.Cause(ctx)
	}
	choice, head, err := src.chooseHead(revision)
	if revision.Live && failure != nil {
		choice.LeftOut = s.Explain(ctx, "checkout", failure).Message
	} else if revision.Live {
		choice.Revision.Dir = saved.Dir
	}
	if err == nil {
		choice.Revision.Upstream, err = s.upstreamOf(ctx, src, head)
	}
	return choice, err
}

// WithdrawLaunch erases a launch that its client cannot run, as a plan of a colocated server may tell it.
func (s *Service) WithdrawLaunch(ctx context.Context, who Actor, req wire.SnapshotRef) (wire.None, error) {
	return wire.None{}, s.db.Write(ctx, func(q *db.Queries) error {
		row, err := findOwnLaunch(ctx, q, who, req.Snapshot)
		if err != nil {
			return err
		}
		if row.Launch.SealedAt != nil || row.Launch.EndedAt != nil {
			return model.Conflict.Errorf("the launch of snapshot %s has started or ended, so it stays on record", row.Launch.ID)
		}
		id := row.Launch.ID
		return errors.Join(q.DeleteLaunchSources(ctx, id), q.DeleteLaunchSettings(ctx, id), q.DeleteLaunch(ctx, id),
			q.DeleteSessionWithoutLaunches(ctx, row.Session.ID),
			audit(ctx, q, who, "session.withdraw", row.Project, fmt.Sprintf("session %s, before its command started", row.Session.ID)))
	})
}

// A checkoutUser is a launch that has a checkout mounted.
type checkoutUser struct {
	session  model.SessionID
	person   model.Name
	readOnly bool
}

func isMounted(row db.LaunchSource) bool {
	return row.Revision.V.Live && row.Delivery == model.DeliveryArrived
}

// usersOf looks at the running launches, and at one that has ended.
func (s *Service) usersOf(ctx context.Context, src source, ended model.SnapshotID) (users []checkoutUser, _ error) {
	launches := append(s.running.all(), ended)
	slices.Sort(launches)
	for _, id := range slices.Compact(launches) {
		rows, err := s.db.LaunchSources(ctx, id)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(rows, func(row db.LaunchSource) bool { return row.SourceID == src.ID && isMounted(row) })
		if i < 0 {
			continue
		}
		launch, err := findLaunch(ctx, s.db.Queries, Actor{org: src.OrgID}, id)
		if err != nil {
			return nil, err
		}
		users = append(users, checkoutUser{launch.Session.ID, launch.Account, rows[i].Revision.V.ReadOnly})
	}
	return users, nil
}

// SaveWrites commits what is in the folders that a launch may write in place, and says what stays behind.
func (s *Service) SaveWrites(ctx context.Context, who Actor, req wire.SnapshotRef) ([]model.SavedWrites, error) {
	row, err := findOwnLaunch(ctx, s.db.Queries, who, req.Snapshot)
	if err != nil {
		return nil, err
	}
	return s.saveWritesOf(context.WithoutCancel(ctx), row.Launch.ID)
}

func (s *Service) saveWritesOf(ctx context.Context, launch model.SnapshotID) ([]model.SavedWrites, error) {
	rows, err := s.db.LaunchSources(ctx, launch)
	all := []model.SavedWrites{}
	for _, row := range rows {
		if !isMounted(row) {
			continue
		}
		found, err := s.db.SourceByID(ctx, row.SourceID)
		if err != nil {
			return nil, err
		}
		// The last session to have a removed source also takes its checkout along.
		if found.State == db.Erased || found.State == db.Live && row.Revision.V.ReadOnly {
			continue
		}
		org, err := s.orgName(ctx, found.OrgID)
		if err != nil {
			return nil, err
		}
		saved, err := s.withCheckout(ctx, s.source(org, found), visit{ended: launch})
		if err != nil {
			saved.Problem = s.Explain(ctx, "checkout", err).Message
		}
		if !row.Revision.V.ReadOnly {
			all = append(all, saved)
		}
	}
	return all, err
}

// endings are the saves that follow the ends of launches, for which no client need wait.
type endings struct {
	mu     sync.Mutex // guards closed, and orders each start before wait
	closed bool
	saves  sync.WaitGroup
}

// launchOver is told of each launch that ends or is lost. What a closed service misses, its next start saves.
func (s *Service) launchOver(launch model.SnapshotID) {
	s.endings.mu.Lock()
	defer s.endings.mu.Unlock()
	if s.checkouts.Dir == "" || s.endings.closed {
		return
	}
	s.endings.saves.Go(func() {
		if _, err := s.saveWritesOf(context.Background(), launch); err != nil {
			s.log.Error("what a session wrote is not committed yet", "snapshot", launch, "error", err.Error())
		}
	})
}

func (e *endings) wait() {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.saves.Wait()
}

// remounts are the live mounts of a kept workspace as they stand now, by their keys in its snapshot.
type remounts map[model.ArchiveKey]model.Received

// remount looks again at what a kept workspace has mounted. A checkout is the folder itself, so the leave to write
// there lasts only as long as the project gives it.
func (s *Service) remount(ctx context.Context, who Actor, req wire.Resumption) (remounts, error) {
	first, err := findOwnLaunch(ctx, s.db.Queries, who, req.Resumes)
	if err != nil || !req.At.IsZero() {
		return nil, err
	}
	rows, err := s.db.LaunchSources(ctx, first.Launch.ID)
	if err != nil {
		return nil, err
	}
	out := remounts{}
	for _, row := range slices.DeleteFunc(rows, func(row db.LaunchSource) bool { return !isMounted(row) }) {
		if !s.colocated() {
			return nil, model.Conflict.Errorf("this workspace mounts the server's checkouts, and the server is no longer in colocated mode").
				WithHint("mend session resume %s --fresh", first.Session.ID)
		}
		if out[row.ArchiveKey], err = s.remountSource(ctx, who, first.Session.ProjectID, row); err != nil {
			return nil, err
		}
	}
	for _, earlier := range first.Launch.HostMounts.V {
		if earlier.Delivered() {
			if out[earlier.Key], err = s.remountHostPath(ctx, first, earlier); err != nil {
				return nil, err
			}
		}
	}
	return out, nil
}

func (s *Service) remountSource(ctx context.Context, who Actor, project model.ProjectID, row db.LaunchSource) (model.Received, error) {
	out := model.Received{Revision: row.Revision.V, Key: row.ArchiveKey, Delivery: model.DeliveryLeftOut}
	src, err := s.sourceByID(ctx, who, row.SourceID)
	if err != nil || src.State != db.Live {
		out.Reason = "it has been removed since the session began"
		return out, err
	}
	mounts, err := s.db.ProjectMounts(ctx, project)
	if err != nil {
		return out, err
	}
	out.ReadOnly = out.ReadOnly || !slices.ContainsFunc(mounts, func(m db.ProjectMountsRow) bool { return m.Source.ID == src.ID && !m.Mount.ReadOnly })
	choice, err := s.chooseCurrent(ctx, src, out.Revision)
	if out.Revision, out.Reason = choice.Revision, choice.LeftOut; out.Reason == "" {
		out.Delivery = model.DeliveryArrived
	}
	return out, err
}

// plan tells the client where the mounts are.
func (r remounts) plan() (out model.Plan) {
	for _, now := range r {
		addToPlan(&out, now)
	}
	return out
}

// addToPlan adds a live mount, which needs no archive.
func addToPlan(planned *model.Plan, live model.Received) {
	if live.Delivered() {
		planned.Sources = append(planned.Sources, model.PlanSource{Revision: live.Revision, Key: live.Key})
	} else {
		planned.LeftOut = append(planned.LeftOut, model.LeftOut{Name: live.Name, Kind: live.Kind, Reason: live.Reason})
	}
}
