package unpack

import (
	"context"
	"errors"

	"mend/gitstore/object"
	"mend/internal/content/disk"
	"mend/internal/model"
	"mend/internal/wire"
)

// A Tree is a source that arrives as Git objects, each of which is checked against the id that its parent gives it.
type Tree struct {
	ID object.ID
	// Key names the source in its launch.
	Key model.ArchiveKey
	// Fetch asks for the tree's stream, and has read take all of it.
	Fetch func(ctx context.Context, wanted wire.TreeWanted, read func(wire.TreeReader) error) error
	// Files, which counts links, and UnpackedBytes bound what is written.
	Files         int
	UnpackedBytes model.Size
	Symlinks      model.SymlinkRule
	// ReadOnly clears the write bits of files and directories.
	ReadOnly bool
	// OnProgress, if set, is called whenever the work advances, with the size of the files so far.
	OnProgress func(done model.Size)
}

// A Local is a tree that was written to this machine's disk.
type Local struct {
	Dir     string
	Listing *Listing
}

// A Base is an earlier, read-only tree of the same source. Key is that of a launch which had it.
type Base struct {
	Local
	Key model.ArchiveKey
}

// Into downloads the whole tree as the new directory dest, whose parent exists. It appears whole and verified, or not at all.
func (t Tree) Into(ctx context.Context, dest string) error {
	_, err := t.Beside(ctx, Base{}, dest)
	return err
}

// Beside is Into for a client that may hold a base. It downloads only the files that differ, and makes the others hard links to
// the base's, so t must then be ReadOnly. It fails with ErrAltered if one of those is not as it was written.
func (t Tree) Beside(ctx context.Context, base Base, dest string) (*Listing, error) {
	wanted := wire.TreeWanted{Key: t.Key}
	if base.Listing != nil {
		wanted.Base, wanted.BaseKey = base.Listing.Tree, base.Key
	}
	return t.build(ctx, dest, func(ctx context.Context, b *builder) error {
		return t.Fetch(ctx, wanted, func(stream wire.TreeReader) error {
			switch {
			case stream.Tree != t.ID:
				return treeDamaged("tree %s came in place of %s", stream.Tree, t.ID)
			case stream.Base.IsZero():
			case stream.Base == wanted.Base:
				b.takeFrom(base.Local, linkFile)
			default:
				return treeDamaged("it is the difference from tree %s, which was not offered", stream.Base)
			}
			b.stream = stream
			if err := b.receiveDir(ctx, "", t.ID, b.baseDirs[""]); err != nil {
				return err
			}
			return stream.End()
		})
	})
}

// CopyFrom is Into for a tree that is on this machine already. The two then share nothing. It fails with ErrAltered if a
// file of the original is not as it was written.
func (t Tree) CopyFrom(ctx context.Context, original Local, dest string) error {
	_, err := t.build(ctx, dest, func(ctx context.Context, b *builder) error {
		b.takeFrom(original, copyFile)
		return b.keepDir(ctx, "", t.ID)
	})
	return err
}

func (t Tree) build(ctx context.Context, dest string, walk func(context.Context, *builder) error) (*Listing, error) {
	b := &builder{Tree: t, listing: &Listing{Tree: t.ID}}
	if err := makeWhole(dest, func(stage string) error { return b.fill(ctx, stage, walk) }); err != nil {
		return nil, err
	}
	// After the rename, which changes the directory's mark, and which macOS refuses for a read-only one.
	if err := b.finishDir(dest, b.listing.Dirs[0]); err != nil {
		return nil, errors.Join(err, disk.Remove(dest))
	}
	return b.listing, nil
}

func treeDamaged(format string, args ...any) error {
	return model.Damaged.Errorf("the download is damaged: "+format, args...)
}
