package unpack

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"mend/gitstore/object"
	"mend/internal/model"
)

// A job is consecutive files of one directory, for the same reason as a batch.
type job struct {
	dir   model.Path
	tasks []task
	// data holds the zlib streams of the files that were sent, one after another.
	data []byte
}

// A task is one file, which was either sent or is in the base.
type task struct {
	member
	sent bool
	// size is that of a file that was sent, and length that of its part of the job's data.
	size   int64
	length int
	// was is the mark of a file in the base.
	was Mark
}

var spareJobs = sync.Pool{New: func() any { return new(job) }}

func (b *builder) queue(ctx context.Context, next task, data []byte) error {
	dir := next.path.Dir()
	if j := b.pending; j != nil && (j.dir != dir || len(j.data) >= batchBytes || len(j.tasks) >= batchFiles) {
		if err := b.flush(ctx); err != nil {
			return err
		}
	}
	if b.pending == nil {
		j := spareJobs.Get().(*job)
		j.dir, j.tasks, j.data, b.pending = dir, j.tasks[:0], j.data[:0], j
	}
	next.length = len(data)
	b.pending.tasks, b.pending.data = append(b.pending.tasks, next), append(b.pending.data, data...)
	return nil
}

func (b *builder) flush(ctx context.Context) error {
	if b.pending == nil {
		return nil
	}
	select {
	case b.jobs <- b.pending:
		b.pending = nil
		return context.Cause(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (b *builder) write(j *job) error {
	defer spareJobs.Put(j)
	dir, err := openDir(b.pathOf(j.dir))
	if err != nil {
		return err
	}
	defer dir.close()
	var baseDir *directory
	data := j.data
	for _, next := range j.tasks {
		if next.sent {
			in := bytes.NewReader(data[:next.length])
			data = data[next.length:]
			if err := b.create(dir, next.member, func(to io.Writer) error { return inflateChecked(to, in, next.member, next.size) }); err != nil {
				return err
			}
			continue
		}
		if baseDir == nil {
			if baseDir, err = openDir(filepath.Join(b.base.Dir, string(j.dir))); err != nil {
				return ErrAltered
			}
			defer baseDir.close()
		}
		if err := b.keep(b, baseDir, dir, next); err != nil {
			return err
		}
	}
	return nil
}

// create makes a file with the content that fill writes, and takes its mark.
func (b *builder) create(dir *directory, next member, fill func(io.Writer) error) error {
	out, err := dir.open(next.Name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, fileMode(next.Mode == object.ModeExecutable, b.ReadOnly))
	if err != nil {
		return explainClash(b.root, next.path, err)
	}
	if err = fill(out); err == nil {
		*next.mark, err = out.mark()
	}
	return errors.Join(err, out.close())
}

// A keeper brings a file of the base into the new tree.
type keeper func(b *builder, from, to *directory, next task) error

// linkFile shares a file with the base. That changes its change time, so the base's next check will read it.
func linkFile(b *builder, from, to *directory, next task) error {
	before, err := from.check(next.TreeEntry, next.was)
	if err != nil {
		return err
	}
	if to.link(from, next.Name) != nil {
		// Not every disk has hard links, and each has a limit on their number. Any other failure comes up again.
		next.was = before
		return copyFile(b, from, to, next)
	}
	if *next.mark, err = to.mark(next.Name); err == nil && !next.mark.sameButForLinks(before) {
		return ErrAltered
	}
	return err
}

func copyFile(b *builder, from, to *directory, next task) error {
	in, err := from.open(next.Name, unix.O_RDONLY, 0)
	if err != nil {
		return ErrAltered
	}
	defer in.closeRead()
	return b.create(to, next.member, func(out io.Writer) error {
		if err := in.copyTo(out, next.was.Size); err != nil {
			return err
		}
		// The check comes after the copy, so that it covers a write in between.
		if now, err := in.mark(); err != nil || now != next.was && !to.holds(next.TreeEntry, next.was.Size) {
			return ErrAltered
		}
		return nil
	})
}

// An entryReader reads one packfile entry.
type entryReader interface {
	io.Reader
	io.ByteReader
}

func readBlobHeader(next member, in io.ByteReader) (size int64, err error) {
	t, size, err := object.ReadHeader(in)
	if err != nil || t != object.TypeBlob {
		return 0, treeDamaged("%q did not come as a file", next.path)
	}
	return size, nil
}

// inflateChecked writes a file's content, and fails if that is not what its id names.
func inflateChecked(to io.Writer, in entryReader, next member, size int64) error {
	sum := object.NewHasher(object.TypeBlob, size)
	err := object.Inflate(io.MultiWriter(sum, to), in, size)
	if _, local := errors.AsType[*fs.PathError](err); local {
		return err
	} else if err != nil {
		return treeDamaged("%q, object %s: %v", next.path, next.ID, err)
	}
	if _, err := in.ReadByte(); err == nil {
		return treeDamaged("bytes follow the end of %q, object %s", next.path, next.ID)
	}
	if got := sum.ID(); got != next.ID {
		return treeDamaged("%q, object %s, hashes to %s", next.path, next.ID, got)
	}
	return nil
}
