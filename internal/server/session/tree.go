package session

import (
	"context"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/wire"
	"mend/plan"
)

// A Tree is one source of one launch, to be sent as its difference from Base. The caller closes it.
type Tree struct {
	wire.TreeStart
	reader *gitstore.Reader
}

// Send gives a sink all that the base lacks.
func (t Tree) Send(ctx context.Context, to gitstore.TreeSink) error {
	return t.reader.SendTree(ctx, to, t.Base, t.Tree)
}

// Close releases the tree.
func (t Tree) Close() { t.reader.Close() }

// OpenTree returns a source of a launch as it was planned, under the same rules as OpenArchive.
func (s *Snapshots) OpenTree(ctx context.Context, who access.Actor, req wire.TreeWanted) (Tree, error) {
	_, content, err := s.findPlanned(ctx, who, req.Key)
	if err != nil {
		return Tree{}, err
	}
	reader, err := content.Read(ctx)
	if err != nil {
		return Tree{}, err
	}
	tree := Tree{wire.TreeStart{Tree: content.Tree}, reader}
	base, ok := s.findBase(ctx, who, req, content.Source)
	if !ok {
		return tree, nil
	}
	// A pack's base may be made of other repositories than its present tree.
	if base.Assemble != nil {
		earlier, err := base.Read(ctx)
		if err != nil {
			return tree, nil //nolint:nilerr // the whole tree is sent instead
		}
		tree.reader = gitstore.Assemble(reader, earlier).Reader
	}
	// Once the stream has named its base, it is too late to find that the base is damaged.
	if tree.reader.Diff(base.Tree, content.Tree, func(model.Change) error { return ctx.Err() }) == nil {
		tree.Base = base.Tree
	}
	return tree, nil
}

// findBase returns the base that a request offers, if the caller could download it as that source. An id alone is not taken,
// because the answer would tell whether the server has a tree that the caller has guessed.
func (s *Snapshots) findBase(ctx context.Context, who access.Actor, req wire.TreeWanted, source model.SourceID) (plan.Content, bool) {
	if req.Base.IsZero() {
		return plan.Content{}, false
	}
	_, base, err := s.findPlanned(ctx, who, req.BaseKey)
	return base, err == nil && base.Source == source && base.Tree == req.Base
}
