package gitstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	dirMode  = 0o755
	fileMode = 0o644
)

// A disk is every step of the durable path, so that tests can fail each one in turn.
type disk interface {
	WriteAt(file *os.File, p []byte, offset int64) (int, error)
	Sync(file *os.File) error
	Rename(from, to string) error
	Link(from, to string) error
}

type realDisk struct{}

func (realDisk) WriteAt(file *os.File, p []byte, offset int64) (int, error) {
	return file.WriteAt(p, offset)
}
func (realDisk) Sync(file *os.File) error     { return file.Sync() }
func (realDisk) Rename(from, to string) error { return os.Rename(from, to) }
func (realDisk) Link(from, to string) error   { return os.Link(from, to) }

// An appender writes a file from start to end through a disk.
type appender struct {
	disk   disk
	file   *os.File
	offset int64
}

func (a *appender) Write(p []byte) (int, error) {
	n, err := a.disk.WriteAt(a.file, p, a.offset)
	a.offset += int64(n)
	return n, err
}

// writeSynced makes a new file, and returns once its content is on the disk.
func writeSynced(d disk, path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	if _, err = d.WriteAt(file, content, 0); err == nil {
		err = d.Sync(file)
	}
	return errors.Join(err, file.Close())
}

func syncDir(d disk, path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(dir), dir.Close())
}

// makeDirs is os.MkdirAll, with each new name synced into its parent.
func makeDirs(d disk, path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeDirs(d, filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.MkdirAll(path, dirMode); err != nil {
		return err
	}
	return syncDir(d, filepath.Dir(path))
}
