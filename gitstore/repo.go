package gitstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"mend/gitstore/object"
	"mend/internal/model"
)

// config stops stock git from deleting objects or moving the branch into packed-refs. It also turns off fsck's checks of
// files such as .gitmodules, which are ordinary content to Mend.
const config = `[core]
	repositoryformatversion = 1
	bare = true
[extensions]
	preciousObjects = true
[gc]
	writeCommitGraph = false
	packRefs = false
[fsck]
	gitmodulesBlob = ignore
	gitmodulesLarge = ignore
	gitmodulesName = ignore
	gitmodulesParse = ignore
	gitmodulesPath = ignore
	gitmodulesSymlink = ignore
	gitmodulesUpdate = ignore
	gitmodulesUrl = ignore
	gitattributesBlob = ignore
	gitattributesLarge = ignore
	gitattributesLineLength = ignore
	gitattributesSymlink = ignore
	gitignoreSymlink = ignore
	mailmapSymlink = ignore
`

// A Repo is the bare repository of one source, with one append-only branch.
type Repo struct {
	store *Store
	id    model.SourceID
	dir   string

	// writer is the lock that Lock takes. It is a channel so that waiting for it can be cancelled. Readers never take it.
	writer chan struct{}
	// repacking is held for the whole of a repack, so that two never write the same objects. It is taken before writer.
	repacking chan struct{}
	// settled holds the packfiles, by path, that a repack of this process wrote. It is guarded by repacking.
	settled map[string]bool
	// files is held briefly: write-locked to rename or unlink packfiles, and read-locked to open them.
	files sync.RWMutex
	// epoch counts the times that objects were dropped. It is guarded by files.
	epoch int

	pushes pushRecords
	// summary is the last answer of Summary, or nil.
	summary atomic.Pointer[keptSummary]

	cache cached
}

func newRepo(store *Store, id model.SourceID, dir string) *Repo {
	r := &Repo{store: store, id: id, dir: dir, writer: make(chan struct{}, 1), repacking: make(chan struct{}, 1), settled: map[string]bool{}}
	if store.IsCache() {
		r.pushes.byCommit = map[object.ID]*Pusher{} // they come from the origin, and never from the files
	}
	return r
}

func (r *Repo) packfileDir() string { return filepath.Join(r.dir, "objects", "pack") }

// Create makes the repository, with first as a commit of the empty tree. It appears whole or not at all.
func (r *Repo) Create(ctx context.Context, first object.Commit) error {
	if r.store.IsCache() {
		return r.createInOrigin(ctx, first)
	}
	dir, err := os.MkdirTemp(r.store.staging(), "repo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	d, staged := r.store.disk, newRepo(r.store, r.id, filepath.Join(dir, "new.git"))
	err = errors.Join(
		os.MkdirAll(staged.packfileDir(), dirMode),
		os.MkdirAll(filepath.Dir(staged.branchFile()), dirMode),
		os.MkdirAll(filepath.Dir(r.dir), dirMode),
		writeSynced(d, filepath.Join(staged.dir, "HEAD"), []byte("ref: "+branch+"\n")),
		writeSynced(d, filepath.Join(staged.dir, "config"), []byte(config)),
		// The commit syncs the repository's other directories.
		syncDirs(d, filepath.Join(staged.dir, "objects"), filepath.Join(staged.dir, "refs")))
	if err != nil {
		return err
	}
	if err := commitFirst(ctx, staged, first); err != nil {
		return err
	}
	if err := d.Rename(staged.dir, r.dir); err != nil {
		return err
	}
	// Sync the parent directories even if they existed: whoever made them may not have synced them yet.
	repos := filepath.Dir(r.dir)
	return syncDirs(d, repos, filepath.Dir(repos), r.store.dir)
}

func commitFirst(ctx context.Context, repo *Repo, first object.Commit) error {
	stage := newStage(newReader(repo))
	defer stage.Close()
	first.Tree = stage.PutTree(nil)
	_, err := stage.commit(ctx, first)
	return err
}

// Lock waits until no other change is being applied, and keeps others waiting until unlock is called.
// Calling unlock again does nothing.
func (r *Repo) Lock(ctx context.Context) (unlock func(), err error) {
	meanwhile := r.cache.uploadOutage.watch()
	unlockHere, err := acquire(ctx, r.writer)
	if err != nil || !r.store.IsCache() {
		return unlockHere, err
	}
	var unlockOrigin func()
	if err = meanwhile(); err == nil {
		unlockOrigin, err = r.store.origin.Lock(ctx, r.id)
	}
	if err != nil {
		unlockHere()
		return nil, err
	}
	return sync.OnceFunc(func() {
		unlockOrigin()
		unlockHere()
	}), nil
}

func acquire(ctx context.Context, lock chan struct{}) (unlock func(), err error) {
	select {
	case lock <- struct{}{}:
		return sync.OnceFunc(func() { <-lock }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Delete removes the repository, if it exists. A Reader that is already open can still read it,
// but a Stage that is already open can no longer commit.
func (r *Repo) Delete(ctx context.Context) error {
	// Wait for any repack, because its unfinished packfile holds the repository's content.
	done, err := acquire(ctx, r.repacking)
	if err != nil {
		return err
	}
	defer done()
	if r.store.IsCache() {
		return r.deleteInOrigin(ctx)
	}
	unlock, err := r.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Lstat(r.dir); os.IsNotExist(err) {
		// An earlier call may have been killed before its sync.
		return ignoreMissing(syncDir(r.store.disk, filepath.Dir(r.dir)))
	} else if err != nil {
		return err
	}
	trash, err := os.MkdirTemp(r.store.staging(), "deleted")
	if err != nil {
		return err
	}
	r.files.Lock()
	r.epoch++
	err = r.store.disk.Rename(r.dir, filepath.Join(trash, "old.git"))
	r.files.Unlock()
	if err == nil {
		err = syncDir(r.store.disk, filepath.Dir(r.dir))
	}
	return errors.Join(err, os.RemoveAll(trash))
}

// Recover removes the files that a crash during a commit or a merge left behind. It leaves stock git's files alone.
func (r *Repo) Recover() error {
	if r.store.IsCache() {
		return nil // a copy is checked before it is used
	}
	err := r.recoverBranch()
	entries, listErr := os.ReadDir(r.packfileDir())
	for _, entry := range entries {
		if base, ok := strings.CutSuffix(entry.Name(), ".idx"); ok && strings.HasPrefix(base, "pack-") {
			// A packfile is added before its index and removed before it, so an index alone is left over from an interrupted merge.
			if _, statErr := os.Stat(filepath.Join(r.packfileDir(), base+".pack")); os.IsNotExist(statErr) {
				err = errors.Join(err, os.Remove(filepath.Join(r.packfileDir(), entry.Name())))
			}
		}
	}
	return errors.Join(err, listErr)
}
