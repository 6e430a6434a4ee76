package datadir

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"mend/internal/content/disk"
	"mend/internal/model"
	"mend/internal/wire"
)

// manifest returns the path of backup.json. Backup writes that file last, so a backup without it is incomplete.
func (d Dir) manifest() string { return filepath.Join(string(d), "backup.json") }

// Backup makes a backup at to, a new or empty directory. fill writes the database and the repositories. keys are the running
// server's keys. They replace the copies of d's key files, because they are known to decrypt the database.
func (d Dir) Backup(to Dir, keys Keys, fill func() (wire.BackupReport, error)) (report wire.BackupReport, err error) {
	inside, err := d.holds(to)
	if err != nil {
		return report, err
	} else if inside {
		return report, model.Invalid.Errorf("%s is inside the data directory", to).WithHint("choose a directory outside it")
	}
	if err := to.claim(); err != nil {
		return report, err
	}
	defer to.emptyOnFailure(&err)
	if report, err = fill(); err != nil {
		return report, err
	}
	err = d.copyKeys(to)
	for name, content := range keys {
		err = errors.Join(err, to.writeKey(name, content))
	}
	if err := errors.Join(err, to.syncAll()); err != nil {
		return report, err
	}
	manifest, err := json.Marshal(report)
	if err != nil {
		return report, err
	}
	return report, errors.Join(renameio.WriteFile(to.manifest(), manifest, 0o600), Sync(string(to)))
}

func (d Dir) holds(other Dir) (bool, error) {
	outer, outerErr := disk.Real(string(d))
	inner, innerErr := disk.Real(string(other))
	return disk.Within(outer, inner), errors.Join(outerErr, innerErr)
}

// Restoring returns the directory, in a node's cache, that holds a backup on its way into the cluster.
func (d Dir) Restoring() Dir { return Dir(filepath.Join(string(d), ".restoring")) }

// Restore copies a backup into d, a new or empty directory. It does not check that the keys decrypt the database.
func (d Dir) Restore(from Dir) (report wire.BackupReport, err error) {
	manifest, err := os.ReadFile(from.manifest())
	if errors.Is(err, fs.ErrNotExist) || err == nil && json.Unmarshal(manifest, &report) != nil {
		return report, model.Invalid.Errorf("%s is not a whole backup: it has no valid backup.json", from).WithHint("mend admin backup DIR makes one")
	} else if err != nil {
		return report, err
	}
	if inside, err := from.holds(d); err != nil {
		return report, err
	} else if inside {
		return report, model.Invalid.Errorf("%s is inside the backup", d).WithHint("give --data a directory outside it")
	}
	if err := d.claim(); err != nil {
		return report, err
	}
	defer d.emptyOnFailure(&err)
	if err := cmp.Or(os.CopyFS(d.Store(), os.DirFS(from.Store())), from.copyKeys(d), d.syncAll()); err != nil {
		return report, err
	}
	// The database comes last: without it, no server starts on what a crash left half copied.
	database, err := os.Open(from.Database())
	if err != nil {
		return report, err
	}
	defer database.Close()
	pending, err := renameio.NewPendingFile(d.Database(), renameio.WithTempDir(string(d)))
	if err != nil {
		return report, err
	}
	defer pending.Cleanup()
	if _, err := pending.ReadFrom(database); err != nil {
		return report, err
	}
	return report, errors.Join(pending.CloseAtomicallyReplace(), Sync(string(d)))
}

// claim creates d as a private directory with an empty store. It refuses a directory that is not empty.
func (d Dir) claim() error {
	entries, err := os.ReadDir(string(d))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return model.Invalid.Errorf("cannot write to %s: %v", d, err)
	}
	for _, entry := range entries {
		if entry.Name() != "lost+found" {
			return model.Conflict.Errorf("%s is not empty", d).WithHint("give a new or empty directory")
		}
	}
	if err := errors.Join(os.MkdirAll(string(d), 0o700), os.Chmod(string(d), 0o700)); err != nil {
		return model.Invalid.Errorf("cannot write to %s: %v", d, err)
	}
	return os.Mkdir(d.Store(), 0o700)
}

// emptyOnFailure removes what was written to a claimed directory, so that it can be tried again.
func (d Dir) emptyOnFailure(err *error) {
	if *err != nil {
		*err = errors.Join(*err, d.UndoCopy())
	}
}

// UndoCopy removes the files that Backup or Restore has just written to d. That loses nothing, because d was empty before.
func (d Dir) UndoCopy() (err error) {
	database := d.Database()
	for _, path := range []string{database, database + "-wal", database + "-shm", database + "-journal", d.Store(), d.Keys(), d.manifest()} {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

func (d Dir) copyKeys(to Dir) error {
	entries, err := os.ReadDir(d.Keys())
	if errors.Is(err, fs.ErrNotExist) {
		err = nil // each key is reported as missing when it is read
	}
	err = errors.Join(err, os.Mkdir(to.Keys(), 0o700))
	for _, entry := range entries {
		key, readErr := os.ReadFile(filepath.Join(d.Keys(), entry.Name()))
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(to.Keys(), entry.Name()), key, 0o600))
	}
	return err
}

func (d Dir) syncAll() error {
	return filepath.WalkDir(string(d), func(path string, entry fs.DirEntry, err error) error {
		if entry != nil && entry.Name() == "lost+found" {
			return fs.SkipDir
		}
		return errors.Join(err, Sync(path))
	})
}
