package unpack

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"syscall"

	"github.com/klauspost/pgzip"
	"golang.org/x/sync/errgroup"

	"mend/internal/model"
)

const (
	// maxHeaderBytes bounds the tar's own records before each entry and after the last, which would
	// otherwise be a way to make the decompressor run without end.
	maxHeaderBytes = 32 << 10
	// A batch is handed to a writer once it holds this much. A larger file is streamed.
	batchBytes = 1 << 20
	batchFiles = 256
	maxWriters = 8
	// aheadBatches is how far the decompressor may run ahead of the writers.
	aheadBatches = 8
)

// A batch is consecutive files of one directory. Creating files costs more than decompressing them, and the kernel locks the
// directory for each new file, so each writer is given files of a single directory.
type batch struct {
	dir   model.Path
	files []file
	bytes int64
}

type file struct {
	path    model.Path
	mode    fs.FileMode
	content io.Reader
}

// An expansion is the state of the goroutine that reads an archive. The goroutines that write files use only root.
type expansion struct {
	Archive
	root    *os.Root
	writers *errgroup.Group
	pending batch
	dirs    map[model.Path]bool
	links   []link
	files   int
	bytes   model.Size
}

func (a Archive) expand(ctx context.Context, root *os.Root, compressed io.Reader) error {
	writers, writing := errgroup.WithContext(ctx)
	writers.SetLimit(min(runtime.GOMAXPROCS(0)+1, maxWriters))
	x := &expansion{Archive: a, root: root, writers: writers, dirs: map[model.Path]bool{}}
	readErr := x.read(writing, compressed)
	if err := writers.Wait(); err != nil {
		return err
	}
	if readErr != nil {
		return readErr
	}
	if err := makeLinks(root, x.links); err != nil || !a.ReadOnly {
		return err
	}
	for dir := range x.dirs {
		if err := root.Chmod(string(dir), readOnlyDir); err != nil {
			return err
		}
	}
	return nil
}

func (x *expansion) read(ctx context.Context, compressed io.Reader) error {
	inflated, err := pgzip.NewReaderN(compressed, batchBytes, aheadBatches)
	if err != nil {
		return damaged("%v", err)
	}
	// Close waits for the read in progress, which after a failure ends only once this function returns. Hence the goroutine.
	defer func() { go inflated.Close() }()
	allowed := &io.LimitedReader{R: inflated}
	entries := tar.NewReader(allowed)
	for ctx.Err() == nil {
		allowed.N = maxHeaderBytes
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			x.flush()
			if _, err := io.Copy(io.Discard, allowed); err != nil {
				return damaged("%v", err)
			} else if allowed.N == 0 {
				return damaged("it goes on after its last entry")
			}
			return nil
		} else if err != nil {
			return damaged("%v", err)
		}
		allowed.N = header.Size
		if err := x.add(header, entries); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (x *expansion) add(header *tar.Header, content io.Reader) error {
	path := model.Path(header.Name)
	if header.Typeflag == tar.TypeDir {
		path = model.Path(strings.TrimSuffix(header.Name, "/"))
	}
	if err := path.Check(); err != nil {
		return damaged("%v", err)
	}
	// Only a directory made here can be a parent, so nothing is ever written through a link.
	if parent := path.Dir(); parent != "" && !x.dirs[parent] {
		return damaged("%q comes without its directory", path)
	}
	if header.Typeflag == tar.TypeDir {
		if len(x.dirs) >= (x.Files+1)*model.MaxPathDepth {
			return damaged("it holds more directories than %s can need", model.Count(x.Files, "file"))
		}
		x.dirs[path] = true
		return explainClash(x.root, path, x.root.Mkdir(string(path), 0o777))
	}
	if x.files++; x.files > x.Files {
		return damaged("it holds more than the %s promised", model.Count(x.Files, "file"))
	}
	switch {
	case header.Typeflag == tar.TypeReg:
		return x.addFile(path, header, content)
	case header.Typeflag == tar.TypeSymlink && x.Symlinks == model.KeepInnerSymlinks:
		x.links = append(x.links, link{path, header.Linkname})
		return nil
	default:
		return damaged("%q is neither a file nor a directory", path)
	}
}

func (x *expansion) addFile(path model.Path, header *tar.Header, content io.Reader) error {
	if model.Size(header.Size) > x.UnpackedBytes-x.bytes {
		return damaged("it expands to more than the %d bytes promised", x.UnpackedBytes)
	}
	x.bytes += model.Size(header.Size)
	mode := fileMode(header.Mode&0o100 != 0, x.ReadOnly)
	if header.Size > batchBytes {
		return batch{dir: path.Dir(), files: []file{{path, mode, content}}}.write(x.root)
	}
	data := make([]byte, header.Size)
	if _, err := io.ReadFull(content, data); err != nil {
		return damaged("%v", err)
	}
	if b := x.pending; b.dir != path.Dir() || b.bytes >= batchBytes || len(b.files) >= batchFiles {
		x.flush()
	}
	x.pending = batch{path.Dir(), append(x.pending.files, file{path, mode, bytes.NewReader(data)}), x.pending.bytes + header.Size}
	return nil
}

func (x *expansion) flush() {
	if full := x.pending; len(full.files) > 0 {
		x.writers.Go(func() error { return full.write(x.root) })
	}
	x.pending = batch{}
}

func (b batch) write(root *os.Root) error {
	dir, err := root.OpenRoot("./" + string(b.dir))
	if err != nil {
		return err
	}
	defer dir.Close()
	for _, f := range b.files {
		// O_NONBLOCK means nothing for a regular file, and saves the runtime from setting and clearing it.
		out, err := dir.OpenFile(f.path.Base(), os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, f.mode)
		if err != nil {
			return explainClash(root, f.path, err)
		}
		_, err = io.Copy(out, f.content)
		if err := errors.Join(err, out.Close()); err != nil {
			return err
		}
	}
	return nil
}

// explainClash turns "file exists" into an error that names both entries. It asks the disk which entry is in the way,
// because disks differ in how they fold case and Unicode forms.
func explainClash(root *os.Root, path model.Path, err error) error {
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	taken, statErr := root.Lstat(string(path))
	if statErr != nil {
		return err
	}
	siblings, _ := fs.ReadDir(root.FS(), cmp.Or(string(path.Dir()), ".")) // without them, the plainer error stands
	for _, sibling := range siblings {
		if info, err := sibling.Info(); err == nil && sibling.Name() != path.Base() && os.SameFile(info, taken) {
			return model.Conflict.Errorf("%q and %q are one name on this disk", path.Dir().Join(sibling.Name()), path).
				WithHint("rename one of them, or use a disk that tells them apart")
		}
	}
	return damaged("it holds %q twice", path)
}
