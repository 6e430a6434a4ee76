package gitstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mend/gitstore/object"
	"mend/internal/model"
)

// A packfileUpload reads a packfile and its index as one file.
type packfileUpload struct {
	Packfile
	packfile, index *os.File
}

// openUpload opens and measures a packfile and its index. The caller closes the result.
func openUpload(name, packfile, index string) (u *packfileUpload, err error) {
	u = &packfileUpload{Packfile: Packfile{Name: name}}
	sum := sha256.New()
	measure := func(path string) (file *os.File, size int64) {
		if err == nil {
			file, err = os.Open(path)
		}
		if err == nil {
			size, err = io.Copy(sum, file)
		}
		return file, size
	}
	u.packfile, u.Size = measure(packfile)
	if u.index, u.IndexSize = measure(index); err != nil {
		u.close()
		return nil, err
	}
	u.SHA256 = hex.EncodeToString(sum.Sum(nil))
	return u, nil
}

func (u *packfileUpload) close() { _, _ = u.packfile.Close(), u.index.Close() } // nothing was written

func (u *packfileUpload) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < u.Size {
		if n, err = u.packfile.ReadAt(p[:min(int64(len(p)), u.Size-offset)], offset); err != nil || n == len(p) {
			return n, err
		}
	}
	more, err := u.index.ReadAt(p[n:], offset+int64(n)-u.Size)
	return n + more, err
}

// uploadFiles stores a packfile and its index in an origin, for the update u.
func uploadFiles(ctx context.Context, to Origin, u *Update, name, packfile, index string) error {
	files, err := openUpload(name, packfile, index)
	if err != nil {
		return err
	}
	defer files.close()
	p, err := to.Upload(ctx, u.Source, u.From, files.Packfile, files)
	if err == nil {
		u.Add = append(u.Add, p)
	}
	return err
}

// upload finishes the packfile, and stores it in an origin for the update u.
func (w *packfileWriter) upload(ctx context.Context, to Origin, u *Update) error {
	name, err := w.finish()
	if err != nil {
		return err
	}
	return uploadFiles(ctx, to, u, name, w.file.Name(), w.indexFile())
}

// apply makes an update that adds writer's packfile, and brings the copy up to it. It goes on even if the caller cancels.
func (r *Repo) apply(ctx context.Context, by Applier, u Update, writer *packfileWriter) error {
	ctx = context.WithoutCancel(ctx)
	r.cache.uploading.Store(u.Add[0].Key, writer)
	defer r.cache.uploading.Delete(u.Add[0].Key)
	state, err := by.Apply(ctx, u)
	if err != nil {
		return err
	}
	r.cache.filling.Lock()
	defer r.cache.filling.Unlock()
	// The change is made. If the copy cannot follow, the next read tries again and reports why.
	if held := r.cache.held.Load(); held != nil && held.Version == state.Version-1 && !u.Drops {
		_ = r.fill(ctx, state)
	} else {
		_ = r.fillToPresent(ctx)
	}
	return nil
}

// ApplyThrough has the stage's commit reach the origin through by, which can join it to a transaction of the caller's.
// While by runs, the stage already shows the commit.
func (s *Stage) ApplyThrough(by Applier) { s.applier = by }

// advanceOrigin is Stage.advance in a cache.
func (s *Stage) advanceOrigin(ctx context.Context, head object.ID, push *pushRecord) error {
	origin, before := s.repo.store.origin, s.head
	u := Update{Source: s.repo.id, From: s.state, Head: head, Drops: s.dropsHistory}
	if push != nil {
		content, err := push.encode()
		if err != nil {
			return err
		}
		u.Pushes = [][]byte{content}
	}
	if err := s.writer.upload(ctx, origin, &u); ctx.Err() != nil && err != nil {
		return err // the caller's reason for leaving is nobody else's failure
	} else if err != nil {
		return s.repo.cache.uploadOutage.note(err)
	}
	if s.applier == nil {
		s.applier = origin
	}
	s.head, s.ownPush = head, push
	u.Summary = s.encodeSummary()
	err := s.repo.apply(ctx, s.applier, u, s.writer)
	if err != nil {
		s.head, s.ownPush = before, nil
	}
	return err
}

// createInOrigin is Repo.Create in a cache.
func (r *Repo) createInOrigin(ctx context.Context, first object.Commit) error {
	if err := os.MkdirAll(r.store.staging(), dirMode); err != nil {
		return err
	}
	return commitFirst(ctx, r, first)
}

