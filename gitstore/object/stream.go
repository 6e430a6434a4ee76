package object

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// HashFrom returns the id of a file of size bytes, which it reads in pieces.
func HashFrom(content io.Reader, size int64) (ID, error) {
	sum := NewHasher(TypeBlob, size)
	_, err := io.CopyN(sum, content, size)
	return sum.ID(), err
}

// ErrChanged reports content that is not what it was when its id was computed.
var ErrChanged = errors.New("the file changed while it was being read")

// Deflate writes what follows the header in the entry of a file of size bytes, which it reads in pieces. If content does not
// have that id, it returns ErrChanged and leaves the entry incomplete.
func (c Compression) Deflate(to io.Writer, content io.Reader, size int64, id ID) error {
	d := c.newDeflater()
	defer d.release()
	sum, piece := NewHasher(TypeBlob, size), make([]byte, min(size, pieceSize))
	for out, last := d.appendStart(nil), false; !last; out = out[:0] {
		piece = piece[:min(size, pieceSize)]
		switch _, err := io.ReadFull(content, piece); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return ErrChanged
		case err != nil:
			return err
		}
		_, _ = sum.Write(piece) // writing to a hash cannot fail
		size -= int64(len(piece))
		if last = size == 0; last && sum.ID() != id {
			return ErrChanged
		}
		out = d.appendPiece(out, piece, last)
		if _, err := to.Write(out); err != nil {
			return err
		}
	}
	return nil
}

// Deflate is [Compression.Deflate] with Fast.
func Deflate(to io.Writer, content io.Reader, size int64, id ID) error {
	return Fast.Deflate(to, content, size, id)
}

// MaxEntryLength bounds the entry of an object of size bytes. Compression makes content only slightly larger at worst.
func MaxEntryLength(size int64) int64 { return size + size/8 + 1024 }

// VerifyWith is Verify for an entry that starts with e, which holds at least its header, and goes on with all of rest.
func (e Entry) VerifyWith(rest io.Reader, id ID) error {
	const enoughForHeaders = 16
	in := bufio.NewReaderSize(io.MultiReader(bytes.NewReader(e), rest), 64<<10)
	start, _ := in.Peek(enoughForHeaders) // verify refuses an entry that is too short
	return Entry(bytes.Clone(start)).verify(in, id)
}
