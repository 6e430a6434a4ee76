package source

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
	"mend/plan"
)

// A Push receives a directory into a source. Call Add for each edit, then Finish, and always Close. Every edit is checked
// against the source's rules here, even if the client has checked it too.
type Push struct {
	commits *Commits
	who     access.Actor
	req     wire.PushRequest
	src     Source
	stage   *gitstore.Stage
	// base is the tree that the edits apply to. before and after are the source's trees just before and after the commit.
	base, before, after object.ID
	// firstTree is the source's tree when the push began.
	firstTree object.ID
	// conflicts are the changes that the push undoes. If it is held, they keep it from being committed.
	conflicts []model.PushConflict
	held      bool

	patch    gitstore.Patch
	received wire.PushEnd
	files    int
	size     model.Size

	verifiers *errgroup.Group
	// failed is cancelled by the first entry that does not verify.
	failed context.Context
}

// findPushable returns a source if the caller may push to it, with the key in use.
func (s *Sources) findPushable(ctx context.Context, who access.Actor, ref model.SourceRef) (Source, error) {
	src, err := s.FindWritable(ctx, who, ref, "push to")
	if who.Limit != nil && err != nil {
		return Source{}, err
	}
	if notEditable := RequireEditable(ref.Kind); notEditable != nil && model.KindOf(err) != model.Invalid {
		return Source{}, notEditable
	}
	return src, err
}

// BeginPush opens a push.
func (s *Commits) BeginPush(ctx context.Context, who access.Actor, req wire.PushRequest) (*Push, error) {
	src, err := s.Sources.findPushable(ctx, who, req.SourceRef)
	if model.KindOf(err) == model.NotFound {
		if !req.Create && !req.Kind.Scoped() {
			return nil, model.NotFound.Errorf("%s was not found", req.SourceRef).WithFields(model.CodePushTargetMissing, model.ErrorFields{Kind: req.Kind, Name: req.Name})
		}
		src, err = s.CreatePending(ctx, who, wire.Description{SourceRef: req.SourceRef})
	}
	if err != nil {
		return nil, err
	}
	p := &Push{commits: s, who: who, req: req, src: src}
	p.verifiers, p.failed = errgroup.WithContext(ctx)
	p.verifiers.SetLimit(4 * runtime.GOMAXPROCS(0))
	if err = p.takeFileLimit(); err == nil {
		p.stage, err = src.Repo.Begin()
	}
	if err != nil {
		s.AbandonIfPending(ctx, src)
		return nil, err
	}
	head, err := p.stage.Reader.Commit(p.stage.Head())
	if p.base, p.firstTree = head.Tree, head.Tree; err != nil {
		p.Close(ctx)
		return nil, err
	}
	return p, nil
}

// Close drops whatever was not committed.
func (p *Push) Close(ctx context.Context) {
	_ = p.verifiers.Wait() // Finish has reported this, or the push failed for another reason
	p.stage.Close()
	if p.src.State == db.Pending {
		p.commits.AbandonIfPending(ctx, p.src)
	}
}

// Base calls visit for each change between the commit whose listing the client has cached and the head.
func (p *Push) Base(visit func(model.Change) error) (wire.PushBase, error) {
	since, known := p.stage.TreeOf(p.req.Since)
	_, related := p.stage.TreeOf(p.req.Synced)
	base := wire.PushBase{Head: p.stage.Head(), Full: !known, Guards: true, Chunks: true, Unrelated: !related && p.src.Purge == ""}
	return base, p.stage.Diff(since, p.base, visit)
}

// Add takes one edit. The caller may then reuse its buffer. Compressed content is verified in the background.
func (p *Push) Add(edit wire.Edit) error {
	if p.failed.Err() != nil {
		return context.Cause(p.failed)
	}
	if err := p.admit(edit); err != nil {
		return err
	}
	p.received.Edits++
	p.received.Bytes += int64(len(edit.Entry))
	if err := p.addContent(edit); err != nil {
		return err
	}
	return p.patch.Set(edit.Path, edit.Node)
}

func (p *Push) addContent(edit wire.Edit) error {
	switch limit := p.Policy().MaxFileSize; {
	case edit.Rest != nil:
		return p.addLong(edit)
	case edit.Entry.IsUncompressed():
		// This is about as quick as handing a copy to another goroutine.
		return p.stage.AddBlob(edit.ID, edit.Entry, limit)
	case len(edit.Entry) > 0:
		entry := slices.Clone(edit.Entry)
		p.verifiers.Go(func() error { return p.stage.AddBlob(edit.ID, entry, limit) })
	}
	return nil
}

func (p *Push) admit(edit wire.Edit) error {
	if err := edit.Path.Check(); err != nil {
		return err
	}
	policy := p.src.Policy()
	if edit.IsZero() && len(edit.Entry) == 0 {
		return policy.CheckTotals(p.received.Edits-p.files, 0)
	}
	if !edit.Mode.IsFile() {
		return model.Invalid.Errorf("%q is not a regular file", edit.Path)
	}
	_, size, _ := edit.Entry.Header() // AddBlob refuses an entry with a bad header
	if part, reason := policy.SkipFile(edit.Path, model.Size(size)); reason != "" {
		return model.Invalid.Errorf("a %s cannot hold %q: it counts as %s", cmp.Or(policy.Noun, string(policy.Kind)), part, reason.Describe(policy, 1))
	}
	if int64(len(edit.Entry)) > object.MaxEntryLength(size) {
		return model.Invalid.Errorf("the entry for %q is much larger than its content", edit.Path)
	}
	p.files++
	p.size += model.Size(size)
	return policy.CheckTotals(p.files, p.size)
}

