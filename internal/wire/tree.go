package wire

import (
	"io"
	"slices"

	"mend/gitstore/object"
	"mend/internal/model"
)

// FetchTree sends one source of a launch as the difference from a tree that the client holds. After a TreeStart come the
// root and all under it, in Git's order, each directory before its content. An entry is left out, with all under it, if the
// base has the same node at the same path. The root is always sent.
var FetchTree = downloads[TreeWanted, None]("launch.tree", Members, "download a launch's files")

// TreeWanted picks one source of one launch, and may offer a base.
type TreeWanted struct {
	Key model.ArchiveKey `json:"key"`
	// Base is a tree that the client holds, and BaseKey the key of any launch's source that had that tree. The server takes
	// the base only if it is of the same source, the caller may still download it, and none of it was purged.
	Base    object.ID        `json:"base,omitzero"`
	BaseKey model.ArchiveKey `json:"base_key,omitempty"`
}

// A TreeStart opens the stream of a tree.
type TreeStart struct {
	Tree object.ID `json:"tree"`
	// Base is zero if the whole tree follows.
	Base object.ID `json:"base,omitzero"`
}

// The marks of the change frames of a tree's stream.
const (
	markDir      = 'd'
	markFile     = 'f'
	markLongFile = 'l'
)

// longEntry is the length past which a file's entry is sent in pieces.
const longEntry = 2 << 20

// A TreeWriter is the server's end of a tree's stream.
type TreeWriter struct{ Conn *Conn }

// Start sends the stream's first frame.
func (w TreeWriter) Start(start TreeStart) error { return Send(w.Conn, FrameEnd, start) }

// Dir buffers a directory, as the entries in which it differs from the base's. One with a zero id is removed.
func (w TreeWriter) Dir(changes object.Tree) error {
	return w.Conn.Write(FrameChange, []byte{markDir}, changes.Encode())
}

// File buffers the packfile entry of a file or a link.
func (w TreeWriter) File(entry object.Entry) error {
	if len(entry) > longEntry {
		return w.LongFile(func(to io.Writer) error {
			_, err := to.Write(entry)
			return err
		})
	}
	return w.Conn.Write(FrameChange, []byte{markFile}, entry)
}

// LongFile is File for an entry that write gives in pieces.
func (w TreeWriter) LongFile(write func(io.Writer) error) error {
	if err := w.Conn.Write(FrameChange, []byte{markLongFile}); err != nil {
		return err
	}
	if err := write(w.Conn.Data()); err != nil {
		return err
	}
	return w.Conn.Write(FrameData)
}

// A TreeReader is the client's end of a tree's stream. The caller walks the tree, and calls Dir or File for each node that is sent.
type TreeReader struct {
	TreeStart
	conn *Conn
}

// ReceiveTree reads the first frame of a tree's stream.
func ReceiveTree(c *Conn) (TreeReader, error) {
	start, err := Receive[TreeStart](c, FrameEnd)
	return TreeReader{start, c}, err
}

var errTreeFrame = model.Invalid.Errorf("protocol error: a tree's frames are malformed or out of order")

func (r TreeReader) next() (mark byte, payload []byte, err error) {
	t, payload, err := r.conn.Read()
	if err != nil {
		return 0, nil, err
	}
	if t != FrameChange || len(payload) == 0 {
		return 0, nil, errTreeFrame
	}
	return payload[0], payload[1:], nil
}

// Dir reads a directory and checks it against id. before is the base's directory at the same path, or nil if it has none.
// Whether the names are safe and distinct is for the caller to judge.
func (r TreeReader) Dir(id object.ID, before object.Tree) (object.Tree, error) {
	mark, payload, err := r.next()
	if err != nil {
		return nil, err
	}
	changes, err := object.ParseTree(payload)
	if mark != markDir || err != nil {
		return nil, errTreeFrame
	}
	dir := make(object.Tree, 0, len(before)+len(changes))
	for _, change := range changes {
		at, found := slices.BinarySearchFunc(before, change, object.CompareEntries)
		if dir, before = append(dir, before[:at]...), before[at:]; found {
			before = before[1:]
		}
		if !change.ID.IsZero() {
			dir = append(dir, change)
		}
	}
	dir = append(dir, before...)
	if got := object.Hash(object.TypeTree, dir.Encode()); got != id {
		return nil, model.Damaged.Errorf("directory %s arrived damaged: it hashes to %s", id, got)
	}
	return dir, nil
}

// File reads the packfile entry of a file or a link, which the caller must check against its id. It returns either the whole
// entry, which is good until the next read, or a reader of a long one, which must be read to its end.
func (r TreeReader) File() (whole object.Entry, long io.Reader, err error) {
	switch mark, payload, err := r.next(); {
	case err != nil:
		return nil, nil, err
	case mark == markFile:
		return payload, nil, nil
	case mark == markLongFile:
		return nil, &dataReader{conn: r.conn}, nil
	default:
		return nil, nil, errTreeFrame
	}
}

// End reads the reply that follows the last node.
func (r TreeReader) End() error {
	_, err := Receive[None](r.conn, FrameReply)
	return err
}
