// Package colocated is the deprecated mode in which sessions mount directories of the server's own machine:
// a shared checkout of each source, and the operator's host paths. It plugs into source.Mirror and session.Mounter.
package colocated

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/content/disk"
	"mend/internal/content/machine"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/colocated/checkout"
	"mend/internal/server/datadir"
	"mend/internal/server/db"
	"mend/internal/server/fault"
	"mend/internal/server/session"
	"mend/internal/server/source"
)

// Checkouts implements colocated mode. It is the source.Mirror and the session.Mounter of a server that shares its directories.
type Checkouts struct {
	Commits   *source.Commits
	DB        *db.Queries
	Data      datadir.Dir
	Gate      *access.Gate
	Launches  *session.Launches
	Log       *slog.Logger
	Running   *session.Running
	Site      model.Site
	Sources   *source.Sources
	checkouts *checkout.Store
	endings   endings
}

// maxLogged is how many paths a line of the log names.
const maxLogged = 20

// Open loads the checkouts. It does so even outside colocated mode, because sessions from before a restart may still write in
// them. In colocated mode, checkouts go in dir. If dir is empty they stay where they were, or else go beside the data directory.
func (s *Checkouts) Open(dir string) (err error) {
	if err := s.Site.SessionStore.Check(s.Site.Tenancy); err != nil {
		return err
	}
	if s.colocated() && s.Data.IsCache() {
		return model.ErrColocatedCluster
	}
	if s.checkouts, err = checkout.Open(s.Data.CheckoutRecords()); err != nil || !s.colocated() {
		return err
	}
	if dir, err = disk.Real(cmp.Or(dir, s.checkouts.Dir, s.Data.DefaultCheckouts())); err != nil {
		return err
	}
	if machine.Overlap(dir, string(s.Data)) {
		return model.Invalid.Errorf("the checkouts cannot be in %s: sessions must reach them, and not the data directory", dir).
			WithFields(model.CodeCheckoutsOverlapData, model.ErrorFields{Path: string(s.Data)})
	}
	if err := s.checkouts.Place(dir); err != nil {
		return err
	}
	s.Log.Warn("colocated mode is deprecated", "checkouts", dir, "hint", "unset MEND_SESSION_STORE to give sessions copies")
	return nil
}

func (s *Checkouts) colocated() bool { return s.Site.SessionStore == model.Colocated }

// Delivers reports whether new sessions mount src's checkout. They then need no archive, so the archive's size limit does not apply.
func (s *Checkouts) Delivers(src source.Source) bool { return s.colocated() && src.Policy().Dir != "" }

func (s *Checkouts) mayHaveCheckout(src source.Source) bool {
	return s.checkouts.Dir != "" && src.Policy().Dir != ""
}

// A trigger says why a checkout is being synchronized with its repository.
type trigger struct {
	// forMount is set when a launch is about to mount the checkout. A missing checkout is then created.
	forMount bool
	// endedLaunch, if set, is the launch that just ended; its writes are committed under its name.
	endedLaunch model.SnapshotID
	// serverStarting is set while the server starts, when running sessions have not yet reconnected.
	serverStarting bool
	scrutiny       checkout.Scrutiny
	// change, if set, changes the source.
	change func() error
}

// Around implements source.Mirror.
func (s *Checkouts) Around(ctx context.Context, src source.Source, change func() error) ([]model.Path, error) {
	saved, err := s.withCheckout(ctx, src, trigger{change: change})
	return saved.Behind, err
}

// SaveAll implements source.Mirror.
func (s *Checkouts) SaveAll(ctx context.Context) ([]error, error) {
	return s.saveAllCheckouts(ctx, trigger{})
}

// Recover implements source.Mirror.
func (s *Checkouts) Recover(ctx context.Context) ([]error, error) {
	return s.saveAllCheckouts(ctx, trigger{serverStarting: true})
}

