// Package unpack verifies a source and writes its files while it downloads, either as a [Tree] or as an [Archive]. It trusts
// nothing that arrives: it writes only in directories that it has made, and the sizes that the server declared limit what it writes.
package unpack

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"mend/internal/content/disk"
	"mend/internal/model"
)

// An Archive is a gzipped tar with a tree at its root, and the hash and sizes that the server declared for it.
type Archive struct {
	// Fetch writes the compressed bytes to w.
	Fetch func(ctx context.Context, w io.Writer) error
	// SHA256, in hexadecimal, and Bytes must match the compressed file.
	SHA256 string
	Bytes  model.Size
	// Streamed is set if the archive is sent while it is built, so SHA256 and Bytes are unknown. Only gzip's checksum is checked.
	Streamed bool
	// Files, which counts links, and UnpackedBytes bound what it expands to.
	Files         int
	UnpackedBytes model.Size
	Symlinks      model.SymlinkRule
	// ReadOnly clears the write bits of files and directories.
	ReadOnly bool
}

// Into expands the archive as the new directory dest, whose parent exists. It appears whole and verified,
// or not at all.
func (a Archive) Into(ctx context.Context, dest string) error {
	if err := makeWhole(dest, func(stage string) error { return a.fill(ctx, stage) }); err != nil || !a.ReadOnly {
		return err
	}
	// Last, because macOS does not rename a read-only directory.
	return os.Chmod(dest, readOnlyDir)
}

// makeWhole has fill write a directory beside dest, and renames that to dest unless fill fails.
func makeWhole(dest string, fill func(stage string) error) error {
	if _, err := os.Lstat(dest); err == nil {
		return model.Conflict.Errorf("%s already exists", dest)
	}
	stage := filepath.Join(filepath.Dir(dest), ".unpacking-"+model.NewID[string]())
	if err := os.Mkdir(stage, 0o777); err != nil {
		return err
	}
	err := fill(stage)
	if err == nil {
		err = os.Rename(stage, dest)
	}
	if err != nil {
		return errors.Join(err, disk.Remove(stage))
	}
	return nil
}

// fileMode returns the permissions that a new file asks for.
func fileMode(executable, readOnly bool) fs.FileMode {
	mode := fs.FileMode(0o666)
	if executable {
		mode |= 0o111
	}
	if readOnly {
		mode &^= 0o222
	}
	return mode
}

const readOnlyDir fs.FileMode = 0o555

func (a Archive) fill(ctx context.Context, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	// Close the pipe only when the group is cancelled. The group has recorded the real error by then, so the other goroutine's
	// "closed pipe" cannot hide it.
	group, ctx := errgroup.WithContext(ctx)
	in, out := io.Pipe()
	context.AfterFunc(ctx, func() { in.CloseWithError(context.Cause(ctx)) })
	group.Go(func() error {
		if err := a.download(ctx, out); err != nil {
			return err
		}
		return out.Close()
	})
	group.Go(func() error { return a.expand(ctx, root, bufio.NewReaderSize(in, 1<<20)) })
	return group.Wait()
}

func (a Archive) download(ctx context.Context, w io.Writer) error {
	if a.Streamed {
		return a.Fetch(ctx, w)
	}
	sum := sha256.New()
	counted := &boundedWriter{w: io.MultiWriter(sum, w), limit: a.Bytes}
	if err := a.Fetch(ctx, counted); err != nil {
		return err
	}
	if counted.written != a.Bytes {
		return damaged("it ends after %d of %d bytes", counted.written, a.Bytes)
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != a.SHA256 {
		return damaged("its SHA-256 is %s, which is not the one promised", got)
	}
	return nil
}

type boundedWriter struct {
	w              io.Writer
	written, limit model.Size
}

func (b *boundedWriter) Write(p []byte) (int, error) {
	if b.written += model.Size(len(p)); b.written > b.limit {
		return 0, damaged("it is longer than the %d bytes promised", b.limit)
	}
	return b.w.Write(p)
}

func damaged(format string, args ...any) error {
	return model.Damaged.Errorf("the archive is damaged: "+format, args...)
}
