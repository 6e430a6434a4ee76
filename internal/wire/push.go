package wire

import (
	"encoding/binary"
	"io"

	"mend/gitstore/object"
	"mend/internal/model"
)

// Push commits a directory to a source. After the request:
//
//	server: change frames that turn the listing of Since, or an empty one, into that of the head; PushBase
//	client: edit frames that turn that listing, or an empty one, into the directory; PushEnd
//	server: change frames for what the push did to the head that it met under the lock; the reply
var Push = writes[PushRequest, model.Outcome]("source.push", Pushers, "push a directory")

// A PushRequest opens a push.
type PushRequest struct {
	model.SourceRef
	// Since is the head whose listing the client holds, if any.
	Since object.ID `json:"since,omitzero"`
	// Synced is the commit that the directory last pushed or pulled, if any.
	Synced object.ID `json:"synced,omitzero"`
	// Replace puts the directory in the place of the head's tree, rather than over it.
	Replace bool `json:"replace,omitempty"`
	// Create makes the source if there is none, but only if the push succeeds.
	Create bool `json:"create,omitempty"`
	// MaxFile, with Create, is the new folder's limit on the size of a file.
	MaxFile model.Size `json:"max_file,omitempty"`
	// LargeFiles says that the client follows the folder's own limit. Without it, Replace removes no file over 1 MiB.
	LargeFiles bool `json:"large_files,omitempty"`
	// Strict refuses a result that is too large to deliver.
	Strict bool `json:"strict,omitempty"`
	// DryRun does everything but keep the result.
	DryRun  bool          `json:"dry_run,omitempty"`
	Message model.Message `json:"message,omitempty"`
}

// A PushBase is the end frame of the server's listing.
type PushBase struct {
	Head object.ID `json:"head"`
	// Full says that the changes were to an empty listing, because the server does not know Since.
	Full bool `json:"full"`
	// Guards says that the server obeys a PushGuard.
	Guards bool `json:"guards,omitempty"`
	// Chunks says that the server takes edits from [Conn.Chunked], and later compresses the entries that come uncompressed.
	Chunks bool `json:"chunks,omitempty"`
	// Unrelated says that Synced was never in this source, as when a folder was removed and made again.
	Unrelated bool `json:"unrelated,omitempty"`
	// MaxFile is the source's own limit on the size of a file, if it has one. Large are its files over the limit of its kind.
	MaxFile model.Size   `json:"max_file,omitempty"`
	Large   []model.Path `json:"large,omitempty"`
}

// A PushEnd is the end frame of the client's edits. Without it, nothing is committed.
type PushEnd struct {
	// Edits counts the edit frames, and Bytes sums the lengths of their entries.
	Edits int   `json:"edits"`
	Bytes int64 `json:"bytes"`
	// FromEmpty says that the edits were to an empty listing, which is shorter for a small directory.
	FromEmpty bool `json:"from_empty,omitempty"`
	// Unstored are up to model.MaxUnstored of the skipped files. The server works out their Older itself.
	Unstored []model.UnstoredFile `json:"unstored,omitempty"`
	Guard    *PushGuard           `json:"guard,omitempty"`
}

// A PushGuard asks for the changes that the push undoes, in the reply's Conflicts. Those include any that were committed after
// the server sent its listing.
type PushGuard struct {
	// Hold commits nothing if there are any.
	Hold bool `json:"hold,omitempty"`
	// Known are those that the client found. The server adds their authors.
	Known []model.PushConflict `json:"known,omitempty"`
	// Infer has the server look for more in the history, for a directory that does not know what it last saw.
	Infer bool `json:"infer,omitempty"`
}

// An Edit is a change frame from a client. It puts a file at Path or, if Node is zero, drops the file or
// the whole directory there. Edits come in any order, and none may be at or under the path of another,
// except that a drop may stand where a file or a directory is put.
type Edit struct {
	Path model.Path
	object.Node
	// Entry is the file's content. It is left out when the server has it, or another edit carries it.
	Entry object.Entry
	// Rest, if set, is the rest of an entry that comes in pieces. It must be read to its end before the next edit.
	Rest io.Reader
}

// A change frame is a mark, a mode of four bytes, an id, a path length of two bytes, the path, and any entry.
const changeHeader = 1 + 4 + len(object.ID{}) + 2

// The marks of change frames.
const (
	markEdit    = 'e'
	markAdded   = 'a'
	markChanged = 'c'
	markRemoved = 'r'
)

func (c *Conn) writeChange(mark byte, e Edit) error {
	header := binary.BigEndian.AppendUint32(append(make([]byte, 0, changeHeader+len(e.Path)), mark), uint32(e.Mode))
	header = binary.BigEndian.AppendUint16(append(header, e.ID[:]...), uint16(len(e.Path)))
	return c.Write(FrameChange, append(header, e.Path...), e.Entry)
}

func parseChange(payload []byte) (mark byte, e Edit, err error) {
	if len(payload) < changeHeader {
		return 0, e, errChangeFrame
	}
	end := changeHeader + int(binary.BigEndian.Uint16(payload[changeHeader-2:]))
	if end > len(payload) {
		return 0, e, errChangeFrame
	}
	e.Mode, e.ID = object.Mode(binary.BigEndian.Uint32(payload[1:])), object.ID(payload[5:])
	e.Path, e.Entry = model.Path(payload[changeHeader:end]), payload[end:]
	return payload[0], e, e.Path.Check()
}

var errChangeFrame = model.Invalid.Errorf("protocol error: malformed change frame")

// WriteEdit buffers a client's edit.
func (c *Conn) WriteEdit(e Edit) error { return c.writeChange(markEdit, e) }

// ParseEdit reads a client's change frame. The entry shares the payload's memory.
func ParseEdit(payload []byte) (Edit, error) {
	mark, e, err := parseChange(payload)
	if err == nil && mark != markEdit {
		err = errChangeFrame
	}
	return e, err
}

// ReceiveEdits hands each of a client's edits to each, up to their end. Meanwhile a frame has room for the
// largest file of the kind, even one that does not compress.
func (c *Conn) ReceiveEdits(policy model.Policy, each func(Edit) error) (PushEnd, error) {
	c = c.unchunked()
	usual := c.maxFrame
	defer func() { c.maxFrame, c.payload = usual, nil }()
	// The extra eighth is for the header, the path and what deflate adds.
	c.maxFrame = max(usual, int(policy.MaxFileSize+policy.MaxFileSize/8))
	return ReceiveAfter[PushEnd](c, FrameChange, FrameEnd, func(payload []byte) error {
		edit, err := c.receiveEdit(payload)
		if err != nil {
			return err
		}
		return each(edit)
	})
}

// WriteChange buffers a server's change.
func (c *Conn) WriteChange(change model.Change) error {
	mark := byte(markChanged)
	switch change.Status {
	case model.Added:
		mark = markAdded
	case model.Removed:
		mark = markRemoved
	}
	return c.writeChange(mark, Edit{Path: change.Path, Node: change.Node})
}

// ParseChange reads a server's change frame.
func ParseChange(payload []byte) (model.Change, error) {
	mark, e, err := parseChange(payload)
	change := model.Change{Path: e.Path, Node: e.Node}
	switch {
	case err != nil:
	case mark == markAdded:
		change.Status = model.Added
	case mark == markChanged:
		change.Status = model.Changed
	case mark == markRemoved:
		change.Status = model.Removed
	default:
		err = errChangeFrame
	}
	return change, err
}