// deleteInOrigin is Repo.Delete in a cache.
func (r *Repo) deleteInOrigin(ctx context.Context) error {
	return errors.Join(r.store.origin.Delete(ctx, r.id), r.forgetDropped(ctx))
}

// uploadReplacement uploads writer's packfile, and returns the update that puts it in the place of some of the Reader's.
func (r *Reader) uploadReplacement(ctx context.Context, writer *packfileWriter, old []*storedPackfile) (Update, error) {
	u := Update{Source: r.repo.id, From: r.state}
	for _, p := range r.state.Packfiles {
		if slices.ContainsFunc(old, func(stored *storedPackfile) bool { return stored.base == r.repo.baseOf(p) }) {
			u.Remove = append(u.Remove, p)
		}
	}
	err := writer.upload(ctx, r.repo.store.origin, &u)
	return u, err
}

// replaceInOrigin is Repo.replacePackfiles in a cache. The caller holds repacking and the lock.
func (r *Repo) replaceInOrigin(ctx context.Context, u Update, writer *packfileWriter) (Saving, error) {
	if err := r.apply(ctx, r.store.origin, u, writer); err != nil {
		return Saving{}, err
	}
	freed := -u.Add[0].Size
	for _, p := range u.Remove {
		freed += p.Size
		delete(r.settled, r.baseOf(p))
	}
	r.settled[r.baseOf(u.Add[0])] = true
	return Saving{Packs: len(u.Remove) - 1, Bytes: model.Size(max(freed, 0))}, nil
}

// mergeInOrigin ends a merge in a cache. It uploads before it takes the lock, so that changes do not wait for that.
func (r *Reader) mergeInOrigin(ctx context.Context, writer *packfileWriter, old []*storedPackfile) (Saving, error) {
	u, err := r.uploadReplacement(ctx, writer, old)
	if err != nil {
		return Saving{}, err
	}
	// Apply is safe without the lock, and deletes an upload that a purge has overtaken, so it runs in any case.
	if unlock, err := r.repo.Lock(ctx); err == nil {
		defer unlock()
	}
	saving, err := r.repo.replaceInOrigin(ctx, u, writer)
	if errors.Is(err, ErrOvertaken) {
		return Saving{}, nil // another server has merged them, or objects were dropped
	}
	return saving, err
}

// Sweep frees the space in the origin that failed changes and replaced packfiles take. Only a cache has any to free.
func (r *Repo) Sweep(ctx context.Context) (model.Size, error) {
	if r.store.origin == nil {
		return 0, nil
	}
	return r.store.origin.Sweep(ctx, r.id)
}

// SweepLate deletes from the origin what a server uploaded during a purge or a deletion, and did not live to take back.
func (s *Store) SweepLate(ctx context.Context) error {
	if s.origin == nil {
		return nil
	}
	return s.origin.SweepLate(ctx)
}

// Export puts a whole repository into an origin that does not have it: its head, its objects and its push records.
// Packfiles go as they are, so that the readable parts of a damaged one are kept. Refs that an operator made are left out.
func (r *Repo) Export(ctx context.Context, to Origin) (err error) {
	reader, err := r.Read()
	if err != nil {
		return err
	}
	defer reader.Close()
	u := Update{Source: r.id, Head: reader.head, Summary: reader.encodeSummary()}
	if u.Pushes, err = r.readPushFiles(); err != nil {
		return err
	}
	for _, p := range reader.packfiles {
		if err := uploadFiles(ctx, to, &u, filepath.Base(p.base), p.base+".pack", p.base+".idx"); err != nil {
			return err
		}
	}
	writer := newPackfileWriter(r.store)
	defer writer.discard()
	if err := reader.packLoose(writer); err != nil {
		return err
	}
	if len(writer.entries) > 0 {
		if err := writer.upload(ctx, to, &u); err != nil {
			return err
		}
	}
	_, err = to.Apply(ctx, u)
	return err
}

// packLoose writes the readable objects that stock git has left in files of their own.
func (r *Reader) packLoose(writer *packfileWriter) error {
	paths, err := fs.Glob(os.DirFS(filepath.Join(r.repo.dir, "objects")), "[0-9a-f][0-9a-f]/*")
	for _, path := range paths {
		if id, notID := object.ParseID(strings.Replace(path, "/", "", 1)); notID == nil && r.verify(id) == nil {
			if err := writer.add(id, func(w io.Writer) error { return r.writeEntry(w, id) }); err != nil {
				return err
			}
		}
	}
	return err
}
