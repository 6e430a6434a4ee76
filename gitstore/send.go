package gitstore

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"sort"
	"time"

	"github.com/klauspost/compress/zlib"

	"mend/gitstore/object"
	"mend/internal/model"
)

const (
	// maxHeldEntry is the longest entry that a send holds in memory.
	maxHeldEntry = 1 << 20
	// smallDifference is how much of a difference is compressed on any link, because that takes no time worth saving.
	smallDifference = 2 << 20
	// fastLink, in bytes a second, is the speed below which compressing a file takes less time than it saves.
	fastLink = 25 << 20
	// maxLag is how far a sink may fall behind fastLink before files are compressed for it.
	maxLag = 200 * time.Millisecond
)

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
// disk is an error here, and it is for the receiver to check each file against its id. A file that is stored uncompressed is
// compressed only for a slow sink, or in a small difference.
func (r *Reader) SendTree(ctx context.Context, to TreeSink, base, tree object.ID) error {
	return (&treeSender{reader: r, to: to, whole: base.IsZero()}).dir(ctx, base, tree)
}

type treeSender struct {
	reader *Reader
	to     TreeSink
	whole  bool
	buffer []byte

	// sent counts the bytes of entries, and lag is how much longer the latest took to send than they would on a fast link.
	sent int64
	lag  time.Duration
}

func (s *treeSender) worthCompressing() bool {
	return s.lag > maxLag || !s.whole && s.sent < smallDifference
}

// count records that size bytes were sent since start.
func (s *treeSender) count(start time.Time, size int) {
	s.sent += int64(size)
	s.lag = min(max(s.lag+time.Since(start)-time.Duration(size)*time.Second/fastLink, 0), 2*maxLag)
}

func (s *treeSender) sendBuffer() error {
	defer s.count(time.Now(), len(s.buffer))
	return s.to.File(s.buffer)
}

func (s *treeSender) sendLong(write func(io.Writer) error) error {
	return s.to.LongFile(func(to io.Writer) error {
		pieces := bufio.NewWriterSize(countedSink{s, to}, 128<<10)
		return cmp.Or(write(pieces), pieces.Flush())
	})
}

type countedSink struct {
	sender *treeSender
	to     io.Writer
}

func (c countedSink) Write(p []byte) (int, error) {
	defer c.sender.count(time.Now(), len(p))
	return c.to.Write(p)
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
	if stored == nil {
		return s.compress(r, id)
	}
	held := int(min(stored.Size(), maxHeldEntry))
	s.buffer = slices.Grow(s.buffer[:0], held)[:held]
	_, readErr := io.ReadFull(stored, s.buffer)
	kind, _, headerErr := object.Entry(s.buffer).Header()
	switch {
	case readErr != nil || headerErr != nil || kind != object.TypeBlob:
	case object.Entry(s.buffer).IsUncompressed() && s.worthCompressing():
	case stored.Size() <= maxHeldEntry:
		if crc32.ChecksumIEEE(s.buffer) == crc {
			return s.sendBuffer()
		}
	default:
		if sum := crc32.NewIEEE(); s.copyAll(sum, stored) == nil && sum.Sum32() == crc {
			return s.sendLong(func(w io.Writer) error { return s.copyAll(w, stored) })
		}
	}
	return s.compress(r, id)
}

func (s *treeSender) copyAll(w io.Writer, entry *io.SectionReader) error {
	for at := int64(0); at < entry.Size(); at += maxHeldEntry {
		piece := s.buffer[:min(entry.Size()-at, maxHeldEntry)]
		if _, err := entry.ReadAt(piece, at); err != nil {
			return err
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// compress sends a file in a new entry. Reading it checks its id, and reports any damage.
func (s *treeSender) compress(r *Reader, id object.ID) error {
	size, err := r.Size(id)
	if err != nil {
		return err
	}
	if size > maxHeldEntry {
		return s.sendLong(func(w io.Writer) error {
			if _, err := w.Write(object.AppendHeader(nil, object.TypeBlob, int64(size))); err != nil {
				return err
			}
			deflater, _ := zlib.NewWriterLevel(w, zlib.BestSpeed) // fails only for an unknown level
			return cmp.Or(r.WriteBlob(deflater, id), deflater.Close())
		})
	}
	content, err := r.Blob(id)
	if err != nil {
		return err
	}
	s.buffer = object.AppendEntry(s.buffer[:0], object.TypeBlob, content)
	return s.sendBuffer()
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