// withCheckout commits the writes that sessions made in a source's checkout, runs why.change, and updates the checkout to the
// new head. Every change to a source goes through here. The checkout's lock is taken before the repository's.
func (s *Checkouts) withCheckout(ctx context.Context, src source.Source, why trigger) (saved model.SavedWrites, err error) {
	if why.change == nil {
		why.change = func() error { return nil }
	}
	if !s.mayHaveCheckout(src) {
		return saved, why.change()
	}
	held, err := s.checkouts.Hold(ctx, src.ID)
	if err != nil {
		return saved, err
	}
	defer held.Release()
	saved = model.SavedWrites{Folder: src.Name, Skipped: []model.Skipped{}}
	writes, err := s.saveCheckout(ctx, src, held, why, &saved)
	if err != nil {
		return saved, model.Unavailable.Errorf("cannot save the checkout of %s: %s", src.Ref(), fault.Explain(ctx, s.Log, "checkout", err).Message).
			WithHint("the server's log says why; what sessions wrote stays in the checkout")
	}
	changeErr := why.change()
	ctx = context.WithoutCancel(ctx)
	if saved.Commit, saved.Behind, err = s.updateCheckout(ctx, src, held, writes); err != nil && !why.forMount {
		// The change is committed all the same, and the next call of withCheckout retries the update.
		s.Log.ErrorContext(ctx, "checkout is out of date", "source", src.Ref().String(), "error", err.Error())
		err = nil
	}
	return saved, cmp.Or(changeErr, err)
}

func (s *Checkouts) saveCheckout(ctx context.Context, src source.Source, held *checkout.Held, why trigger, saved *model.SavedWrites) (writes checkout.Writes, err error) {
	if err := held.Find(src.Policy()); err != nil {
		return writes, err
	}
	if held.Checkout == nil && why.forMount {
		aside, err := held.Make(src.Policy())
		if aside != "" {
			s.Log.WarnContext(ctx, "unknown checkout was moved aside", "source", src.Ref().String(), "to", aside)
		}
		if err != nil {
			return writes, err
		}
	}
	if held.Checkout == nil {
		return writes, nil
	}
	if saved.Dir = held.Dir; !src.Policy().Editable {
		return writes, nil
	}
	stage, err := src.Repo.Begin()
	if err != nil {
		return writes, err
	}
	defer stage.Close()
	if err := stage.Lock(ctx); err != nil {
		return writes, err
	}
	writes, err = held.Writes(ctx, why.scrutiny, stage)
	if err == nil && len(writes.Edits) > 0 {
		saved.Committed, err = s.commitWrites(ctx, src, stage, writes, why)
	}
	if err != nil {
		return writes, err
	}
	if saved.Skipped = append(saved.Skipped, writes.Skipped...); len(saved.Skipped) > 0 && !why.forMount {
		s.Log.WarnContext(ctx, "checkout holds what its folder cannot", "folder", src.Name, "dir", held.Dir,
			"count", len(saved.Skipped), "skipped", saved.Skipped[:min(len(saved.Skipped), maxLogged)])
	}
	return writes, held.Accept(writes)
}

func (s *Checkouts) commitWrites(ctx context.Context, src source.Source, stage *gitstore.Stage, writes checkout.Writes, why trigger) (committed bool, _ error) {
	users, err := s.usersOf(ctx, src, why.endedLaunch, why.serverStarting)
	if err != nil {
		return false, err
	}
	writers := slices.DeleteFunc(users, func(u checkoutUser) bool { return u.readOnly })
	accident := writes.Replaced || writes.Emptied && len(writers) == 0
	if accident {
		s.Log.WarnContext(ctx, "checkout was emptied with no session running, and is filled again", "folder", src.Name)
	}
	org, err := s.Sources.OrgName(ctx, src.OrgID)
	if err != nil {
		return false, err
	}
	c := source.Change{Verb: "write", Summary: "Save what was written in place", Tree: func(head gitstore.Step) (object.ID, error) {
		return applyEdits(stage, head.Tree, slices.DeleteFunc(writes.Edits, func(e checkout.Edit) bool { return accident && e.After.IsZero() }))
	}}
	// The disk does not say which session wrote a file. The commit names a person only if every session that could write is theirs.
	author, people := model.Name("mend"), map[model.Name]bool{}
	for _, writer := range writers {
		people[writer.person], c.Trailers = true, append(c.Trailers, source.Trailer{Key: source.SessionTrailer, Value: string(writer.session)})
	}
	if len(people) == 1 {
		author = writers[0].person
	}
	ready, err := source.Prepare(src, stage, c)
	if err != nil || !ready.ChangesTree() {
		return false, err
	}
	err = s.Commits.CommitAndAudit(ctx, access.SessionAuthor(author, db.Org{ID: src.OrgID, Name: org}), &ready)
	return err == nil, err
}

