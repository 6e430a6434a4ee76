package source

import (
	"cmp"
	"context"
	"fmt"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// cloneURL returns the URL from which git can clone src, or "" if who may not change src.
func (s *Sources) cloneURL(who access.Actor, src Source) string {
	if !src.KeptBy(who) {
		return ""
	}
	return fmt.Sprintf("ssh://%s@%s/%s/%s.git", who.Org, s.Site.SSH, src.Policy().Plural, cmp.Or(src.Ref().Project, src.Name))
}

func seesProposals(who access.Actor, src Source) bool {
	return who.IsOwner() && src.Kind == model.Folder
}

// DescribeFor is Describe with the parts that depend on who asks.
func (s *Sources) DescribeFor(ctx context.Context, who access.Actor, src Source) (model.Source, error) {
	out, err := s.Describe(ctx, src)
	out.CloneURL = s.cloneURL(who, src)
	if err == nil && seesProposals(who, src) {
		var open int64
		open, err = s.DB.CountOpenProposalsTo(ctx, src.ID)
		out.OpenProposals = int(open)
	}
	return out, err
}

// Describe returns a source's current state.
// Damage is reported in Problem, not as an error, so that a list can still show the other sources.
func (s *Sources) Describe(ctx context.Context, src Source) (model.Source, error) {
	projects, err := s.DB.SelectingProjects(ctx, src.ID)
	if err != nil {
		return model.Source{}, err
	}
	unstored, err := s.DB.UnstoredFiles(ctx, src.ID)
	if err != nil {
		return model.Source{}, err
	}
	return s.describe(ctx, src, projects, unstored)
}

// describe takes the projects that select src, and the rows of the files that its pushes skipped.
func (s *Sources) describe(ctx context.Context, src Source, projects []model.Name, unstored []db.UnstoredFile) (model.Source, error) {
	out := model.Source{ID: src.ID, Kind: src.Kind, Name: src.Name, Description: src.Description, SelectedBy: append([]model.Name{}, projects...)}
	if src.Kind == model.Folder {
		out.MaxFile = src.Policy().MaxFileSize
	}
	summary, err := src.Repo.Summary()
	head, totals := summary.Head, summary.Totals
	if err == nil {
		out.Unstored, err = src.unstoredIn(head.Tree, unstored)
	}
	switch {
	case model.KindOf(err) == model.Damaged:
		out.Problem = err.Error()
	case err != nil:
		return out, err
	default:
		out.Commit, out.Tree, out.UpdatedAt, out.Files, out.Bytes = head.ID, head.Tree, head.Time, totals.Files, totals.Bytes
	}
	out.Upstream, err = s.UpstreamOf(ctx, src, head)
	return out, err
}

// Open returns a reader of the source's repository, and its head commit. The caller closes the reader.
func (src Source) Open() (*gitstore.Reader, gitstore.Step, error) {
	reader, err := src.Repo.Read()
	if err != nil {
		return nil, gitstore.Step{}, err
	}
	commit, err := reader.Commit(reader.Head())
	if err != nil {
		reader.Close()
		return nil, gitstore.Step{}, err
	}
	return reader, gitstore.Step{ID: reader.Head(), Commit: commit}, nil
}

// Lookup returns the file or directory at a path of a tree, or a NotFound error.
func Lookup(reader *gitstore.Reader, tree object.ID, at wire.SourcePath) (object.Node, error) {
	node, err := reader.Lookup(tree, at.Path)
	if err == nil && node.IsZero() {
		err = model.NotFound.Errorf("%s has no %q", at.SourceRef, at.Path).WithFields(model.CodeFileNeeded, at.Fields())
	}
	return node, err
}
