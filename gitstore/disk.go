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

// A Disk performs the file operations that make a change durable, so that a test can watch or fail each one.
type Disk interface {
	WriteAt(file *os.File, p []byte, offset int64) (int, error)
	// Sync returns once a file's content, or the names in a directory, would survive a power cut.
	Sync(file *os.File) error
	Rename(from, to string) error
	Link(from, to string) error
}

// RealDisk is the operating system's Disk.
type RealDisk struct{}

// WriteAt implements Disk.
func (RealDisk) WriteAt(file *os.File, p []byte, offset int64) (int, error) {
	return file.WriteAt(p, offset)
}

// Sync implements Disk.
func (RealDisk) Sync(file *os.File) error { return file.Sync() }

// Rename implements Disk.
func (RealDisk) Rename(from, to string) error { return os.Rename(from, to) }

// Link implements Disk.
func (RealDisk) Link(from, to string) error { return os.Link(from, to) }

// writebackStep is how much an appender writes before it has the disk start on it.
const writebackStep = 4 << 20

// An appender writes a file from start to end through a disk.
type appender struct {
	disk   Disk
	file   *os.File
	offset int64
}

func (a *appender) Write(p []byte) (int, error) {
	n, err := a.disk.WriteAt(a.file, p, a.offset)
	before := a.offset
	if a.offset += int64(n); a.offset/writebackStep > before/writebackStep {
		from := before / writebackStep * writebackStep
		startWriteback(a.file, from, a.offset/writebackStep*writebackStep-from)
	}
	return n, err
}

// writeSynced makes a new file, and returns once its content is on the disk.
func writeSynced(d Disk, path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	if _, err = d.WriteAt(file, content, 0); err == nil {
		err = d.Sync(file)
	}
	return errors.Join(err, file.Close())
}

func syncDir(d Disk, path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(dir), dir.Close())
}

func syncDirs(d Disk, paths ...string) error {
	for _, path := range paths {
		if err := syncDir(d, path); err != nil {
			return err
		}
	}
	return nil
}

// makeDirs is os.MkdirAll, with each new name synced into its parent.
func makeDirs(d Disk, path string) error {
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
