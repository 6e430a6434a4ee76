// Package purge erases content for good.
package purge

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/content/search"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/doornotes"
	"mend/internal/server/fault"
	"mend/internal/server/pack"
	"mend/internal/server/peers"
	"mend/internal/server/proposal"
	"mend/internal/server/source"
	"mend/internal/server/usage"
	"mend/internal/wire"
	"mend/plan"
)

// Purges erases content for good, from the store, the cached archives, the search index and the database.
type Purges struct {
	DB        *db.Queries
	EraseSoon func()
	Index     *search.Index
	Log       *slog.Logger
	Planner   *plan.Planner
	// Results are the pages that web forms led to, which may quote what is purged.
	Results doornotes.Shelf
	Store   *gitstore.Store

	Commits *source.Commits
	Gate    *access.Gate
	Sources *source.Sources
}

// Purge drops all of a source's history but the present. It also erases the removed sources that had its
// name, because removing a folder and making it again is one way in which people try to get rid of a secret.
func (s *Purges) Purge(ctx context.Context, who access.Actor, ref model.SourceRef) (wire.Purged, error) {
	return s.PurgeAfter(ctx, who, ref, func() error { return nil })
}

// PurgeAfter is Purge with a step that comes first if a live source has the name. The step runs only once the purge is known to
// be allowed, and may remove the source.
func (s *Purges) PurgeAfter(ctx context.Context, who access.Actor, ref model.SourceRef, step func() error) (wire.Purged, error) {
	out := wire.Purged{SourceRef: ref}
	if err := s.Sources.RequireMaker(ctx, who, ref.Kind, "purge"); err != nil {
		return out, err
	}
	ctx, release, err := Dropping(s.Gate.Peers).Acquire(ctx)
	if err != nil {
		return out, err
	}
	defer release()
	sources, err := s.purgeable(ctx, who, ref)
	if err != nil {
		return out, err
	}
	if at := slices.IndexFunc(sources, func(src source.Source) bool { return src.State == db.Live }); at >= 0 {
		if err := step(); err != nil {
			return out, err
		}
		if sources[at].Source, err = s.DB.SourceByID(context.WithoutCancel(ctx), sources[at].ID); err != nil {
			return out, err
		}
	}
	ctx = peers.WithoutCancel(ctx)
	err = s.purgeAll(ctx, who, sources, &out)
	if ref.Kind == model.Item {
		err = errors.Join(err, s.finishPacks(ctx, who))
	}
	if err == nil && out.Commit.IsZero() && out.Removed == 0 {
		return out, errNothingToPurge(ref)
	}
	if forgetErr := s.Results.Forget(ctx, who.Org); err == nil {
		err = forgetErr
	}
	return out, peers.Explain(ctx, err)
}

func errNothingToPurge(ref model.SourceRef) error {
	return model.NotFound.Errorf("%s was not found, and nothing is left of one that was removed", ref).WithFields(model.CodeNothingToPurge, ref.Fields())
}

// purgeable returns every source that has had a name, if who may purge them all.
func (s *Purges) purgeable(ctx context.Context, who access.Actor, ref model.SourceRef) (sources []source.Source, _ error) {
	if err := s.Sources.RequireMaker(ctx, who, ref.Kind, "purge"); err != nil {
		return nil, err
	}
	place, err := source.Locate(ctx, s.DB, who, ref)
	if err != nil {
		return nil, err
	}
	rows, err := s.DB.SourcesEverNamed(ctx, db.SourcesEverNamedParams(place.UniqueKey()))
	for _, row := range rows {
		src := source.Source{Source: row, Repo: s.Store.Repo(who.Org, row.ID), Project: place.Project}
		if refusal := s.requirePurger(ctx, who, src); refusal == nil {
			sources = append(sources, src)
		} else if row.State != db.Erased {
			return nil, refusal
		}
	}
	return sources, err
}

// purgeAll purges sources that have had one name, and says in out what it did.
func (s *Purges) purgeAll(ctx context.Context, who access.Actor, sources []source.Source, out *wire.Purged) (err error) {
	for _, src := range sources {
		if src.State != db.Live && leavesSomething(src.Source, sources) {
			out.Removed++
		}
		switch src.State {
		case db.Live:
			continue
		case db.Retired:
			err = s.purgeRemoved(ctx, who, src)
		default:
			err = s.Erase(ctx, src) // an earlier purge may have left files behind
		}
		if err != nil {
			return err
		}
	}
	if at := slices.IndexFunc(sources, func(src source.Source) bool { return src.State == db.Live }); at >= 0 {
		naming, err := pack.NamingAfterPurge(ctx, s.DB, sources[at])
		if err == nil {
			out.Commit, err = s.purgeLive(ctx, who, sources[at], naming)
		}
		// While a live item has the name, there is no use in taking it from the erased ones.
		if err != nil || naming.Name == sources[at].Name {
			return err
		}
		out.NewName = naming.Name
	}
	for _, src := range sources {
		if src.State != db.Live && keepsName(src.Source) {
			err = errors.Join(err, s.forgetName(ctx, who, src))
		}
	}
	return err
}

