package object

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
)

// An Entry is one whole object as a packfile stores it: a header with its type and size, then its
// content as a zlib stream. The server keeps the bytes that a client sends.
type Entry []byte

// AppendHeader appends the header of a packfile entry.
func AppendHeader(dst []byte, t Type, size int64) []byte {
	next := byte(t)<<4 | byte(size&0x0f)
	for size >>= 4; size > 0; size >>= 7 {
		dst = append(dst, next|0x80)
		next = byte(size & 0x7f)
	}
	return append(dst, next)
}

// ReadHeader reads the header of a packfile entry.
func ReadHeader(r io.ByteReader) (Type, int64, error) {
	b, err := r.ReadByte()
	if err != nil {
		return 0, 0, err
	}
	t, size := Type(b>>4&7), int64(b&0x0f)
	for shift := 4; b&0x80 != 0; shift += 7 {
		if shift > 53 {
			return 0, 0, errors.New("pack entry declares an impossible size")
		}
		if b, err = r.ReadByte(); err != nil {
			return 0, 0, err
		}
		size |= int64(b&0x7f) << shift
	}
	return t, size, nil
}

// Header returns the type and size that the entry declares.
func (e Entry) Header() (Type, int64, error) { return ReadHeader(bytes.NewReader(e)) }

// Verify checks that e is exactly one entry, that stock git can read it, and that it hashes to id. It decompresses up to the
// declared size, so the caller must limit that size first.
func (e Entry) Verify(id ID) error {
	if e.isPlainCopyOf(id) {
		return nil
	}
	return e.verify(bytes.NewReader(e), id)
}

// verify reads the whole entry from in. e holds at least its header and the two bytes after it.
func (e Entry) verify(in flate.Reader, id ID) error {
	t, size, err := ReadHeader(in)
	if err != nil {
		return err
	}
	stream, canonical := bytes.CutPrefix(e, AppendHeader(nil, t, size))
	// Go's zlib takes an empty preset dictionary, and git's does not.
	const presetDictionary = 0x20
	if !canonical || len(stream) < 2 || stream[1]&presetDictionary != 0 {
		return errors.New("malformed pack entry")
	}
	sum := NewHasher(t, size)
	if err := Inflate(sum, in, size); err != nil {
		return err
	}
	if _, err := in.ReadByte(); err == nil {
		return errors.New("bytes follow the end of the pack entry")
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	if got := sum.ID(); got != id {
		return fmt.Errorf("content hashes to %s", got)
	}
	return nil
}

type inflater struct {
	stream io.ReadCloser
	buf    [64 << 10]byte
}

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

// Inflate expands one zlib stream of exactly size bytes into w, and takes no byte past its end.
func Inflate(w io.Writer, r flate.Reader, size int64) (err error) {
	in := inflaters.Get().(*inflater)
	if in.stream == nil {
		in.stream, err = zlib.NewReader(r)
	} else {
		err = in.stream.(zlib.Resetter).Reset(r, nil)
	}
	if err != nil {
		return err
	}
	defer inflaters.Put(in)
	for {
		n, err := in.stream.Read(in.buf[:])
		if size -= int64(n); size < 0 {
			return errors.New("content is larger than declared")
		}
		if _, err := w.Write(in.buf[:n]); err != nil {
			return err
		}
		switch {
		case errors.Is(err, io.EOF) && size > 0:
			return errors.New("content is smaller than declared")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}
