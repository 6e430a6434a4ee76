package gitstore

import (
	"io"

	"mend/gitstore/object"
)

// writeEntry writes an object as a packfile entry that is not a delta, copying the stored bytes if it can. It verifies the
// object first, and writes nothing if that fails.
func (r *Reader) writeEntry(w io.Writer, id object.ID) error {
	if err := r.verify(id); err != nil {
		return err
	}
	if p, offset := r.locate(id); p != nil && !p.isDelta(offset) {
		length := p.index.length(id, offset)
		_, err := io.CopyN(w, io.NewSectionReader(p.file, offset, length), length)
		return err
	}
	return r.compressEntry(w, id)
}

// verify checks an object's content against its id.
func (r *Reader) verify(id object.ID) error {
	return r.stream(id, func(object.Type, int64) io.Writer { return io.Discard })
}
