package treecache

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"mend/internal/content/disk"
	"mend/internal/content/unpack"
	"mend/internal/model"
)

const (
	// patience is how long others wait for a download that gets nowhere, such as that of a suspended process.
	// It is short enough that an attached checkout's hook still has time to download for itself.
	patience = 5 * time.Second
	// pollEvery is how often those who wait look at the download.
	pollEvery = 10 * time.Millisecond
)

// A fillState says whether a process is downloading an entry's tree.
type fillState int

const (
	notFilling fillState = iota
	advancing
	stalled
	// abandoned is the state after the process was killed. Nobody was ever given such a tree.
	abandoned
)

func (e entry) fillingFile() string { return filepath.Join(string(e), "filling") }

func (e entry) fillState() fillState {
	// The lock is shared, so that those who look do not take each other for the download.
	probe := flock.New(e.fillingFile(), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	if err != nil {
		return notFilling
	}
	defer probe.Unlock()
	// Look at the file after its lock: a download that ends renames or removes the file, and only then unlocks it.
	switch info, err := os.Stat(e.fillingFile()); {
	case err != nil:
		return notFilling
	case free:
		return abandoned
	case time.Since(info.ModTime()).Abs() > patience:
		return stalled
	default:
		return advancing
	}
}

// await returns once the entry's download has ended or stalled.
func (e entry) await(ctx context.Context) error {
	for e.fillState() == advancing {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollEvery):
		}
	}
	return nil
}

// A filling is a new entry, whose tree this process is to download.
type filling struct {
	entry
	lock *flock.Flock
	// shown is when others were last shown progress.
	shown time.Time
}

// startFilling makes an entry. The caller holds the cache's lock, and then calls finish.
func (c Cache) startFilling(name Name, holder string) (*filling, error) {
	e := entry(filepath.Join(c.Dir, string(name)+"."+model.NewID[string]()))
	f := &filling{entry: e, lock: flock.New(e.fillingFile())}
	err := e.hold(holder)
	if err == nil {
		err = f.lock.Lock()
	}
	if err != nil {
		return nil, errors.Join(err, disk.Remove(string(e)))
	}
	f.showProgress()
	return f, nil
}

func (f *filling) showProgress() {
	if time.Since(f.shown) >= patience/10 {
		f.shown = time.Now()
		_ = os.Chtimes(f.fillingFile(), time.Time{}, f.shown) // at worst another process downloads too
	}
}

// Write takes the bytes of the download as a sign of progress.
func (f *filling) Write(data []byte) (int, error) {
	f.showProgress()
	return len(data), nil
}

// finish has download write the tree, and returns its directory. After an error, the entry is gone.
func (f *filling) finish(download func(*filling) (manifest, error)) (string, error) {
	defer f.lock.Unlock()
	saved, err := download(f)
	if err == nil {
		err = f.seal(saved)
	}
	if err != nil {
		return "", errors.Join(err, disk.Remove(string(f.entry)))
	}
	return f.tree(), nil
}

func (f *filling) expand(ctx context.Context, archive unpack.Archive) (manifest, error) {
	fetch := archive.Fetch
	archive.ReadOnly = true
	archive.Fetch = func(ctx context.Context, w io.Writer) error { return fetch(ctx, io.MultiWriter(w, f)) }
	if err := archive.Into(ctx, f.tree()); err != nil {
		return manifest{}, err
	}
	stamp, err := disk.StampOf(f.tree())
	return manifest{Stamp: stamp, Size: archive.UnpackedBytes + model.Size(archive.Files+1)*blockSize}, err
}

func (f *filling) seal(saved manifest) error {
	text, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	if err := os.WriteFile(f.fillingFile(), text, 0o600); err != nil {
		return err
	}
	return os.Rename(f.fillingFile(), f.manifest())
}
