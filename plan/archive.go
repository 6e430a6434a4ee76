package plan

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"runtime"
	"time"

	"github.com/klauspost/pgzip"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
)

// The format of an archive. Whatever changes its bytes, a new release of the compressor included, needs a
// new formatVersion; a test holds the two together.
const (
	formatVersion = "v1"
	gzipLevel     = 2
	gzipBlock     = 512 << 10
	// modified is the time of every entry: 2000-01-01. tar warns about the epoch itself.
	modified = 946684800
)

// An Archive describes the gzipped tar of a tree.
type Archive struct {
	SHA256   string     `json:"sha256"`
	Bytes    model.Size `json:"bytes"`
	Files    int        `json:"files"`
	Unpacked model.Size `json:"unpacked"`
	// TooLarge says that the build stopped at the limit. The other fields are then zero.
	TooLarge bool `json:"too_large"`
}

var errTooLarge = errors.New(model.ReasonTooLarge())

// A meter counts what passes through it, and fails once that is over the limit.
type meter struct {
	to   io.Writer
	size model.Size
}

func (m *meter) Write(p []byte) (int, error) {
	if m.size += model.Size(len(p)); m.size > model.MaxArchiveSize {
		return 0, errTooLarge
	}
	return m.to.Write(p)
}

// build writes the archive of a tree, unless it passes the limit.
func build(ctx context.Context, w io.Writer, reader *gitstore.Reader, tree object.ID) (Archive, error) {
	sum := sha256.New()
	out := &meter{to: io.MultiWriter(w, sum)}
	archive, err := Write(ctx, out, reader, tree)
	if errors.Is(err, errTooLarge) {
		return Archive{TooLarge: true}, nil
	} else if err != nil {
		return Archive{}, err
	}
	archive.SHA256, archive.Bytes = hex.EncodeToString(sum.Sum(nil)), out.size
	return archive, nil
}

// Write streams the archive of a tree, whatever its size, and returns what that expands to. After a
// failure, what it wrote does not end as an archive does.
func Write(ctx context.Context, w io.Writer, reader *gitstore.Reader, tree object.ID) (archive Archive, err error) {
	gate := &gate{to: w}
	zipper, err := pgzip.NewWriterLevel(gate, gzipLevel)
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
		return errors.Join(err, ctx.Err(), gate.failure())
	})
	if err == nil {
		err = out.Close()
	}
	if err != nil {
		gate.shut(err)
	}
	// Close also ends the compressor's goroutines.
	return archive, errors.Join(zipper.Close(), gate.failure())
}

func writeEntry(out *tar.Writer, reader *gitstore.Reader, path model.Path, node object.Node) (model.Size, error) {
	header := &tar.Header{Name: string(path), Mode: 0o755, ModTime: time.Unix(modified, 0)}
	switch node.Mode {
	case object.ModeDir:
		header.Typeflag, header.Name = tar.TypeDir, header.Name+"/"
		return 0, out.WriteHeader(header)
	case object.ModeSymlink:
		target, err := reader.Blob(node.ID)
		if err != nil {
			return 0, err
		}
		header.Typeflag, header.Linkname = tar.TypeSymlink, string(target)
		return model.Size(len(target)), out.WriteHeader(header)
	case object.ModeFile:
		header.Mode = 0o644
	}
	size, err := reader.Size(node.ID)
	if err != nil {
		return 0, err
	}
	header.Typeflag, header.Size = tar.TypeReg, int64(size)
	if err := out.WriteHeader(header); err != nil {
		return 0, err
	}
	return size, reader.WriteBlob(out, node.ID)
}