// requirePurger checks that who may purge src. Only an owner may purge a shared source that another person's session has
// received, because that changes the other person's snapshot.
func (s *Purges) requirePurger(ctx context.Context, who access.Actor, src source.Source) error {
	if err := s.Sources.RequireWriter(ctx, who, src, "purge"); err != nil || who.IsOwner() || src.Policy().Scope.Personal() {
		return err
	}
	receipts, err := s.DB.CountOthersReceipts(ctx, src.ID, who.ID)
	if err != nil || receipts == 0 {
		return err
	}
	return s.Gate.Refuse(ctx, who, model.Forbidden.Errorf("only an owner can purge %s, because another person's session has received it", src.Ref()))
}

// purgeLive purges a source that still has its name. The purge takes effect when the branch moves to a new first commit. It
// is marked as begun in the database before that, so that a restart finishes it.
func (s *Purges) purgeLive(ctx context.Context, who access.Actor, src source.Source, naming pack.Naming) (root object.ID, err error) {
	rename, err := s.renaming(ctx, who, src, naming)
	if err != nil {
		return root, err
	}
	stage, err := src.Repo.Begin()
	if err != nil {
		return root, err
	}
	defer stage.Close()
	_, err = s.Commits.UnderLock(ctx, who, src, stage, func() error {
		head, err := stage.Reader.Commit(stage.Head())
		if err != nil {
			return err
		}
		markBegun := func(q *db.Queries) error { return q.SetPurgeState(ctx, db.PurgeBegun, src.ID) }
		begin := func(q *db.Queries) error { return errors.Join(markBegun(q), rename(q)) }
		if err := s.Commits.RecordChange(ctx, who, src, stage.Reader, begin); err != nil {
			return err
		}
		src.Name = naming.Name
		commit := s.Commits.NewCommit(who, source.Verb("purge").On(src.Kind), "Purge the history of "+src.Title(), source.ContentTrailers(head.Message)...)
		commit.Tree = head.Tree
		// Mark it again: if this node has stalled, another may have found the purge begun, and marked it as done.
		_, err = s.Commits.MoveAndRecord(ctx, who, src, stage, func() (err error) {
			root, err = stage.CommitRoot(ctx, commit)
			return err
		}, markBegun)
		if stage.Unlock(); err == nil {
			err = s.FinishPurge(ctx, src)
		}
		if err != nil {
			return model.Unavailable.Errorf("the purge of %s did not finish, so old content may still be on the server: %s", src.Ref(), fault.CauseOf(ctx, s.Log, "purge", err)).
				WithHint("run it again once that is mended")
		}
		return nil
	})
	return root, err
}

// FinishPurge erases the content that a source's branch no longer leads to, from the store, the archives and the database.
// Recovery repeats it after a crash.
func (s *Purges) FinishPurge(ctx context.Context, src source.Source) error {
	if err := s.renameListed(ctx, src); err != nil {
		return err
	}
	err := errors.Join(src.Repo.Erase(ctx), s.forgetCached(ctx, src), s.forgetEarlier(ctx, src), s.forgetPurgedReads(ctx, src),
		usage.ForgetPurged(ctx, s.Gate, src), proposal.Purge(ctx, s.Gate, src.ID))
	if err != nil {
		return err
	}
	return s.Gate.WriteAsServer(ctx, func(q *db.Queries) error { return q.SetPurgeState(ctx, db.PurgeDone, src.ID) })
}

func (s *Purges) purgeRemoved(ctx context.Context, who access.Actor, src source.Source) error {
	err := s.Gate.Write(ctx, who, func(q *db.Queries) error {
		return errors.Join(q.SetSourceState(ctx, db.Erased, src.ID),
			s.Gate.Audit(ctx, q, who, source.Verb("purge").On(src.Kind), src.Name, "erased the removed "+string(src.Kind)))
	})
	if err != nil {
		return err
	}
	return s.Erase(ctx, src)
}

// Erase removes all that a source has on disk.
func (s *Purges) Erase(ctx context.Context, src source.Source) error {
	return errors.Join(s.Sources.Mirror.Erase(ctx, src), src.Repo.Delete(ctx), s.forgetCached(ctx, src), s.forgetErased(ctx, src),
		s.forgetErasedReads(ctx, src), usage.ForgetPurged(ctx, s.Gate, src), proposal.Purge(ctx, s.Gate, src.ID))
}

// forgetCached drops what the search index and the cached archives may hold of a source. It comes after the
// repository is erased, because until then they could be filled again from the old content.
func (s *Purges) forgetCached(ctx context.Context, src source.Source) error {
	// Every collection erases an erased source again. In a cluster, that must not end the direct links to the organization's packs.
	if finished, err := s.DB.CountFinishedErasures(ctx, src.ID); err == nil && finished > 0 {
		return nil
	}
	s.Index.Forget(src.ID)
	err := s.Planner.Forget(src.ID)
	if src.Kind.Scoped() {
		return err // a scoped source, such as memory, is never in a pack
	}
	return errors.Join(err, s.Planner.ForgetAssembled(src.OrgID))
}