// applyEdits applies a checkout's edits to tree. A deletion is skipped if the tree's version of the file is not the one that the
// checkout had, so that a newer commit is not lost.
func applyEdits(stage *gitstore.Stage, tree object.ID, edits []checkout.Edit) (object.ID, error) {
	var patch gitstore.Patch
	for _, edit := range edits {
		if edit.After.IsZero() {
			if current, err := stage.Lookup(tree, edit.Path); err != nil {
				return object.ID{}, err
			} else if current != edit.Before {
				continue
			}
		}
		if err := patch.Set(edit.Path, edit.After); err != nil {
			return object.ID{}, err
		}
	}
	return stage.Apply(tree, &patch)
}

// updateCheckout brings a checkout up to the source's head. It returns the head, and the paths that could not be updated. If the
// source was removed, the checkout is dropped once every session that mounts it is known to have ended.
func (s *Checkouts) updateCheckout(ctx context.Context, src source.Source, held *checkout.Held, writes checkout.Writes) (object.ID, []model.Path, error) {
	row, err := s.DB.SourceByID(ctx, src.ID)
	if err != nil || held.Checkout == nil {
		return object.ID{}, nil, err
	}
	reader, head, err := src.Open()
	if err != nil {
		return head.ID, nil, err
	}
	defer reader.Close()
	if row.State != db.Live {
		if users, err := s.usersOf(ctx, src, "", true); err != nil {
			return head.ID, nil, err
		} else if len(users) == 0 {
			return head.ID, nil, s.dropCheckout(ctx, src, held, writes)
		}
	}
	behind, err := held.Update(ctx, reader, head.Tree)
	paths := slices.Sorted(maps.Keys(behind))
	if len(behind) > 0 {
		var reasons []string
		for _, path := range paths[:min(len(behind), maxLogged)] {
			reasons = append(reasons, fmt.Sprintf("%s: %v", path, behind[path]))
		}
		s.Log.WarnContext(ctx, "files of a checkout were not updated", "source", src.Ref().String(), "count", len(behind), "paths", reasons)
	}
	return head.ID, paths[:min(len(paths), model.MaxListing)], err
}

// dropCheckout removes a checkout. If some of its files are in no commit, it is renamed instead, and only a purge deletes it.
func (s *Checkouts) dropCheckout(ctx context.Context, src source.Source, held *checkout.Held, writes checkout.Writes) error {
	if !writes.HasUncommitted() {
		return held.Remove()
	}
	aside, err := held.SetAside()
	if aside != "" {
		s.Log.WarnContext(ctx, "checkout of a removed folder holds files that are in no commit, and was set aside", "folder", src.Name, "to", aside)
	}
	return err
}

// Erase removes a checkout, even if sessions have it mounted.
func (s *Checkouts) Erase(ctx context.Context, src source.Source) error {
	if !s.mayHaveCheckout(src) {
		return nil
	}
	held, err := s.checkouts.Hold(ctx, src.ID)
	if err != nil {
		return err
	}
	defer held.Release()
	return held.Erase()
}

// saveAllCheckouts commits the writes in every checkout. It returns an error for each checkout that could not be saved.
func (s *Checkouts) saveAllCheckouts(ctx context.Context, why trigger) ([]error, error) {
	if s.checkouts.Dir == "" {
		return nil, nil
	}
	why.scrutiny = checkout.ByContent
	return s.Sources.Each(ctx, s.DB, func(src source.Source, _ func(error)) (err error) {
		if src.HasRepository() {
			_, err = s.withCheckout(ctx, src, why)
		}
		return err
	})
}
