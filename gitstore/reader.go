package gitstore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"mend/gitstore/object"
	"mend/internal/model"
)

// A Reader shows a repository as it was when the Reader was opened, even after later commits or repacks. It checks all content
// against its id, and is safe for concurrent use.
type Reader struct {
	repo  *Repo
	head  object.ID
	epoch int
	// state is what the Reader shows of the origin. It is zero unless the store is a cache.
	state State
	// release lets a cache evict the repository again. It is nil in any other store, and once the Reader is closed.
	release func()
	// packfiles are sorted largest first, because most lookups end in the largest.
	packfiles []*storedPackfile

	// staged and built hold the objects that a Stage has added: staged on disk, and built in memory.
	staged *packfileReader
	built  map[object.ID]loadedObject
	// writer is what staged reads from.
	writer *packfileWriter
	// ownPush is the record of the git push that a Stage is committing to the origin, or nil.
	ownPush *pushRecord
	// parts are the readers that an Assembly joins. It is nil in any other Reader.
	parts []*Reader
}

func newReader(repo *Repo) *Reader { return &Reader{repo: repo} }

// Read opens a Reader of the repository. The caller closes it.
func (r *Repo) Read() (*Reader, error) {
	reader := newReader(r)
	if err := reader.open(); err != nil {
		reader.Close()
		return nil, err
	}
	return reader, nil
}

// open reads the head before it lists the packfiles, so that they hold every object that the head leads to.
func (r *Reader) open() (err error) {
	if r.repo.store.IsCache() {
		// One download serves every reader that waits, so none of them may cancel it. The origin has timeouts of its own.
		return r.openCached(context.Background())
	}
	r.repo.files.RLock()
	defer r.repo.files.RUnlock()
	r.epoch = r.repo.epoch
	if r.head, err = r.repo.readBranch(); err != nil {
		return r.damaged("its branch cannot be read: %v", err)
	}
	if r.head.IsZero() {
		return r.damaged("it is missing, or has no branch")
	}
	entries, err := os.ReadDir(r.repo.packfileDir())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		base, ok := strings.CutSuffix(entry.Name(), ".pack")
		if !ok || !strings.HasPrefix(base, "pack-") {
			continue
		}
		switch p, err := openPackfile(filepath.Join(r.repo.packfileDir(), base)); {
		case err == nil:
			r.packfiles = append(r.packfiles, p)
		case errors.Is(err, errMalformedIndex):
			return r.damaged("%s.idx is malformed", base)
		case !errors.Is(err, fs.ErrNotExist): // skip a packfile whose index git has not moved into place yet
			return err
		}
	}
	slices.SortFunc(r.packfiles, func(a, b *storedPackfile) int { return cmp.Compare(b.size, a.size) })
	return nil
}

// Close closes the Reader's files.
func (r *Reader) Close() {
	if r.closeFiles(); r.release != nil {
		r.release()
		r.release = nil
	}
}

func (r *Reader) closeFiles() {
	for _, p := range r.packfiles {
		_ = p.close() // nothing was written
	}
	for _, part := range r.parts {
		part.Close()
	}
	r.packfiles, r.parts = nil, nil
}

// Head returns the latest commit.
func (r *Reader) Head() object.ID { return r.head }

// Stale reports whether objects have been dropped from the repository since this Reader was opened.
func (r *Reader) Stale() bool {
	if slices.ContainsFunc(r.parts, (*Reader).Stale) {
		return true
	}
	r.repo.files.RLock()
	defer r.repo.files.RUnlock()
	return r.epoch != r.repo.epoch
}

func (r *Reader) damaged(format string, args ...any) error {
	return model.Damaged.Errorf("repository %s is damaged: %s", filepath.Base(r.repo.dir), fmt.Sprintf(format, args...)).
		WithCode(model.CodeRepositoryDamaged)
}

func (r *Reader) unreadable(id object.ID, err error) error {
	if failure, ok := errors.AsType[flushError](err); ok {
		return failure.error
	}
	return r.blameCache(id, r.damaged("object %s: %v", id, err))
}

func (r *Reader) locate(id object.ID) (p *packfileReader, offset int64) {
	if r.staged != nil {
		if offset, ok := r.staged.index.find(id); ok {
			return r.staged, offset
		}
	}
	// An object can be in several packfiles. Prefer an intact copy, so that pushing a damaged file again repairs it.
	for _, other := range r.packfiles {
		if at, ok := other.index.find(id); ok && (p == nil || !p.isIntact(id, offset)) {
			p, offset = other.packfileReader, at
		}
	}
	return p, offset
}

func (r *Reader) looseFile(id object.ID) string {
	return filepath.Join(r.repo.dir, "objects", id.String()[:2], id.String()[2:])
}

