package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// History reads the earlier commits of sources.
type History struct {
	DB *db.Queries

	Sources *Sources
}

// openHistory returns a reader of a source's repository, if who may read its history. The caller closes the reader.
func (s *History) openHistory(ctx context.Context, who access.Actor, ref model.SourceRef) (*gitstore.Reader, error) {
	src, err := s.Sources.Find(ctx, s.DB, who, ref)
	if err == nil {
		err = s.Sources.requireHistory(ctx, who, src)
	}
	if err != nil {
		return nil, err
	}
	return src.Repo.Read()
}

// UploadPack lets git clone or fetch a source.
func (s *History) UploadPack(ctx context.Context, who access.Actor, ref model.SourceRef, git io.ReadWriter) error {
	reader, err := s.openHistory(ctx, who, ref)
	if err != nil {
		return err
	}
	defer reader.Close()
	return reader.UploadPack(ctx, git)
}

// resolve finds a revision by walking the branch. It never looks an id up in the store directly, because the store may hold
// objects that were purged or never committed.
func resolve(reader *gitstore.Reader, ref model.SourceRef, rev model.Rev) (gitstore.Step, error) {
	prefix, back, err := rev.Split()
	if err != nil {
		return gitstore.Step{}, err
	}
	missing := model.NotFound.Errorf("%s has no revision %s", ref, rev).WithFields(model.CodeRevisionNeeded, ref.Fields())
	start := reader.Head()
	if prefix != "" {
		matches, err := commitsStarting(reader, prefix)
		switch {
		case err != nil:
			return gitstore.Step{}, err
		case len(matches) == 0:
			return gitstore.Step{}, missing
		case len(matches) > 1:
			return gitstore.Step{}, model.Invalid.Errorf("several commits of %s start with %s", ref, prefix).WithHint("give more of the id")
		}
		start = matches[0]
	}
	for step, err := range reader.History(start) {
		if back--; err != nil || back < 0 {
			return step, err
		}
	}
	return gitstore.Step{}, missing
}

func commitsStarting(reader *gitstore.Reader, prefix string) (matches []object.ID, _ error) {
	for step, err := range reader.Ancestry(reader.Head()) {
		if err != nil {
			return nil, err
		}
		version, versioned := VersionOf(step)
		if id := step.ID.String(); id == prefix || versioned && prefix == fmt.Sprintf("v%d", version) {
			return []object.ID{step.ID}, nil
		} else if strings.HasPrefix(id, prefix) {
			matches = append(matches, step.ID)
		}
	}
	return matches, nil
}

func describeCommit(step gitstore.Step) model.Commit {
	text, _ := splitMessage(step.Message)
	version, _ := VersionOf(step)
	return model.Commit{
		ID: step.ID, Parent: step.Parent, Tree: step.Tree, Author: step.Author, Time: step.Time, Message: text, Version: version, Claimed: step.Claimed,
		Action: model.Action(TrailerValue(step.Message, ActionTrailer)), Door: model.Door(TrailerValue(step.Message, doorTrailer)),
	}
}

// Log returns one page of a source's history.
func (s *History) Log(ctx context.Context, who access.Actor, req wire.LogRequest) (model.Log, error) {
	reader, err := s.openHistory(ctx, who, req.SourceRef)
	if err != nil {
		return model.Log{}, err
	}
	defer reader.Close()
	from, err := resolve(reader, req.SourceRef, req.Rev)
	if err != nil {
		return model.Log{}, err
	}
	log, limit := model.Log{Commits: []model.Commit{}}, min(cmp.Or(max(req.Limit, 0), model.MaxListing), model.MaxListing)
	for step, err := range reader.History(from.ID) {
		var keep bool
		if err == nil {
			keep, err = touches(reader, step, req.Path)
		}
		switch err = cmp.Or(err, ctx.Err()); {
		case err != nil:
			return model.Log{}, err
		case keep && len(log.Commits) == limit:
			log.Next = step.ID
			return log, nil
		case keep:
			log.Commits = append(log.Commits, describeCommit(step))
		}
	}
	return log, nil
}

// touches reports whether a commit changed anything at or under a path. Every commit touches the root.
func touches(reader *gitstore.Reader, step gitstore.Step, path model.Path) (bool, error) {
	if path == "" {
		return true, nil
	}
	parent, err := parentOf(reader, step)
	if err != nil {
		return false, err
	}
	before, err := reader.Lookup(parent.Tree, path)
	if err != nil {
		return false, err
	}
	after, err := reader.Lookup(step.Tree, path)
	return before != after, err
}

// parentOf returns a commit's parent. For the first commit it returns the zero Step, whose tree is empty.
func parentOf(reader *gitstore.Reader, step gitstore.Step) (parent gitstore.Step, err error) {
	if parent.ID = step.Parent; !parent.ID.IsZero() {
		parent.Commit, err = reader.Commit(parent.ID)
	}
	return parent, err
}

// LostInPurge reports whether a purge has erased the file or directory that was at a path of a commit. It is true as soon as
// the purge has moved the branch, even if the objects are still on the disk. It ignores damage, which the caller meets when
// it reads the node.
func (src Source) LostInPurge(commit object.ID, path model.Path, node object.Node) (bool, error) {
	if src.State == db.Erased || src.Purge == "" || commit.IsZero() {
		return src.State == db.Erased, nil
	}
	reader, err := src.Repo.Read()
	if err != nil {
		return false, UnlessDamaged(err)
	}
	defer reader.Close()
	step, err := CommitHolding(reader, commit, path, node)
	return err == nil && step.ID.IsZero(), UnlessDamaged(err)
}

// UnlessDamaged returns nil for damage, and any other error as it is. It is for work that goes on without what is damaged, but
// must not take an outage for an answer.
func UnlessDamaged(err error) error {
	if model.KindOf(err) == model.Damaged {
		return nil
	}
	return err
}

// CommitHolding returns commit if it is still in the history. If a purge dropped it, but the purge's new first commit has the
// same node at path, it returns that first commit. Otherwise it returns the zero Step.
func CommitHolding(reader *gitstore.Reader, commit object.ID, path model.Path, node object.Node) (root gitstore.Step, _ error) {
	for step, err := range reader.Ancestry(reader.Head()) {
		if err != nil || step.ID == commit {
			return step, err
		}
		if root.ID.IsZero() && step.Parent.IsZero() {
			root = step
		}
	}
	if kept, err := reader.Lookup(root.Tree, path); kept != node {
		return gitstore.Step{}, err
	}
	return root, nil
}
