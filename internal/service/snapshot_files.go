package service

import (
	"context"
	"io/fs"

	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/wire"
)

// ListReceived returns one page of the files that a launch received of a source. Git's order is that of
// whole paths, so a page can start after any of them.
func (s *Service) ListReceived(ctx context.Context, who Actor, req wire.ReceivedPage) (wire.Manifest, error) {
	content, err := s.OpenContent(ctx, who, wire.ContentRef{Key: req.Key})
	if err != nil {
		return wire.Manifest{}, err
	}
	defer content.Close()
	page, last := wire.Manifest{Files: map[model.Path]object.Node{}}, req.After
	err = content.reader.Walk(content.Tree, "", func(path model.Path, node object.Node) error {
		switch {
		case node.IsDir() && path+"/" < req.After && !req.After.Within(path):
			return fs.SkipDir
		case node.IsDir() || path <= req.After:
		case len(page.Files) == model.MaxListing:
			page.Next = last
			return fs.SkipAll
		default:
			page.Files[path], last = node, path
		}
		return ctx.Err()
	})
	return page, err
}
