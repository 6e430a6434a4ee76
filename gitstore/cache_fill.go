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

	"golang.org/x/sync/errgroup"

	"mend/gitstore/object"
)

// parallelDownloads is how many packfiles of one repository are fetched at once.
const parallelDownloads = 4

var errWrongHash = errors.New("it does not match its hash")

// ErrLostInOrigin matches the damage of a packfile that is missing or wrong in the origin, which [Repo.Repair] may mend.
var ErrLostInOrigin = errors.New("the origin has lost a packfile")

type lostError struct{ error }

func (e lostError) Unwrap() []error { return []error{e.error, ErrLostInOrigin} }

// fill makes the copy hold a state. Until it has succeeded, readers get the state that it held before. The caller holds filling.
func (r *Repo) fill(ctx context.Context, state State) error {
	held := r.cache.held.Load()
	if held.is(state) {
		return nil
	}
	r.makeRoom(state)
	if err := r.makeCopyDirs(); err != nil {
		return err
	}
	if err := r.fillPushes(ctx, held, state); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for _, p := range distinct(state.Packfiles) {
		if !held.untouched(r.baseOf(p)) {
			group.Go(func() error { return r.obtain(groupCtx, p) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	next := &heldState{State: state, checked: map[string]fs.FileInfo{}}
	for _, p := range state.Packfiles {
		for _, path := range []string{r.baseOf(p) + ".pack", r.baseOf(p) + ".idx"} {
			var err error
			if next.checked[path], err = os.Stat(path); err != nil {
				return err
			}
		}
	}
	r.files.Lock()
	defer r.files.Unlock()
	if err := r.writeCopyBranch(state.Head); err != nil {
		return err
	}
	r.cache.held.Store(next)
	return r.keepPackfiles(state.Packfiles)
}

// makeCopyDirs makes the copy an ordinary bare repository, if it is new or somebody has emptied the cache.
func (r *Repo) makeCopyDirs() error {
	for _, dir := range []string{r.store.staging(), r.packfileDir(), filepath.Dir(r.branchFile())} {
		if err := os.MkdirAll(dir, dirMode); err != nil {
			return err
		}
	}
	if _, err := os.Stat(filepath.Join(r.dir, "config")); err == nil {
		return nil
	}
	return errors.Join(
		os.WriteFile(filepath.Join(r.dir, "HEAD"), []byte("ref: "+branch+"\n"), fileMode),
		os.WriteFile(filepath.Join(r.dir, "config"), []byte(config), fileMode))
}

// writeCopyBranch overwrites the branch in place, because a file system may flush a file that is replaced or truncated.
// The caller holds files.
func (r *Repo) writeCopyBranch(head object.ID) error {
	file, err := os.OpenFile(r.branchFile(), os.O_WRONLY|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	n, err := file.WriteString(head.String() + "\n")
	return errors.Join(err, file.Truncate(int64(n)), file.Close())
}

// fillPushes adds the push records that the copy lacks. Records only ever come, so one that is ahead of a reader does no harm.
func (r *Repo) fillPushes(ctx context.Context, held *heldState, state State) error {
	have := 0
	if held != nil && held.Pushes <= state.Pushes {
		have = held.Pushes
	} else if err := os.RemoveAll(r.pushesDir()); err != nil {
		return err
	}
	if have == state.Pushes {
		return nil
	}
	records, err := r.store.origin.Pushes(ctx, r.id, have)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.pushesDir(), dirMode); err != nil {
		return err
	}
	r.pushes.mu.Lock()
	defer r.pushes.mu.Unlock()
	for i, content := range records {
		if err := os.WriteFile(r.pushFile(have+i+1), content, fileMode); err != nil {
			return err
		}
		if err := r.learnPush(r.pushes.byCommit, have+i+1, content); err != nil {
			return err
		}
	}
	return nil
}

// obtain puts a packfile and its index into the copy, from the nearest place that has them whole.
func (r *Repo) obtain(ctx context.Context, p Packfile) error {
	base := r.baseOf(p)
	if own, ok := r.cache.uploading.Load(p.Key); ok {
		if w := own.(*packfileWriter); os.Link(w.file.Name(), base+".pack") == nil && os.Link(w.indexFile(), base+".idx") == nil {
			return nil
		}
	}
	if matches(p, base+".pack", base+".idx") {
		return nil
	}
	dir, err := os.MkdirTemp(r.store.staging(), "download")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	packfile, err := os.Create(filepath.Join(dir, "pack"))
	if err != nil {
		return err
	}
	defer packfile.Close()
	index, err := os.Create(filepath.Join(dir, "idx"))
	if err != nil {
		return err
	}
	defer index.Close()
	if err := r.download(ctx, p, &splitWriter{first: packfile, rest: index, left: p.Size}); err != nil {
		return err
	}
	if err := errors.Join(packfile.Close(), index.Close()); err != nil {
		return err
	}
	return errors.Join(os.Rename(packfile.Name(), base+".pack"), os.Rename(index.Name(), base+".idx"))
}

// download writes the origin's bytes of a packfile, and then checks them. The error is model.Damaged if they are missing or wrong.
func (r *Repo) download(ctx context.Context, p Packfile, to io.Writer) error {
	sum := sha256.New()
	err := r.store.origin.Download(ctx, p, io.MultiWriter(sum, to))
	if err == nil && hex.EncodeToString(sum.Sum(nil)) != p.SHA256 {
		err = errWrongHash
	}
	if errors.Is(err, errWrongHash) || errors.Is(err, ErrPackfileMissing) {
		return lostError{newReader(r).damaged("%s in the bucket: %v", p.Key, err)}
	}
	return err
}

// A splitWriter writes its first left bytes to one place, and the rest to another.
type splitWriter struct {
	first, rest io.Writer
	left        int64
}

func (w *splitWriter) Write(p []byte) (int, error) {
	n, err := w.first.Write(p[:min(int64(len(p)), w.left)])
	if w.left -= int64(n); err != nil || n == len(p) {
		return n, err
	}
	more, err := w.rest.Write(p[n:])
	return n + more, err
}

// matches reports whether two files are the packfile and the index that p describes.
func matches(p Packfile, packfile, index string) bool {
	files, err := openUpload(p.Name, packfile, index)
	if err != nil {
		return false
	}
	defer files.close()
	files.Key = p.Key
	return files.Packfile == p
}
