package gitstore

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sort"

	"mend/gitstore/object"
	"mend/internal/model"
)

// maxHeldEntry is the longest entry that a send holds in memory.
const maxHeldEntry = 1 << 20

// A TreeSink takes a tree from [Reader.SendTree].
type TreeSink interface {
	// Dir takes the entries in which a directory differs from the base's, in Git's order. One with a zero id is removed.
	Dir(changes object.Tree) error
	// File takes the packfile entry of a file or a link, which is never a delta. It is good only during the call.
	File(entry object.Entry) error
	// LongFile is File for an entry that write gives in pieces.
	LongFile(write func(io.Writer) error) error
}

// SendTree gives a sink the root of a tree and all under it, in Git's order, each directory before its content. It leaves out
// each entry that base, which may be zero, has at the same path.
//
// A file's stored entry is copied without being inflated, if it matches the checksum in the packfile's index. So damage on the
// disk is an error here, and it is for the receiver to check each file against its id.
func (r *Reader) SendTree(ctx context.Context, to TreeSink, base, tree object.ID) error {
	return (&treeSender{reader: r, to: to}).dir(ctx, base, tree)
}

type treeSender struct {
	reader *Reader
	to     TreeSink
	buffer []byte
}

func (s *treeSender) dir(ctx context.Context, base, tree object.ID) error {
	before, err := s.reader.Tree(base)
	if err != nil {
		return err
	}
	after, err := s.reader.Tree(tree)
	if err != nil {
		return err
	}
	changes := changedEntries(before, after)
	if err := s.to.Dir(changes); err != nil {
		return err
	}
	for _, e := range changes {
		switch {
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case e.ID.IsZero():
		case !model.SafeName(e.Name):
			err = s.reader.damaged("tree %s holds the unsafe name %q", tree, e.Name)
		case e.IsDir():
			err = s.dir(ctx, nodeLike(before, e).ID, e.ID)
		default:
			err = s.file(e.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nodeLike returns the node that has e's name in a directory, if both or neither are directories.
func nodeLike(dir object.Tree, e object.TreeEntry) object.Node {
	if at, found := slices.BinarySearchFunc(dir, e, object.CompareEntries); found {
		return dir[at].Node
	}
	return object.Node{}
}

func changedEntries(before, after object.Tree) object.Tree {
	changes := slices.DeleteFunc(slices.Clone(after), func(e object.TreeEntry) bool { return nodeLike(before, e) == e.Node })
	for _, e := range before {
		if nodeLike(after, e).IsZero() {
			e.ID = object.ID{}
			changes = append(changes, e)
		}
	}
	slices.SortFunc(changes, object.CompareEntries)
	return changes
}

func (s *treeSender) file(id object.ID) error {
	r := s.reader.partWith(id)
	stored, crc := r.storedEntry(id)
	switch {
	case stored == nil:
	case stored.Size() <= maxHeldEntry:
		s.buffer = slices.Grow(s.buffer[:0], int(stored.Size()))[:stored.Size()]
		if _, err := io.ReadFull(stored, s.buffer); err == nil && crc32.ChecksumIEEE(s.buffer) == crc && isWholeBlob(bytes.NewReader(s.buffer)) {
			return s.to.File(s.buffer)
		}
	case isIntactBlob(stored, crc):
		return s.to.LongFile(func(w io.Writer) error {
			_, err := io.CopyN(w, stored, stored.Size())
			return err
		})
	}
	return s.compress(r, id)
}

// compress sends a file whose stored entry cannot be copied. Reading it checks its id, and reports any damage.
func (s *treeSender) compress(r *Reader, id object.ID) error {
	size, err := r.Size(id)
	if err != nil {
		return err
	}
	if size > maxHeldEntry {
		return s.to.LongFile(func(w io.Writer) error { return r.writeEntry(w, id) })
	}
	content, err := r.Blob(id)
	if err != nil {
		return err
	}
	s.buffer = object.AppendEntry(s.buffer[:0], object.TypeBlob, content)
	return s.to.File(s.buffer)
}

func isWholeBlob(entry io.ReaderAt) bool {
	var first [1]byte
	_, err := entry.ReadAt(first[:], 0)
	return err == nil && object.Type(first[0]>>4&7) == object.TypeBlob
}

func isIntactBlob(entry *io.SectionReader, crc uint32) bool {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, io.NewSectionReader(entry, 0, entry.Size()))
	return err == nil && sum.Sum32() == crc && isWholeBlob(entry)
}

// storedEntry returns an object's entry in a packfile of the repository, and the CRC-32 that the index has for it. The entry is
// nil if the object is not stored in one.
func (r *Reader) storedEntry(id object.ID) (*io.SectionReader, uint32) {
	found, offset := r.locate(id)
	for _, p := range r.packfiles {
		if p.packfileReader != found || offset < 0 {
			continue
		}
		if length := p.index.length(id, offset); length > 0 {
			return io.NewSectionReader(p.file, offset, length), p.mapped.crcOf(id)
		}
	}
	return nil, 0
}

// crcOf returns the CRC-32 of the entry of an object that the index has.
func (x *mappedIndex) crcOf(id object.ID) uint32 {
	i, _ := sort.Find(x.count, func(i int) int { return bytes.Compare(id[:], x.data[indexIDsAt+i*hashSize:][:hashSize]) })
	return binary.BigEndian.Uint32(x.data[indexIDsAt+x.count*hashSize+i*4:])
}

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
