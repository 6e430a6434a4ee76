package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"mend/internal/model"
)

// cacheMark returns the path of the file that makes d a node's cache. It holds the id of the cluster that the cache is of.
func (d Dir) cacheMark() string { return filepath.Join(string(d), "cache-of-cluster") }

// IsCache reports whether d belongs to a node of a cluster, and so holds only copies.
func (d Dir) IsCache() bool {
	_, err := os.Stat(d.cacheMark())
	return err == nil
}

// LockCache is Lock for a node's cache. It refuses one machine's data, which a node would take for copies and delete.
func (d Dir) LockCache() (unlock func() error, err error) {
	if err := d.checkFitForCache(); err != nil {
		return nil, err
	}
	if err := makeSynced(string(d)); err != nil {
		return nil, err
	}
	return d.hold()
}

func (d Dir) checkFitForCache() error {
	if d.Exists() || !d.IsCache() && d.CheckWhole() != nil {
		return model.Invalid.Errorf("%s holds the data of a single server, and a node needs a directory for its cache", d).
			WithHint("give --data an empty or new directory; mend admin backup and mend admin restore move the data into a cluster")
	}
	if d.IsCache() {
		return nil
	}
	return d.checkOurs()
}

// CacheFor makes d the cache of a cluster, and drops what it held for any other. The caller holds LockCache.
func (d Dir) CacheFor(cluster string) error {
	if err := d.checkFitForCache(); err != nil {
		return err
	}
	earlier, err := os.ReadFile(d.cacheMark())
	if string(earlier) == cluster || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(os.RemoveAll(d.Store()), os.RemoveAll(d.Archives()), makeSynced(string(d))); err != nil {
		return err
	}
	if err := renameio.WriteFile(d.cacheMark(), []byte(cluster), 0o600, renameio.WithTempDir(string(d))); err != nil {
		return err
	}
	return Sync(string(d))
}
