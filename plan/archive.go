package plan

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"runtime"
	"time"

	"github.com/klauspost/pgzip"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
)

// These constants define the format of an archive. Any change to an archive's bytes, even from a new release of the compressor, needs a new
// formatVersion. A test fails if the bytes change without one.
const (
	formatVersion = "v1"
	gzipLevel     = 2
	gzipBlock     = 512 << 10
	// modified is the time of every entry: 2000-01-01. It is not zero, because tar warns about a time of 1970-01-01.
	modified = 946684800
)

// An Archive describes the gzipped tar of a tree.
type Archive struct {
	SHA256   string     `json:"sha256"`
	Bytes    model.Size `json:"bytes"`
	Files    int        `json:"files"`
	Unpacked model.Size `json:"unpacked"`
	// TooLarge says that the archive is over the limit. Only AtLeast is then set, to the size at which the build stopped.
	TooLarge bool       `json:"too_large"`
	AtLeast  model.Size `json:"at_least,omitempty"`
	// Place is where a cluster keeps the archive, if that is known.
	Place Place `json:"-"`
}

// A digest hashes an archive. Its String is the archive's SHA256.
type digest struct{ hash.Hash }

func newDigest() digest { return digest{sha256.New()} }

func (d digest) String() string { return hex.EncodeToString(d.Sum(nil)) }

// measuredUpTo is where a build stops. It is past the limit, so that a small change to a tree that is far too large needs no build.
const measuredUpTo = model.MaxArchiveSize + model.MaxArchiveSize/8

var errTooLarge = errors.New(model.ReasonTooLarge())

// A limitWriter counts the bytes written. It passes on none past model.MaxArchiveSize, and fails past measuredUpTo.
type limitWriter struct {
	to   io.Writer
	size model.Size
}

func (m *limitWriter) overLimit() bool { return m.size > model.MaxArchiveSize }

func (m *limitWriter) Write(p []byte) (int, error) {
	switch m.size += model.Size(len(p)); {
	case m.size > measuredUpTo:
		return 0, errTooLarge
	case m.overLimit():
		return len(p), nil
	default:
		return m.to.Write(p)
	}
}

// build writes the archive of a tree. If it passes model.MaxArchiveSize, the output is cut short and TooLarge is set.
func build(ctx context.Context, w io.Writer, reader *gitstore.Reader, tree object.ID) (Archive, error) {
	sum := newDigest()
	out := &limitWriter{to: io.MultiWriter(w, sum)}
	archive, err := Write(ctx, out, reader, tree)
	if out.overLimit() {
		return Archive{TooLarge: true, AtLeast: out.size}, nil
	} else if err != nil {
		return Archive{}, err
	}
	archive.SHA256, archive.Bytes = sum.String(), out.size
	return archive, nil
}

// Write streams the archive of a tree, with no size limit. Only Files and Unpacked are set in the result. After a failure
// the output lacks the gzip trailer, so no reader takes it for complete.
func Write(ctx context.Context, w io.Writer, reader *gitstore.Reader, tree object.ID) (archive Archive, err error) {
	trap := &errorTrap{to: w}
	zipper, err := pgzip.NewWriterLevel(trap, gzipLevel)
	if err == nil {
		err = zipper.SetConcurrency(gzipBlock, 2*min(runtime.GOMAXPROCS(0), 8))
	}
	if err != nil {
		return archive, err
	}
	zipper.ModTime = time.Unix(modified, 0)
	out := tar.NewWriter(zipper)
	err = reader.Walk(tree, "", func(path model.Path, node object.Node) error {
		size, err := writeEntry(out, reader, path, node)
		if !node.IsDir() {
			archive.Files++
			archive.Unpacked += size
		}
		return errors.Join(err, ctx.Err(), trap.failure())
	})
	if err == nil {
		err = out.Close()
	}
	if err != nil {
		trap.fail(err)
	}
	// Close also ends the compressor's goroutines.
	return archive, errors.Join(zipper.Close(), trap.failure())
}

func writeEntry(out *tar.Writer, reader *gitstore.Reader, path model.Path, node object.Node) (model.Size, error) {
	header, err := headerOf(reader, path, node)
	if err != nil {
		return 0, err
	}
	if err := out.WriteHeader(header); err != nil || header.Typeflag != tar.TypeReg {
		return model.Size(len(header.Linkname)), err
	}
	return model.Size(header.Size), reader.WriteBlob(out, node.ID)
}

func headerOf(reader *gitstore.Reader, path model.Path, node object.Node) (*tar.Header, error) {
	header := &tar.Header{Name: string(path), Mode: 0o755, ModTime: time.Unix(modified, 0)}
	switch node.Mode {
	case object.ModeDir:
		header.Typeflag, header.Name = tar.TypeDir, header.Name+"/"
		return header, nil
	case object.ModeSymlink:
		target, err := reader.Blob(node.ID)
		header.Typeflag, header.Linkname = tar.TypeSymlink, string(target)
		return header, err
	case object.ModeFile:
		header.Mode = 0o644
	}
	size, err := reader.Size(node.ID)
	header.Typeflag, header.Size = tar.TypeReg, int64(size)
	return header, err
}
