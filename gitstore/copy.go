package gitstore

import (
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/zlib"

	"mend/gitstore/object"
)

// writeEntry writes an object as one whole pack entry, with the stored bytes where they can stand alone.
// A damaged object is refused before anything is written.
func (r *Reader) writeEntry(w io.Writer, id object.ID) error {
	if err := r.stream(id, func(object.Type, int64) io.Writer { return io.Discard }); err != nil {
		return err
	}
	if p, offset := r.locate(id); p != nil && !p.isDelta(offset) {
		length := p.index.length(id, offset)
		_, err := io.CopyN(w, io.NewSectionReader(p.file, offset, length), length)
		return err
	}
	kind, size, err := r.stat(id)
	if err != nil {
		return err
	}
	if _, err := w.Write(object.AppendHeader(nil, kind, size)); err != nil {
		return err
	}
	deflater := zlib.NewWriter(w)
	return errors.Join(r.write(deflater, id, kind), deflater.Close())
}

// reachable returns every object that the head leads to, the newest first, and the same as a set.
// It reads no blob.
func (r *Reader) reachable(ctx context.Context) (ids []object.ID, set map[object.ID]bool, err error) {
	set = map[object.ID]bool{}
	var add func(node object.Node) error
	add = func(node object.Node) error {
		if set[node.ID] {
			return nil
		}
		set[node.ID], ids = true, append(ids, node.ID)
		if !node.IsDir() {
			return nil
		}
		entries, err := r.Tree(node.ID)
		for _, e := range entries {
			if err := add(e.Node); err != nil {
				return err
			}
		}
		return errors.Join(err, ctx.Err())
	}
	for step, err := range r.History(r.head) {
		if err == nil {
			err = errors.Join(add(object.Node{ID: step.ID}), add(object.Node{Mode: object.ModeDir, ID: step.Tree}))
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return ids, set, nil
}
