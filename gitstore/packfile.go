package gitstore

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"

	"mend/gitstore/object"
)

// maxDeltaDepth is the longest chain of deltas that git makes.
const maxDeltaDepth = 4095

var errEndlessChain = errors.New("a chain of deltas does not end")

// A packfileReader reads the entries of one packfile, without verifying them: a Reader does that.
type packfileReader struct {
	file  io.ReaderAt
	index index
	bases *baseCache
}

// A loadedObject is an object in memory, with any deltas applied.
type loadedObject struct {
	kind    object.Type
	content []byte
}

func newPackfileReader(file io.ReaderAt, x index) *packfileReader {
	return &packfileReader{file: file, index: x, bases: newBaseCache()}
}

// A storedPackfile is a packfile of a repository. It stays readable after its files are unlinked.
type storedPackfile struct {
	*packfileReader
	// base is the path of its files, without the extension.
	base   string
	size   int64
	handle *os.File
	mapped *mappedIndex
}

func openPackfile(base string) (*storedPackfile, error) {
	file, err := os.Open(base + ".pack")
	if err != nil {
		return nil, err
	}
	p := &storedPackfile{base: base, handle: file}
	if p.size, err = file.Seek(0, io.SeekEnd); err == nil {
		p.mapped, err = openIndex(base+".idx", p.size)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	p.packfileReader = newPackfileReader(file, p.mapped)
	return p, nil
}

func (p *storedPackfile) close() error { return errors.Join(p.mapped.close(), p.handle.Close()) }

// A cursor reads a file from an offset on, in growing steps, because most entries are small.
type cursor struct {
	file   io.ReaderAt
	offset int64
	step   int
}

func (c *cursor) Read(p []byte) (int, error) {
	n, err := c.file.ReadAt(p[:min(len(p), c.step)], c.offset)
	c.offset, c.step = c.offset+int64(n), min(4*c.step, 1<<20)
	return n, err
}

var entryReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// An entry is a packfile entry that has been read up to its zlib stream.
type entry struct {
	kind object.Type
	size int64
	// base is the offset of the entry that a delta applies to.
	base   int64
	stream *bufio.Reader
	cursor *cursor
}

func (p *packfileReader) open(offset int64) (e entry, err error) {
	e.stream = entryReaders.Get().(*bufio.Reader)
	e.cursor = &cursor{file: p.file, offset: offset, step: 2 << 10}
	e.stream.Reset(e.cursor)
	if e.kind, e.size, err = object.ReadHeader(e.stream); err != nil {
		return e, err
	}
	switch e.kind {
	case object.TypeOffsetDelta:
		e.base, err = gitbinary.ReadVariableWidthInt(e.stream)
		e.base = offset - e.base
	case object.TypeRefDelta:
		var id object.ID
		var ok bool
		if _, err = io.ReadFull(e.stream, id[:]); err == nil {
			if e.base, ok = p.index.find(id); !ok {
				err = fmt.Errorf("the base %s of a delta is missing", id)
			}
		}
	}
	return e, err
}

// streamOffset returns where in the packfile the next byte of stream is.
func (e entry) streamOffset() int64 { return e.cursor.offset - int64(e.stream.Buffered()) }

func (e entry) close() { entryReaders.Put(e.stream) }

// read calls begin with the type and size of the object at offset. If begin returns a writer, read writes the content to it.
func (p *packfileReader) read(offset int64, begin func(object.Type, int64) io.Writer) error {
	e, err := p.open(offset)
	defer e.close()
	if err != nil {
		return err
	}
	if !e.kind.IsDelta() {
		if w := begin(e.kind, e.size); w != nil {
			return object.Inflate(w, e.stream, e.size)
		}
		return nil
	}
	resolved, err := p.load(offset, 0)
	if err != nil {
		return err
	}
	return resolved.read(begin)
}

func (o loadedObject) read(begin func(object.Type, int64) io.Writer) (err error) {
	if w := begin(o.kind, int64(len(o.content))); w != nil {
		_, err = w.Write(o.content)
	}
	return err
}

// load returns the object at offset, with any deltas applied.
func (p *packfileReader) load(offset int64, depth int) (loadedObject, error) {
	if cached, ok := p.bases.get(offset); ok {
		return cached, nil
	}
	if depth > maxDeltaDepth {
		return loadedObject{}, errEndlessChain
	}
	var content bytes.Buffer
	e, err := p.open(offset)
	if err == nil {
		content.Grow(int(min(e.size, maxDeltaSize))) // a damaged entry may declare any size
		err = object.Inflate(&content, e.stream, e.size)
	}
	e.close()
	o := loadedObject{e.kind, content.Bytes()}
	if err == nil && e.kind.IsDelta() {
		if o, err = p.load(e.base, depth+1); err == nil {
			o.content, err = packfile.PatchDelta(o.content, content.Bytes())
		}
	}
	if err == nil {
		p.bases.add(offset, o)
	}
	return o, err
}

// stat returns the type and size of the object at offset. It applies no delta.
func (p *packfileReader) stat(offset int64) (kind object.Type, size int64, err error) {
	for depth := range maxDeltaDepth + 1 {
		e, err := p.open(offset)
		if depth == 0 && err == nil {
			size, err = e.objectSize()
		}
		if e.close(); err != nil || !e.kind.IsDelta() {
			return e.kind, size, err
		}
		offset = e.base
	}
	return 0, 0, errEndlessChain
}

// objectSize returns the size of an entry's object. It uses up the stream of a delta.
func (e entry) objectSize() (int64, error) {
	if !e.kind.IsDelta() {
		return e.size, nil
	}
	var delta bytes.Buffer
	if err := object.Inflate(&delta, e.stream, e.size); err != nil {
		return 0, err
	}
	size, ok := deltaResultSize(delta.Bytes())
	if !ok {
		return 0, errors.New("a delta declares no size")
	}
	return size, nil
}

// deltaResultSize reads the start of a delta, which has the sizes of its base and of its result.
func deltaResultSize(delta []byte) (size int64, ok bool) {
	_, n := binary.Uvarint(delta)
	declared, m := binary.Uvarint(delta[max(n, 0):])
	return int64(declared), n > 0 && m > 0 && int64(declared) >= 0
}

// isDelta reports whether the entry at offset is a delta. It is also true after a read error, so that no caller copies the entry.
func (p *packfileReader) isDelta(offset int64) bool {
	var first [1]byte
	_, err := p.file.ReadAt(first[:], offset)
	return err != nil || object.Type(first[0]>>4&7).IsDelta()
}

func (p *packfileReader) isIntact(id object.ID, offset int64) bool {
	var sum object.Hasher
	err := p.read(offset, func(t object.Type, size int64) io.Writer {
		sum = object.NewHasher(t, size)
		return sum
	})
	return err == nil && sum.ID() == id
}
