package gitstore

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"golang.org/x/sync/errgroup"

	"mend/gitstore/object"
)

// A packfileWriter streams entries into a packfile in staging, and can read them back. It is safe for concurrent
// use. It makes no file until the first entry comes.
type packfileWriter struct {
	store *Store

	mu      sync.Mutex // guards the fields below
	file    *os.File
	out     *bufio.Writer
	size    int64
	entries map[object.ID]entryLocation
}

type entryLocation struct {
	offset, length int64
	crc            uint32
	// start holds the entry's header.
	start [10]byte
}

func newPackfileWriter(store *Store) *packfileWriter {
	return &packfileWriter{store: store, entries: map[object.ID]entryLocation{}, size: packfileHeaderSize}
}

func packfileHeader(count int) []byte {
	return binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(count))
}

// add appends the entry that write produces, unless the packfile has that object. After a failure that
// wrote anything, the packfile can only be discarded.
func (w *packfileWriter) add(id object.ID, write func(io.Writer) error) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, ok := w.entries[id]; ok {
		return nil
	}
	if w.file == nil {
		if w.file, err = os.CreateTemp(w.store.staging(), "pack"); err != nil {
			return err
		}
		w.out = bufio.NewWriterSize(&appender{w.store.disk, w.file, packfileHeaderSize}, 256<<10)
	}
	counted := crcWriter{to: w.out}
	if err := write(&counted); err != nil {
		return err
	}
	w.entries[id] = entryLocation{w.size, counted.length, counted.crc, counted.start}
	w.size += counted.length
	return nil
}

func (w *packfileWriter) addEntry(id object.ID, e object.Entry) error {
	return w.add(id, func(to io.Writer) error {
		_, err := to.Write(e)
		return err
	})
}

// A crcWriter computes the length and the CRC-32 of an entry, which the index needs, and keeps its first bytes.
type crcWriter struct {
	to     io.Writer
	length int64
	crc    uint32
	start  [10]byte
}

func (t *crcWriter) Write(p []byte) (int, error) {
	copy(t.start[min(t.length, int64(len(t.start))):], p)
	t.length, t.crc = t.length+int64(len(p)), crc32.Update(t.crc, crc32.IEEETable, p)
	return t.to.Write(p)
}

func (w *packfileWriter) find(id object.ID) (int64, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	at, ok := w.entries[id]
	return at.offset, ok
}

func (w *packfileWriter) length(id object.ID, _ int64) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.entries[id].length
}

// stat returns the type and size of an object, without reading the file. It reports false for one that is absent or a delta.
func (w *packfileWriter) stat(id object.ID) (object.Type, int64, bool) {
	w.mu.Lock()
	at, ok := w.entries[id]
	w.mu.Unlock()
	if !ok {
		return 0, 0, false
	}
	kind, size, err := object.Entry(at.start[:]).Header()
	return kind, size, err == nil && !kind.IsDelta()
}

// flushError is a failure to write buffered entries before reading them back. It must not be reported as damage.
type flushError struct{ error }

func (w *packfileWriter) ReadAt(p []byte, offset int64) (int, error) {
	if err := w.flush(); err != nil {
		return 0, flushError{err}
	}
	return w.file.ReadAt(p, offset)
}

func (w *packfileWriter) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Flush()
}

// finish completes the packfile, which must hold at least one entry, writes its index, and syncs both. It returns the name that
// they get in a repository, without the extension.
func (w *packfileWriter) finish() (string, error) {
	var sorted *idxfile.MemoryIndex
	var sorting errgroup.Group
	sorting.Go(func() (err error) {
		sorted, err = w.buildIndex()
		return err
	})
	checksum, err := w.complete()
	if err := errors.Join(err, sorting.Wait()); err != nil {
		return "", err
	}
	var syncs errgroup.Group
	syncs.Go(func() error { return w.store.disk.Sync(w.file) })
	syncs.Go(func() error { return w.writeIndex(sorted, checksum) })
	return "pack-" + checksum.String(), syncs.Wait()
}

// publish finishes the packfile, moves it into a repository and syncs it. It returns the path of the packfile and its index,
// without the extension.
func (w *packfileWriter) publish(repo *Repo) (string, error) {
	name, err := w.finish()
	if err != nil {
		return "", err
	}
	d, base := w.store.disk, filepath.Join(repo.packfileDir(), name)
	// Rename the packfile first: git gc deletes an index that it finds alone, even with extensions.preciousObjects set.
	repo.files.Lock()
	if err = d.Rename(w.file.Name(), base+".pack"); err == nil {
		err = d.Rename(w.indexFile(), base+".idx")
	}
	repo.files.Unlock()
	if err != nil {
		return "", err
	}
	return base, syncDir(d, repo.packfileDir())
}

// complete writes the packfile's header and its checksum. It rereads the file to compute the checksum, because that covers the
// header, whose object count is known only now.
func (w *packfileWriter) complete() (checksum object.ID, err error) {
	if err := errors.Join(w.flush(), w.file.Chmod(fileMode)); err != nil {
		return checksum, err
	}
	if _, err := w.store.disk.WriteAt(w.file, packfileHeader(len(w.entries)), 0); err != nil {
		return checksum, err
	}
	// A large packfile's entries go to the disk meanwhile, which leaves only the checksum for the sync that counts.
	var early errgroup.Group
	if w.size > writebackStep {
		early.Go(func() error { return w.store.disk.Sync(w.file) })
	}
	sum := sha1.New()
	_, err = io.CopyBuffer(sum, io.NewSectionReader(w.file, 0, w.size), make([]byte, min(w.size, 128<<10)))
	if err := errors.Join(err, early.Wait()); err != nil {
		return checksum, err
	}
	checksum = object.ID(sum.Sum(nil))
	_, err = w.store.disk.WriteAt(w.file, checksum[:], w.size)
	return checksum, err
}

func (w *packfileWriter) indexFile() string { return w.file.Name() + ".idx" }

// buildIndex returns an index that still lacks the packfile's checksum.
func (w *packfileWriter) buildIndex() (*idxfile.MemoryIndex, error) {
	var builder idxfile.Writer
	for id, at := range w.entries {
		builder.Add(plumbing.Hash(id), uint64(at.offset), at.crc)
	}
	if err := builder.OnFooter(plumbing.ZeroHash); err != nil {
		return nil, err
	}
	return builder.Index()
}

func (w *packfileWriter) writeIndex(built *idxfile.MemoryIndex, checksum object.ID) error {
	built.PackfileChecksum = checksum
	var content bytes.Buffer
	if _, err := idxfile.NewEncoder(&content).Encode(built); err != nil {
		return err
	}
	return writeSynced(w.store.disk, w.indexFile(), content.Bytes())
}

// discard deletes the staged files, unless they were published. If that fails, Open clears the staging directory at the next start.
func (w *packfileWriter) discard() {
	if w.file != nil {
		_, _, _ = w.file.Close(), os.Remove(w.file.Name()), os.Remove(w.indexFile())
	}
}
