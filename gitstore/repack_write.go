package gitstore

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"

	"mend/gitstore/object"
)

// maxDeltaSize is the largest object that Mend stores as a delta, or as the base of one. Both are held in memory, with an index.
const maxDeltaSize = 8 << 20

// errDropped ends a repack whose packfile would bring back objects that were dropped since it began.
var errDropped = errors.New("objects were dropped during a repack")

// A repacker writes objects of a repository into a new packfile, each verified and in its smallest form.
type repacker struct {
	from *Reader
	to   *packfileWriter
	// written reads the new packfile back, so that a delta is made for the very base that a reader will find.
	written *packfileReader
}

// repack writes ids to writer. If one of them cannot be written, it is returned with the error.
func (r *Reader) repack(ctx context.Context, writer *packfileWriter, ids []object.ID) (failed object.ID, _ error) {
	order, err := r.layOut(ctx, ids)
	if err != nil {
		return failed, err
	}
	k := repacker{from: r, to: writer, written: newPackfileReader(writer, writer)}
	for _, p := range order {
		if r.Stale() {
			return failed, errDropped
		}
		if err := errors.Join(ctx.Err(), k.add(p)); err != nil {
			return p.id, err
		}
	}
	return failed, nil
}

func (k repacker) add(p *placement) error {
	if p.base != nil {
		if added, err := k.addDelta(p.id, p.base.id); added || err != nil {
			return err
		}
	}
	return k.to.add(p.id, func(w io.Writer) error {
		if stored, offset := k.from.locate(p.id); stored != nil && stored.isUncompressed(offset) {
			return k.from.compressEntry(w, p.id)
		}
		return k.from.writeEntry(w, p.id)
	})
}

// addDelta writes an object as a delta against one that is already written, if that is worth while.
func (k repacker) addDelta(id, baseID object.ID) (added bool, _ error) {
	kind, size, err := k.from.stat(id)
	if err != nil || size > maxDeltaSize {
		return false, err
	}
	if baseKind, baseSize, err := k.from.stat(baseID); err != nil || baseKind != kind || baseSize > maxDeltaSize {
		return false, err
	}
	baseOffset, _ := k.to.find(baseID)
	base, err := k.written.load(baseOffset, 0)
	if err != nil {
		return false, k.from.unreadable(baseID, err)
	}
	delta := k.storedDelta(id, baseID)
	content, ok := patchTo(id, base, delta)
	if !ok {
		old := bytes.NewBuffer(make([]byte, 0, size))
		if err := k.from.write(old, id, kind); err != nil || !mayShare(base.content, old.Bytes()) {
			return false, err
		}
		if delta = packfile.DiffDelta(base.content, old.Bytes()); len(delta) > old.Len()/2 {
			return false, nil
		}
		if content, ok = patchTo(id, base, delta); !ok {
			return false, nil
		}
	}
	offset := k.to.size // no other goroutine adds to this packfile
	k.written.bases.add(offset, loadedObject{kind, content})
	return true, k.to.add(id, func(w io.Writer) error { return writeDelta(w, offset-baseOffset, delta) })
}

// writeDelta writes the entry of a delta whose base starts distance bytes before it.
func writeDelta(w io.Writer, distance int64, delta []byte) error {
	header := object.AppendHeader(nil, object.TypeOffsetDelta, int64(len(delta)))
	if _, err := w.Write(header); err != nil {
		return err
	}
	if err := gitbinary.WriteVariableWidthInt(w, distance); err != nil {
		return err
	}
	_, err := w.Write(object.Small.AppendEntry(nil, object.TypeOffsetDelta, delta)[len(header):])
	return err
}

// storedDelta returns the delta that the repository holds for an object, unverified, or nil if it holds none against that base.
func (k repacker) storedDelta(id, baseID object.ID) []byte {
	p, offset := k.from.locate(id)
	if p == nil {
		return nil
	}
	e, err := p.open(offset)
	defer e.close()
	if baseOffset, ok := p.index.find(baseID); err != nil || !e.kind.IsDelta() || !ok || e.base != baseOffset || e.size > maxDeltaSize {
		return nil
	}
	var delta bytes.Buffer
	if object.Inflate(&delta, e.stream, e.size) != nil {
		return nil
	}
	return delta.Bytes()
}

// patchTo applies a delta, and reports whether the result is the object id.
func patchTo(id object.ID, base loadedObject, delta []byte) (content []byte, ok bool) {
	content, err := packfile.PatchDelta(base.content, delta)
	return content, err == nil && object.Hash(base.kind, content) == id
}

// mayShare reports whether base has any of a few pieces of content. It spares the search for a delta between large files with
// nothing in common, such as two versions of an image, where that search is slowest.
func mayShare(base, content []byte) bool {
	const alwaysTry, pieces, pieceSize = 16 << 10, 16, 16
	if len(content) < alwaysTry {
		return true
	}
	for i := range pieces {
		if at := len(content) / pieces * i; bytes.Contains(base, content[at+pieceSize:][:pieceSize]) {
			return true
		}
	}
	return false
}
