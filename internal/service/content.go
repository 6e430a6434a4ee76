package service

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/wire"
	"mend/plan"
)

// Content is one tree that its caller may read, whatever is committed meanwhile. The caller closes it.
type Content struct {
	model.Content
	service *Service
	origin  plan.Content
	reader  *gitstore.Reader
	// past is set for a tree that need not be the present one.
	past bool
}

// OpenContent opens a source at its head or a revision, or as a launch received it. Members may read the
// head and what launches received; any other revision is for owners.
func (s *Service) OpenContent(ctx context.Context, who Actor, req wire.ContentRef) (*Content, error) {
	open := s.openRevision
	if req.Key != "" {
		open = s.openReceived
	} else if req.Kind == model.Item && req.Rev == "" {
		open = s.openItem
	}
	c := &Content{past: req.Key != "" || req.Rev != ""}
	err := open(ctx, who, req, c)
	if err == nil {
		err = c.open(ctx, s)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// open measures the origin's tree, through the view in which it was found if there is one.
func (c *Content) open(ctx context.Context, s *Service) (err error) {
	if c.service, c.Tree = s, c.origin.Tree; c.reader == nil {
		if c.reader, err = c.origin.Read(ctx); err != nil {
			return err
		}
	}
	totals, err := c.reader.Totals(c.Tree)
	c.Files, c.Bytes = totals.Files, totals.Bytes
	return err
}

func (s *Service) openRevision(ctx context.Context, who Actor, req wire.ContentRef, c *Content) error {
	prefix, back, err := req.Rev.Split()
	if err != nil {
		return err
	}
	src, err := s.findSource(ctx, s.db.Queries, who, req.SourceRef)
	if err != nil {
		return err
	}
	var step gitstore.Step
	if c.reader, step, err = src.open(); err != nil {
		return err
	}
	// The refusal comes before any search, so that it says nothing of which commits exist.
	if back > 0 || !strings.HasPrefix(step.ID.String(), prefix) {
		if err := s.requireHistory(ctx, who, src); err != nil {
			return err
		}
	}
	if who.keeps(src) || src.policy().OpenHistory {
		step, err = resolve(c.reader, req.SourceRef, req.Rev)
	}
	c.origin, c.SourceRef, c.Commit = src.content(step.Tree), req.SourceRef, step.ID
	return err
}

func (s *Service) openReceived(ctx context.Context, who Actor, req wire.ContentRef, c *Content) error {
	if req.Name != "" || req.Rev != "" {
		return model.Invalid.Errorf("give either a launch's key, or a source and a revision")
	}
	f, err := s.findReceived(ctx, who, req.Key)
	if err != nil {
		return err
	}
	c.SourceRef, c.Commit = model.SourceRef{Kind: f.Kind, Name: cmp.Or(f.Source, f.Name)}, f.Commit
	c.origin, err = f.content(ctx)
	return err
}

// Close releases the content.
func (c *Content) Close() {
	if c.reader != nil {
		c.reader.Close()
	}
}

// TooLarge reports whether the tree's archive is over model.MaxArchiveSize.
func (c *Content) TooLarge(ctx context.Context) (bool, error) {
	totals, err := c.reader.Totals(c.Tree)
	if err != nil {
		return false, err
	}
	return c.service.planner.TooLarge(ctx, c.origin, totals)
}

// Stat returns the file or directory at a path.
func (c *Content) Stat(path model.Path) (model.File, error) {
	node, err := lookup(c.reader, c.Tree, wire.SourcePath{SourceRef: c.SourceRef, Path: path})
	if c.past && model.KindOf(err) == model.NotFound {
		err = model.NotFound.Errorf("%s has no %q in commit %s", c.SourceRef, path, c.Commit.Short())
	}
	if err != nil {
		return model.File{}, err
	}
	return c.measure(path, node)
}

func (c *Content) measure(path model.Path, node object.Node) (file model.File, err error) {
	file = model.File{Path: path, Mode: node.Mode, ID: node.ID}
	if node.IsDir() {
		totals, err := c.reader.Totals(node.ID)
		file.Size = totals.Bytes
		return file, err
	}
	file.Size, err = c.reader.Size(node.ID)
	return file, err
}

// List returns the entries of one directory.
func (c *Content) List(path model.Path) (model.Directory, error) {
	dir, err := c.Stat(path)
	if err != nil {
		return model.Directory{}, err
	}
	if dir.Mode != object.ModeDir {
		return model.Directory{}, model.Invalid.Errorf("%q is not a directory", path)
	}
	entries, err := c.reader.Tree(dir.ID)
	if err != nil {
		return model.Directory{}, err
	}
	isFile := func(e object.TreeEntry) bool { return !e.IsDir() }
	entries = append(slices.DeleteFunc(slices.Clone(entries), isFile), slices.DeleteFunc(entries, object.TreeEntry.IsDir)...)
	out := model.Directory{Total: len(entries), Truncated: len(entries) > model.MaxListing}
	out.Entries, err = each(entries[:min(len(entries), model.MaxListing)], func(e object.TreeEntry) (model.File, error) {
		return c.measure(path.Join(e.Name), e.Node)
	})
	return out, err
}

// Find returns the first files under a directory whose path from there holds text, in either case.
func (c *Content) Find(ctx context.Context, path model.Path, text string) (model.Listing, error) {
	dir, err := c.Stat(path)
	if err != nil {
		return model.Listing{}, err
	}
	if dir.Mode != object.ModeDir {
		return model.Listing{}, model.Invalid.Errorf("%q is not a directory", path)
	}
	text = strings.ToLower(text)
	out := model.Listing{Commit: c.Commit}
	err = c.reader.Walk(dir.ID, path, func(at model.Path, node object.Node) error {
		if node.IsDir() || !strings.Contains(strings.ToLower(string(at[len(path):])), text) {
			return ctx.Err()
		}
		if out.Total++; out.Total > model.MaxListing {
			out.Truncated = true
			return nil
		}
		file, err := c.measure(at, node)
		out.Files = append(out.Files, file)
		return err
	})
	return out, err
}

// WriteFile writes a file's content, or a link's target. If it fails, what it wrote is not to be trusted.
func (c *Content) WriteFile(w io.Writer, path model.Path) (model.File, error) {
	file, err := c.Stat(path)
	if err != nil {
		return file, err
	}
	if file.Mode == object.ModeDir {
		return file, model.Invalid.Errorf("%q is a directory", cmp.Or(path, ".")).WithHint("%s", c.Hint("ls"))
	}
	return file, c.reader.WriteBlob(w, file.ID)
}

// WriteArchive streams the tree as a gzipped tar, whatever its size.
func (c *Content) WriteArchive(ctx context.Context, w io.Writer) error {
	_, err := plan.Write(ctx, w, c.reader, c.Tree)
	return err
}