// Has reports whether the repository holds an object.
func (r *Reader) Has(id object.ID) bool {
	_, built := r.built[id]
	if p, _ := r.locate(id); p != nil || built || r.partWith(id) != r {
		return true
	}
	_, err := os.Stat(r.looseFile(id))
	return err == nil
}

// read calls begin with an object's type and size. If begin returns a writer, read writes the content to it, without verifying it.
func (r *Reader) read(id object.ID, begin func(object.Type, int64) io.Writer) error {
	if built, ok := r.built[id]; ok {
		return built.read(begin)
	}
	if p, offset := r.locate(id); p != nil {
		return p.read(offset, begin)
	}
	file, err := os.Open(r.looseFile(id))
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("it is missing")
	} else if err != nil {
		return err
	}
	defer file.Close()
	loose, err := objfile.NewReader(file)
	if err != nil {
		return err
	}
	defer loose.Close()
	kind, size, err := loose.Header()
	if err != nil {
		return err
	}
	if w := begin(object.Type(kind), size); w != nil {
		_, err = io.Copy(w, loose)
	}
	return err
}

// stat returns the type and size that an object declares.
func (r *Reader) stat(id object.ID) (kind object.Type, size int64, err error) {
	r = r.partWith(id)
	if r.writer != nil {
		if kind, size, ok := r.writer.stat(id); ok {
			return kind, size, nil
		}
	}
	if p, offset := r.locate(id); p != nil {
		kind, size, err = p.stat(offset)
	} else {
		err = r.read(id, func(t object.Type, n int64) io.Writer {
			kind, size = t, n
			return nil
		})
	}
	if err != nil {
		err = r.unreadable(id, err)
	}
	return kind, size, err
}

// A hashingWriter hashes the bytes that it passes on.
// It keeps any write error in toErr, so that it is not reported as a damaged object.
type hashingWriter struct {
	to    io.Writer
	sum   object.Hasher
	toErr error
}

func (c *hashingWriter) Write(p []byte) (n int, _ error) {
	_, _ = c.sum.Write(p) // writing to a hash cannot fail
	n, c.toErr = c.to.Write(p)
	return n, c.toErr
}

// stream is like read, but verifies the content against id. A mismatch is known only after the last byte has been written.
func (r *Reader) stream(id object.ID, begin func(object.Type, int64) io.Writer) error {
	r = r.partWith(id)
	var check hashingWriter
	err := r.read(id, func(t object.Type, size int64) io.Writer {
		check.to, check.sum = begin(t, size), object.NewHasher(t, size)
		return &check
	})
	switch {
	case check.toErr != nil:
		return check.toErr
	case err != nil:
		return r.unreadable(id, err)
	case check.sum.ID() != id:
		return r.unreadable(id, fmt.Errorf("its content hashes to %s", check.sum.ID()))
	}
	return nil
}

func (r *Reader) write(w io.Writer, id object.ID, want object.Type) error {
	got := want
	err := r.stream(id, func(t object.Type, _ int64) io.Writer {
		if got = t; got != want {
			return io.Discard
		}
		return w
	})
	if err == nil && got != want {
		err = r.damaged("object %s is a %s, not a %s", id, got, want)
	}
	return err
}

func parse[T any](r *Reader, id object.ID, kind object.Type, parser func([]byte) (T, error)) (value T, err error) {
	var content bytes.Buffer
	if err := r.write(&content, id, kind); err != nil {
		return value, err
	}
	if value, err = parser(content.Bytes()); err != nil {
		err = r.damaged("object %s: %v", id, err)
	}
	return value, err
}

// WriteBlob writes a file's content to w. The content is verified only at its end, so after an error, discard whatever was written.
func (r *Reader) WriteBlob(w io.Writer, id object.ID) error { return r.write(w, id, object.TypeBlob) }

// Blob returns a file's content.
func (r *Reader) Blob(id object.ID) ([]byte, error) {
	return parse(r, id, object.TypeBlob, func(content []byte) ([]byte, error) { return content, nil })
}

// Size returns a file's size.
func (r *Reader) Size(id object.ID) (model.Size, error) {
	_, size, err := r.stat(id)
	return model.Size(size), err
}

// Tree returns a directory's entries. The zero id is an empty directory.
func (r *Reader) Tree(id object.ID) (object.Tree, error) {
	if id.IsZero() || id == object.EmptyTree() {
		return nil, nil
	}
	return parse(r, id, object.TypeTree, object.ParseTree)
}

// Commit returns a commit. One that came by git push has the author, time and trailers that the server recorded for the push.
func (r *Reader) Commit(id object.ID) (object.Commit, error) {
	c, err := parse(r, id, object.TypeCommit, object.ParseCommit)
	if err != nil {
		return c, err
	}
	return r.attribute(id, c)
}
