package unpack

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"mend/gitstore/object"
	"mend/internal/content/disk"
	"mend/internal/model"
	"mend/internal/wire"
)

// A builder walks a tree in the order of its stream. It makes the directories, and hands the files to writers. Symbolic links
// come last, so nothing is ever written through one.
type builder struct {
	Tree
	stream wire.TreeReader
	root   *os.Root
	// base has the files that are not sent, and keep brings one of them over.
	base     Local
	baseDirs map[model.Path]*ListedDir
	keep     keeper

	// The writers use only the fields above, and the marks of the files that they are given.
	jobs    chan *job
	pending *job
	listing *Listing
	links   []link
	// linkMarks are where the marks of the links go.
	linkMarks []*Mark
	files     int
	bytes     model.Size
}

func (b *builder) takeFrom(base Local, keep keeper) {
	b.base, b.keep, b.baseDirs = base, keep, map[model.Path]*ListedDir{}
	for _, dir := range base.Listing.Dirs {
		b.baseDirs[dir.Path] = dir
	}
}

func (b *builder) fill(ctx context.Context, stage string, walk func(context.Context, *builder) error) (err error) {
	if b.root, err = os.OpenRoot(stage); err != nil {
		return err
	}
	defer b.root.Close()
	b.jobs = make(chan *job, aheadBatches)
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), maxWriters) {
		group.Go(func() error {
			for next := range b.jobs {
				if err := b.write(next); err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		defer close(b.jobs)
		if err := walk(ctx, b); err != nil {
			return err
		}
		return b.flush(ctx)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := makeLinks(b.root, b.links); err != nil {
		return err
	}
	for i, l := range b.links {
		if *b.linkMarks[i], err = markOf(b.pathOf(l.path)); err != nil {
			return err
		}
	}
	for _, dir := range b.listing.Dirs[1:] {
		if err := b.finishDir(b.pathOf(dir.Path), dir); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) pathOf(path model.Path) string { return filepath.Join(b.root.Name(), string(path)) }

func (b *builder) finishDir(path string, dir *ListedDir) (err error) {
	if b.ReadOnly {
		if err := disk.At(path, func(parent int, rest string) error { return unix.Fchmodat(parent, rest, uint32(readOnlyDir), 0) }); err != nil {
			return &fs.PathError{Op: "chmod", Path: path, Err: err}
		}
	}
	dir.Mark, err = markOf(path)
	return err
}

// receiveDir makes a directory that is in the stream. was is the base's at that path, or nil.
func (b *builder) receiveDir(ctx context.Context, path model.Path, id object.ID, was *ListedDir) error {
	var before object.Tree
	if was != nil {
		var err error
		if before, err = was.entries(); err != nil {
			return err
		}
	}
	entries, err := b.stream.Dir(id, before)
	if err != nil {
		return err
	}
	return b.addDir(&ListedDir{Path: path, Content: entries.Encode()}, entries, func(_ int, next member) error {
		at, found := slices.BinarySearchFunc(before, next.TreeEntry, object.CompareEntries)
		switch {
		case found && before[at].Node == next.Node:
			return b.keepMember(ctx, next, was.Marks[at])
		case next.IsDir():
			return b.receiveDir(ctx, next.path, next.ID, b.baseDirs[next.path])
		default:
			return b.receiveFile(ctx, next)
		}
	})
}

// keepDir makes a directory that is the same in the base.
func (b *builder) keepDir(ctx context.Context, path model.Path, id object.ID) error {
	was := b.baseDirs[path]
	if was == nil || object.Hash(object.TypeTree, was.Content) != id {
		return ErrAltered
	}
	entries, err := was.entries()
	if err != nil {
		return err
	}
	return b.addDir(&ListedDir{Path: path, Content: was.Content}, entries, func(i int, next member) error { return b.keepMember(ctx, next, was.Marks[i]) })
}

// A member is one entry of the new tree, and the place for its mark.
type member struct {
	object.TreeEntry
	path model.Path
	mark *Mark
}

// addDir makes a directory, and calls add for each entry that it may hold.
func (b *builder) addDir(dir *ListedDir, entries object.Tree, add func(int, member) error) error {
	if len(b.listing.Dirs) > (b.Files+1)*model.MaxPathDepth {
		return treeDamaged("it holds more directories than %s can need", model.Count(b.Files, "file"))
	}
	dir.Marks, b.listing.Dirs = make([]Mark, len(entries)), append(b.listing.Dirs, dir)
	if path := b.pathOf(dir.Path); dir.Path != "" {
		if err := disk.At(path, func(parent int, rest string) error { return unix.Mkdirat(parent, rest, 0o777) }); err != nil {
			return explainClash(b.root, dir.Path, &fs.PathError{Op: "mkdir", Path: path, Err: err})
		}
	}
	for i, entry := range entries {
		next := member{entry, dir.Path.Join(entry.Name), &dir.Marks[i]}
		if err := b.admit(next); err != nil {
			return err
		}
		if err := add(i, next); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) admit(next member) error {
	if !model.SafeName(next.Name) {
		return treeDamaged("it holds the name %q, which Git or a terminal cannot hold safely", model.Shorten(next.Name, 80))
	}
	if err := next.path.CheckLimits(); err != nil {
		return treeDamaged("%v", err)
	}
	switch {
	case next.IsDir():
		return nil
	case !next.Mode.IsFile() && (next.Mode != object.ModeSymlink || b.Symlinks != model.KeepInnerSymlinks):
		return treeDamaged("%q is neither a file nor a directory", next.path)
	case b.files >= b.Files:
		return treeDamaged("it holds more than the %s promised", model.Count(b.Files, "file"))
	}
	b.files++
	return nil
}

// count adds a file's size to the total, before any of it is written.
func (b *builder) count(size int64) error {
	if model.Size(size) > b.UnpackedBytes-b.bytes {
		return treeDamaged("it expands to more than the %d bytes promised", b.UnpackedBytes)
	}
	b.bytes += model.Size(size)
	b.showProgress()
	return nil
}

func (b *builder) showProgress() {
	if b.OnProgress != nil {
		b.OnProgress(b.bytes)
	}
}

func (b *builder) keepMember(ctx context.Context, next member, was Mark) error {
	switch next.Mode {
	case object.ModeDir:
		return b.keepDir(ctx, next.path, next.ID)
	case object.ModeSymlink:
		target, err := disk.Readlink(filepath.Join(b.base.Dir, string(next.path)))
		if err != nil || object.Hash(object.TypeBlob, []byte(target)) != next.ID {
			return ErrAltered
		}
		b.addLink(next, target)
		return nil
	}
	if err := b.count(was.Size); err != nil {
		return err
	}
	return b.queue(ctx, task{member: next, was: was}, nil)
}

func (b *builder) addLink(next member, target string) {
	b.links, b.linkMarks = append(b.links, link{next.path, target}), append(b.linkMarks, next.mark)
}

func (b *builder) receiveFile(ctx context.Context, next member) error {
	whole, long, err := b.stream.File()
	if err != nil {
		return err
	}
	if long != nil {
		return b.receiveLongFile(next, long)
	}
	in := bytes.NewReader(whole)
	size, err := readBlobHeader(next, in)
	if err != nil {
		return err
	}
	if next.Mode == object.ModeSymlink {
		return b.receiveLink(next, in, size)
	}
	if err := b.count(size); err != nil {
		return err
	}
	b.listing.Downloaded += model.Size(size)
	return b.queue(ctx, task{member: next, sent: true, size: size}, whole[len(whole)-in.Len():])
}

func (b *builder) receiveLink(next member, in entryReader, size int64) error {
	if size > model.MaxPathBytes {
		return treeDamaged("the link %q is too long", next.path)
	}
	var target bytes.Buffer
	if err := inflateChecked(&target, in, next, size); err != nil {
		return err
	}
	b.addLink(next, target.String())
	return nil
}

// receiveLongFile writes a file as it arrives, so that it is never in memory.
func (b *builder) receiveLongFile(next member, entry io.Reader) error {
	watched := &watchedReader{from: entry, onRead: b.showProgress}
	in := bufio.NewReaderSize(watched, 64<<10)
	size, err := readBlobHeader(next, in)
	if err == nil && next.Mode == object.ModeSymlink {
		err = b.receiveLink(next, in, size)
	} else if err == nil {
		err = b.writeLongFile(next, in, size)
	}
	// A connection that is cut in the middle of a file is not damage.
	if watched.failure != nil {
		return watched.failure
	}
	return err
}

func (b *builder) writeLongFile(next member, in entryReader, size int64) error {
	if err := b.count(size); err != nil {
		return err
	}
	b.listing.Downloaded += model.Size(size)
	dir, err := openDir(b.pathOf(next.path.Dir()))
	if err != nil {
		return err
	}
	defer dir.close()
	return b.create(dir, next, func(to io.Writer) error { return inflateChecked(to, in, next, size) })
}

// A watchedReader reports each read, and remembers a failure.
type watchedReader struct {
	from    io.Reader
	onRead  func()
	failure error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	r.onRead()
	n, err := r.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.failure = err
	}
	return n, err
}
