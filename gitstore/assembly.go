package gitstore

import (
	"context"
	"slices"

	"mend/gitstore/object"
	"mend/internal/model"
)

// An Assembly reads as several repositories do together, and takes trees and files that are stored nowhere.
// So a tree can be made of parts of sources without a copy that a purge would have to find.
type Assembly struct{ *Reader }

// Assemble joins views, which Close then closes. Head is that of the first.
func Assemble(first *Reader, more ...*Reader) Assembly {
	return Assembly{&Reader{
		repo: first.repo, head: first.head, epoch: first.epoch, parts: append([]*Reader{first}, more...), built: map[object.ID]whole{},
	}}
}

// PutBlob adds a file's content. It is not safe beside a read.
func (a Assembly) PutBlob(content []byte) object.ID { return a.build(object.TypeBlob, content) }

// PutTree sorts entries, whose names are safe and distinct, and adds them as a directory. It is not safe beside a read.
func (a Assembly) PutTree(entries object.Tree) object.ID { return a.buildTree(entries) }

// Confine adds a directory without the symbolic links that lead out of it, and counts those. It is not safe
// beside a read.
func (a Assembly) Confine(ctx context.Context, tree object.ID) (_ object.ID, dropped int, err error) {
	links := map[model.Path]string{}
	err = a.Walk(tree, "", func(path model.Path, node object.Node) error {
		if node.Mode != object.ModeSymlink {
			return ctx.Err()
		}
		target, err := a.Blob(node.ID)
		links[path] = string(target)
		return err
	})
	if err == nil {
		// Dropping entries builds only directories, which a stage keeps in memory too.
		tree, err = (&Stage{Reader: a.Reader}).dropEscapingLinks(ctx, tree, links, func(model.Path) { dropped++ })
	}
	return tree, dropped, err
}

// holder returns the part that has an object, or r. Packs are asked first, because that takes no system call.
func (r *Reader) holder(id object.ID) *Reader {
	i := slices.IndexFunc(r.parts, func(part *Reader) bool {
		p, _ := part.locate(id)
		return p != nil
	})
	if i < 0 {
		i = slices.IndexFunc(r.parts, func(part *Reader) bool { return part.Has(id) })
	}
	if i < 0 {
		return r
	}
	return r.parts[i].holder(id)
}
