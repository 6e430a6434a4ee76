package gitstore

import (
	"cmp"
	"io"
	"slices"

	"mend/gitstore/object"
)

// A storedAt is where an entry is. Its packfile is nil for a loose object.
type storedAt struct {
	packfile *packfileReader
	offset   int64
}

type outgoingEntry struct {
	id object.ID
	storedAt
}

// outgoingEntries are the objects of one fetch.
type outgoingEntries struct {
	reader *Reader
	// order follows each packfile's own, in which verifying a chain of deltas applies each once.
	order []outgoingEntry
	ids   map[storedAt]object.ID
}

func (r *Reader) outgoing(ids []object.ID) outgoingEntries {
	out := outgoingEntries{reader: r, ids: make(map[storedAt]object.ID, len(ids))}
	for _, id := range ids {
		p, offset := r.locate(id)
		at := storedAt{p, offset}
		out.order, out.ids[at] = append(out.order, outgoingEntry{id, at}), id
	}
	slices.SortStableFunc(out.order, func(a, b outgoingEntry) int { return cmp.Compare(a.offset, b.offset) })
	return out
}

// write verifies an object and writes its entry. A stored delta stays one if its base is sent too.
func (o outgoingEntries) write(w io.Writer, e outgoingEntry) error {
	if e.packfile == nil || !e.packfile.isDelta(e.offset) {
		return o.reader.writeEntry(w, e.id)
	}
	delta, err := e.packfile.open(e.offset)
	defer delta.close()
	base, sent := o.ids[storedAt{e.packfile, delta.base}]
	if err != nil || !sent {
		return o.reader.writeEntry(w, e.id)
	}
	if err := o.reader.verify(e.id); err != nil {
		return err
	}
	// Name the base by its id, which every client understands, wherever the base comes in the packfile.
	if _, err := w.Write(append(object.AppendHeader(nil, object.TypeRefDelta, delta.size), base[:]...)); err != nil {
		return err
	}
	_, err = io.CopyN(w, delta.stream, e.offset+e.packfile.index.length(e.id, e.offset)-delta.streamOffset())
	return err
}
