package source

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/fault"
	"mend/plan"
)

// Commits makes sources and changes their content.
type Commits struct {
	DB        *db.Queries
	Log       *slog.Logger
	MergeSoon func(*gitstore.Repo)
	Now       func() time.Time
	Planner   *plan.Planner
	Store     *gitstore.Store

	Gate    *access.Gate
	Sources *Sources

	linking sync.Mutex
}

// A Change describes one commit to a source.
type Change struct {
	Verb Verb
	// Tree returns the new tree, given the head that was found under the lock.
	Tree func(head gitstore.Step) (object.ID, error)
	// Base, if set, is the head that the change was made from. The change is refused if the head has moved since.
	Base object.ID
	// Summary is Mend's description of the change, and message is the person's own.
	Summary string
	message model.Message
	// Trailers cause a commit even if the tree stays the same.
	Trailers []Trailer
	// Also, if set, runs in the transaction that records the change. If that fails after the commit, the caller
	// is told to repeat the change, which then commits nothing and runs this again.
	Also func(*db.Queries) error
}

// Commit changes a source's content. It calls Prepare and CommitAndAudit inside UnderLock.
// A caller that needs another step between them can call the three itself.
func (s *Commits) Commit(ctx context.Context, who access.Actor, src Source, stage *gitstore.Stage, c Change) (model.Outcome, error) {
	var ready prepared
	behind, err := s.UnderLock(ctx, who, src, stage, func() (err error) {
		if ready, err = Prepare(src, stage, c); err != nil {
			return err
		}
		return s.CommitAndAudit(ctx, who, &ready)
	})
	if ready.Outcome.Behind = behind; err == nil {
		s.noteIfTooLarge(ctx, &ready)
	}
	return ready.Outcome, err
}

// UnderLock runs steps while it holds a source's lock. The wait for the lock can be long, so it first checks
// again that the caller has the right and that the source still exists. It returns the paths that the Mirror
// could not update in the source's working copy.
func (s *Commits) UnderLock(ctx context.Context, who access.Actor, src Source, stage *gitstore.Stage, steps func() error) (behind []model.Path, err error) {
	return s.Sources.Mirror.Around(ctx, src, func() error {
		defer stage.Unlock()
		if err := stage.Lock(ctx); err != nil {
			return err
		}
		if err := s.RequireUnchanged(ctx, who, src); err != nil {
			return err
		}
		return steps()
	})
}

// RequireUnchanged checks again, under a repository's lock, the caller's rights and that the source is still there.
func (s *Commits) RequireUnchanged(ctx context.Context, who access.Actor, src Source) error {
	if err := cmp.Or(s.Gate.Recheck(ctx, who), who.RequireGranted()); err != nil {
		return err
	}
	return RequireSameState(ctx, s.DB, src)
}

// A prepared change has its new tree, which is within the source's limits, and is not committed yet.
type prepared struct {
	Outcome model.Outcome
	// before is the head's tree.
	before object.ID

	change Change
	src    Source
	stage  *gitstore.Stage
	totals gitstore.Totals
}

// ChangesTree reports whether the new tree differs from the head's.
func (p prepared) ChangesTree() bool { return p.Outcome.Tree != p.before }

// Prepare computes the tree that a change gives, and checks it against the source's limits. The caller holds the stage's lock.
func Prepare(src Source, stage *gitstore.Stage, c Change) (p prepared, err error) {
	head := gitstore.Step{ID: stage.Head()}
	if head.Commit, err = stage.Reader.Commit(head.ID); err != nil {
		return p, err
	}
	if !c.Base.IsZero() && c.Base != head.ID {
		return p, model.Conflict.Errorf("%s changed %s in the meantime%s", head.Author, src.Ref(), fault.NothingChanged).WithHint("look at it again, and repeat your change")
	}
	p = prepared{Outcome: model.Outcome{Commit: head.ID, Previous: head.ID, Created: src.State == db.Pending}, before: head.Tree, change: c, src: src, stage: stage}
	out := &p.Outcome
	if out.Tree, err = c.Tree(head); err != nil {
		return p, err
	}
	if p.totals, err = stage.Totals(out.Tree); err != nil {
		return p, err
	}
	out.Files, out.Bytes = p.totals.Files, p.totals.Bytes
	if err := src.Policy().CheckTotals(out.Files, out.Bytes); err != nil {
		return p, err
	}
	if err := vetChange(stage.Reader, src.Policy(), head.Tree, out.Tree); err != nil {
		return p, err
	}
	err = stage.Diff(head.Tree, out.Tree, func(change model.Change) error {
		out.Count(change.Status)
		return nil
	})
	return p, err
}

// CommitAndAudit commits a prepared change, and records it in the database. The caller holds the stage's lock.
func (s *Commits) CommitAndAudit(ctx context.Context, who access.Actor, p *prepared) (err error) {
	c, src, out := p.change, p.src, &p.Outcome
	if out.Committed = p.ChangesTree() || len(c.Trailers) > 0; !out.Committed {
		if !out.Created && c.Also == nil {
			return nil
		}
		return s.RecordChange(ctx, who, src, p.stage.Reader, c.Also)
	}
	if src.Policy().Versioned {
		out.Version = VersionAt(p.stage.Reader, out.Previous) + 1
		c.Trailers = append(c.Trailers, Trailer{versionTrailer, strconv.Itoa(out.Version)})
	}
	commit := s.NewCommit(who, c.Verb.On(src.Kind), c.text(src.Policy(), *out), c.Trailers...)
	commit.Tree = out.Tree
	moved, err := s.MoveAndRecord(ctx, who, src, p.stage, func() (err error) {
		out.Commit, err = p.stage.Commit(ctx, commit)
		return err
	}, c.Also)
	if moved {
		s.MergeSoon(src.Repo)
	}
	switch {
	case err == nil, out.Created, !moved:
		return err
	case c.Also != nil:
		return model.Unavailable.Errorf("%s has its new content, in commit %s, but the rest of the change was not recorded: %s",
			src.Ref(), out.Commit.Short(), fault.CauseOf(ctx, s.Log, string(c.Verb.On(src.Kind)), err)).WithHint("repeat the change")
	default:
		// The commit has been made. The next commit, or the next start of the server, adds its audit row.
		s.Log.ErrorContext(ctx, "commit is not in the audit log yet", "source", src.ID, "error", err.Error())
		return nil
	}
}

// noteIfTooLarge sets Outcome.TooLarge after a commit. It may build an archive, which is slow, so call it without the lock.
func (s *Commits) noteIfTooLarge(ctx context.Context, p *prepared) {
	if s.Sources.Mirror.Delivers(p.src) {
		return
	}
	var err error
	if p.Outcome.TooLarge, err = s.Planner.TooLarge(ctx, p.src.Content(p.Outcome.Tree), p.totals); err != nil {
		s.Log.WarnContext(ctx, "archive size is unknown", "source", p.src.ID, "error", err.Error())
	}
}

// text returns a commit's message, before its trailers.
func (c Change) text(policy model.Policy, out model.Outcome) string {
	summary := c.Summary
	// Add the count of changed files, except for packs, items and handoffs, which hold only one file.
	if policy.Dir != "" || policy.Scope != model.OfOrganization {
		summary += ": " + out.Summary()
	}
	return strings.TrimSpace(fmt.Sprintf("%s\n\n%s", c.message, summary))
}
