package unpack

import (
	"io"
	"io/fs"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"mend/internal/content/disk"
)

// A directory and a handle are bare file descriptors. For a tree of small files, the extra system calls and the finalizer of an
// os.File are a large part of the cost.
type directory struct {
	fd   int
	path string
}

type handle struct {
	fd   int
	dir  *directory
	name string
}

func openDir(path string) (*directory, error) {
	d := &directory{path: path}
	err := disk.At(path, func(parent int, rest string) (err error) {
		d.fd, err = unix.Openat(parent, rest, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		return err
	})
	return d, d.failure("open", "", err)
}

func (d *directory) close() { _ = unix.Close(d.fd) } // nothing was written through it

// failure returns nil, or err with the path that it is about.
func (d *directory) failure(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: filepath.Join(d.path, name), Err: err}
}

// open follows no link, and does not wait at a named pipe.
func (d *directory) open(name string, flags int, mode fs.FileMode) (handle, error) {
	h := handle{dir: d, name: name}
	err := disk.Uninterrupted(func() (err error) {
		h.fd, err = unix.Openat(d.fd, name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, uint32(mode))
		return err
	})
	return h, d.failure("open", name, err)
}

func (d *directory) link(from *directory, name string) error {
	return disk.Uninterrupted(func() error { return unix.Linkat(from.fd, name, d.fd, name, 0) })
}

func (d *directory) mark(name string) (Mark, error) {
	var stat unix.Stat_t
	err := disk.Uninterrupted(func() error { return unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) })
	return markFrom(&stat), d.failure("lstat", name, err)
}

func (h handle) mark() (Mark, error) {
	var stat unix.Stat_t
	err := disk.Uninterrupted(func() error { return unix.Fstat(h.fd, &stat) })
	return markFrom(&stat), h.dir.failure("stat", h.name, err)
}

func (h handle) close() error { return h.dir.failure("close", h.name, unix.Close(h.fd)) }

func (h handle) closeRead() { _ = h.close() } // nothing was written

func (h handle) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		err = disk.Uninterrupted(func() error {
			n, err := unix.Write(h.fd, data[written:])
			written += max(n, 0)
			return err
		})
	}
	return written, h.dir.failure("write", h.name, err)
}

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// copyTo writes the first size bytes of a file that should have that many.
func (h handle) copyTo(to io.Writer, size int64) error {
	buffer := buffers.Get().(*[128 << 10]byte)
	defer buffers.Put(buffer)
	for size > 0 {
		n := 0
		err := disk.Uninterrupted(func() (err error) {
			n, err = unix.Read(h.fd, buffer[:min(size, int64(len(buffer)))])
			return err
		})
		if err != nil || n == 0 {
			return ErrAltered
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return err
		}
		size -= int64(n)
	}
	return nil
}
