// Package datadir knows the layout of a server's data directory, and keeps a second process out of it.
package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"mend/internal/model"
)

// A Dir is the absolute path of a data directory.
type Dir string

// Database returns the path of the SQLite file.
func (d Dir) Database() string { return filepath.Join(string(d), "mend.db") }

// Store returns the directory of repositories.
func (d Dir) Store() string { return filepath.Join(string(d), "store") }

// Archives returns the directory of the archive cache.
func (d Dir) Archives() string { return filepath.Join(string(d), "archives") }

// CheckoutRecords returns the directory that records where the checkouts are and which files they held. Backups leave it out, so
// that a restored server never touches the original server's checkouts.
func (d Dir) CheckoutRecords() string { return filepath.Join(string(d), "checkout-records") }

// DefaultCheckouts returns the default directory for checkouts. It is beside d, so that users can be let into it but not into d.
func (d Dir) DefaultCheckouts() string { return filepath.Clean(string(d)) + "-checkouts" }

// Keys returns the directory of the server's own keys.
func (d Dir) Keys() string { return filepath.Join(string(d), "keys") }

// HostKey returns the path of the SSH host key.
func (d Dir) HostKey() string { return d.KeyFile(SSHHostKey) }

// Exists reports whether a server has ever started here.
func (d Dir) Exists() bool {
	_, err := os.Stat(d.Database())
	return !errors.Is(err, fs.ErrNotExist)
}

// ErrInUse reports a data directory that another process holds.
var ErrInUse = errors.New("the data directory is in use")

// Lock makes the directory if need be, closes it to other users, and holds it until unlock is called or
// the process ends.
func (d Dir) Lock() (unlock func() error, err error) {
	if d.IsCache() {
		// ErrInUse comes first, because it tells mend admin that it can ask the running node.
		if unlock, err = d.hold(); err != nil {
			return nil, err
		}
		return nil, errors.Join(model.Invalid.Errorf("%s is the cache of a cluster's node, and holds no data of its own", d).
			WithHint("give --database, --bucket and --keys, or another --data"), unlock())
	}
	if err := d.checkOurs(); err != nil {
		return nil, err
	}
	if err := makeSynced(d.Keys()); err != nil {
		return nil, err
	}
	return d.hold()
}

func (d Dir) hold() (unlock func() error, err error) {
	if err := os.Chmod(string(d), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(string(d), "mend.lock"))
	if held, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, ErrInUse
	}
	return lock.Unlock, nil
}

// makeSynced is os.MkdirAll for private directories, with each new name synced into its parent.
func makeSynced(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := makeSynced(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return Sync(parent)
}

// checkOurs refuses a directory that holds other things, which a mistyped path would otherwise take over.
func (d Dir) checkOurs() error {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var stranger string
	for _, entry := range entries {
		switch name := entry.Name(); name {
		case "mend.db", "mend.lock":
			return nil
		case "keys", "lost+found", ".DS_Store":
		default:
			stranger = name
		}
	}
	if stranger != "" {
		return model.Invalid.Errorf("%s is not Mend's data directory: it holds %q and no mend.db", d, stranger).
			WithHint("give --data an empty or new directory")
	}
	return err
}

// CheckWhole returns an error if d has repositories but no database. A server would otherwise start there as if it were new.
func (d Dir) CheckWhole() error {
	if info, err := os.Stat(d.Database()); err == nil && info.Size() > 0 {
		return nil
	}
	repos, err := fs.Glob(os.DirFS(d.Store()), "*/repos/*.git")
	if len(repos) > 0 {
		return model.Damaged.Errorf("%s holds repositories, but its mend.db is missing or empty", d).WithHint("put the database back, or restore a backup")
	}
	return err
}

// Sync calls fsync on a file or a directory.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
