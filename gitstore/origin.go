package gitstore

import (
	"context"
	"errors"
	"io"

	"mend/gitstore/object"
	"mend/internal/model"
)

// An Origin holds the repositories that several servers share. Each server's store is then only a cache: see [OpenCache].
// An outage is a model.Unavailable error.
type Origin interface {
	Applier
	// State returns a repository's present state. Its Head is zero if the repository was never made, or was deleted.
	State(ctx context.Context, id model.SourceID) (State, error)
	// Pushes returns the push records that follow the first skip of them, oldest first.
	Pushes(ctx context.Context, id model.SourceID, skip int) ([][]byte, error)
	// Lock keeps other servers' changes waiting. A server that stalls may lose it, so it only spares work: Apply decides.
	Lock(ctx context.Context, id model.SourceID) (unlock func(), err error)
	// Upload stores the bytes that p describes, for a change that follows the state from. It returns p with its Key.
	Upload(ctx context.Context, id model.SourceID, from State, p Packfile, content io.ReaderAt) (Packfile, error)
	// Download writes what Upload stored. The error is ErrPackfileMissing if that is not there.
	Download(ctx context.Context, p Packfile, to io.Writer) error
	// Sweep deletes the uploads that no state needs. It leaves recent ones, which a change or a download may be using.
	Sweep(ctx context.Context, id model.SourceID) (freed model.Size, err error)
	// Scrub deletes every upload from before the last update that dropped objects, except those of the present state.
	Scrub(ctx context.Context, id model.SourceID) error
	// SweepLate deletes the uploads, to any repository, that arrived only after it had dropped objects or been deleted.
	SweepLate(ctx context.Context) error
	// Delete removes a repository with all its uploads. It cannot be made again.
	Delete(ctx context.Context, id model.SourceID) error
	// Strays returns the repositories that have uploads but no source, and were not deleted.
	Strays(ctx context.Context) ([]model.SourceID, error)
	// Watch calls dropped for each repository that has ever dropped objects or been deleted, and then returns. Until stop is
	// called, it does the same whenever that happens again, on any server. A call that fails is repeated.
	Watch(ctx context.Context, dropped func(context.Context, model.SourceID) error) (stop func(), err error)
}

// An Applier makes updates to an origin.
type Applier interface {
	// Apply makes an update whole or not at all, and returns the new state. The error is ErrOvertaken if another came first.
	Apply(ctx context.Context, u Update) (State, error)
}

var (
	// ErrOvertaken refuses an update that does not fit the origin's present state.
	ErrOvertaken = model.Conflict.Errorf("another change to the source came first; nothing was changed").WithHint("try again")
	// ErrPackfileMissing says that the origin answered, and does not have a packfile.
	ErrPackfileMissing = errors.New("it is missing")
)

// A State is all that an origin knows of one repository. It is never changed once it is shared.
type State struct {
	// Version rises with every update.
	Version int64
	// Epoch rises when objects are dropped.
	Epoch int64
	// Generation is the origin's own mark on uploads, by which it refuses one that it may have deleted.
	Generation int64
	Head       object.ID
	Packfiles  []Packfile
	// Pushes counts the push records.
	Pushes int
	// Summary is the head's [Summary] in JSON, so that a list of sources needs no download. It may be empty.
	Summary string
}

// A Packfile is one upload: the bytes of a packfile, followed by those of its index.
type Packfile struct {
	Key string `json:"key"`
	// Name is that of its files in a repository, without the extension.
	Name      string `json:"name"`
	Size      int64  `json:"size"`
	IndexSize int64  `json:"index_size"`
	SHA256    string `json:"sha256"`
}

// An Update is one change to a repository in an origin.
type Update struct {
	Source model.SourceID
	// From is the state that it was made from, or zero for a new repository.
	From State
	// Head is the new head. It is zero in an update that only exchanges packfiles.
	Head object.ID
	// Summary goes with Head.
	Summary     string
	Add, Remove []Packfile
	Pushes      [][]byte
	// Drops is set if objects are dropped, or the head no longer leads to them.
	Drops bool
}