// Finish commits the push, if the counts in end match the edits and bytes that Add received.
func (p *Push) Finish(ctx context.Context, end wire.PushEnd) (out model.Outcome, err error) {
	if err := p.verifiers.Wait(); err != nil {
		return out, err
	}
	if end.Edits != p.received.Edits || end.Bytes != p.received.Bytes {
		return out, model.Invalid.Errorf("the push ended after %d edits of %d bytes, and says that it has %d of %d; nothing was changed",
			p.received.Edits, p.received.Bytes, end.Edits, end.Bytes)
	}
	if end.FromEmpty {
		p.base = object.EmptyTree()
	}
	pushed, err := p.stage.Apply(p.base, &p.patch)
	if err != nil {
		return out, err
	}
	record, err := p.beginUnstored(ctx, end.Unstored)
	if err != nil {
		return out, err
	}
	c := Change{Verb: "push", Summary: "Push", message: p.req.Message}
	if p.req.Replace {
		c.Summary = "Replace"
	}
	if p.who.Limit != nil {
		c.Trailers = []Trailer{{keyTrailer, ciKey}}
	}
	c.Tree = func(head gitstore.Step) (tree object.ID, err error) {
		if tree, err = p.overlay(head.Tree, pushed, end.Unstored); err == nil && record != nil {
			err = record.update(ctx, pushTrees{before: head.Tree, pushed: pushed, after: tree})
		}
		if err == nil && end.Guard != nil {
			p.conflicts, err = p.findConflicts(ctx, *end.Guard, head, tree)
			if p.held = end.Guard.Hold && len(p.conflicts) > 0; p.held {
				tree = head.Tree
			}
		}
		return tree, err
	}
	if record != nil {
		c.Also = func(q *db.Queries) error { return record.save(context.WithoutCancel(ctx), q) }
	}
	c.Also = p.savingFileLimit(ctx, c.Also)
	return p.commit(ctx, c)
}

// commit is like Commits.Commit, except that a strict push or a dry run measures the archive before anything is committed.
func (p *Push) commit(ctx context.Context, c Change) (model.Outcome, error) {
	s, measuresFirst := p.commits, p.req.Strict || p.req.DryRun
	var ready prepared
	var forecast *plan.Forecast
	behind, err := s.UnderLock(ctx, p.who, p.src, p.stage, func() (err error) {
		if ready, err = Prepare(p.src, p.stage, c); err == nil && !p.held && measuresFirst && !s.Sources.Mirror.Delivers(p.src) {
			ready.Outcome.TooLarge, err = plan.WouldBeTooLarge(ctx, p.stage.Reader, ready.Outcome.Tree, ready.totals)
		}
		switch {
		case err != nil:
			return err
		case p.req.Strict && ready.Outcome.TooLarge:
			return p.errTooLarge()
		case p.req.DryRun || p.held:
			return nil
		case !measuresFirst && p.size > ready.totals.Bytes/2 && !s.Sources.Mirror.Delivers(p.src):
			// So much is new that no earlier verdict helps, and the commit takes long enough to hide the work.
			forecast = s.Planner.Forecast(ctx, p.stage.Reader, ready.Outcome.Tree, ready.totals)
		}
		return s.CommitAndAudit(ctx, p.who, &ready)
	})
	if forecast != nil {
		if forecast.Wait(); err == nil {
			forecast.Keep(p.src.Content(ready.Outcome.Tree))
		}
	}
	if !p.req.DryRun {
		ready.Outcome.Behind = behind
	}
	if err == nil && !measuresFirst && !p.held {
		s.noteIfTooLarge(ctx, &ready)
	}
	ready.Outcome.Conflicts = p.conflicts
	p.before, p.after = ready.before, ready.Outcome.Tree
	return ready.Outcome, err
}

// overlay returns the source's new tree: pushed laid over head, or pushed alone if the push replaces everything. A pushed skill
// replaces the whole directory of the skill with the same name.
func (p *Push) overlay(head, pushed object.ID, skipped []model.UnstoredFile) (object.ID, error) {
	if p.req.Replace {
		return p.keepLarge(head, pushed, skipped)
	}
	if !p.src.Policy().HoldsSkills {
		return p.stage.Overlay(head, pushed)
	}
	skills, err := p.stage.Tree(pushed)
	var drops gitstore.Patch
	for _, skill := range skills {
		err = cmp.Or(err, drops.Set(model.Path(skill.Name), object.Node{}))
	}
	if err == nil {
		head, err = p.stage.Apply(head, &drops)
	}
	if err != nil {
		return object.ID{}, err
	}
	return p.stage.Overlay(head, pushed)
}

// Changes visits what a finished push changed, compared with the head that it found under the lock.
func (p *Push) Changes(visit func(model.Change) error) error {
	return p.stage.Diff(p.before, p.after, visit)
}
