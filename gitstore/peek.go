package gitstore

import (
	"errors"
	"io"

	"mend/gitstore/object"
)

// PeekBlob writes a file's content to w without checking it against its id, for a caller that only measures it. It ends
// early, with no error, once w returns ErrPeeked.
func (r *Reader) PeekBlob(w io.Writer, id object.ID) error {
	r = r.partWith(id)
	if err := r.read(id, func(object.Type, int64) io.Writer { return w }); err != nil && !errors.Is(err, ErrPeeked) {
		return r.unreadable(id, err)
	}
	return nil
}

// ErrPeeked is what a writer returns to [Reader.PeekBlob] when it has seen enough.
var ErrPeeked = errors.New("no more of the file is wanted")
