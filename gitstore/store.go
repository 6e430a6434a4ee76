// Package gitstore keeps sources as bare Git repositories that stock git can read while Mend writes.
//
// Begin with [Open] and [Store.Repo]. A [Reader] is a consistent view of one repository, and a [Stage]
// gathers one change to it. A change is one commit, whole or absent: its objects are verified into one
// packfile, the packfile and its index are synced and renamed into place, and only then does the branch move.
//
// Several servers share repositories through an [Origin]. Each opens its store with [OpenCache], and uses it in the same way.
package gitstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"mend/internal/model"
)

// A Store is a directory of repositories. Only one process may have it open.
type Store struct {
	dir  string
	disk Disk
	// origin is nil unless the store is a cache.
	origin Origin
	room   room
	totals *lru.Cache[totalsKey, Totals]
	// plainDirs holds the directories that an import took whole, and that have no link or LFS pointer.
	plainDirs *lru.Cache[totalsKey, tally]

	mu    sync.Mutex // guards repos
	repos map[model.SourceID]*Repo
}

// Open opens the store in dir, making it if need be, and deletes any unfinished files that a crash left in the staging directory.
func Open(dir string) (*Store, error) { return OpenOn(RealDisk{}, dir) }

// OpenOn is Open for a store that writes through the given disk.
func OpenOn(disk Disk, dir string) (*Store, error) {
	totals, _ := lru.New[totalsKey, Totals](1 << 16) // fails only for a size below 1
	plainDirs, _ := lru.New[totalsKey, tally](1 << 16)
	s := &Store{dir: dir, disk: disk, totals: totals, plainDirs: plainDirs, repos: map[model.SourceID]*Repo{}}
	if err := os.RemoveAll(s.staging()); err != nil {
		return nil, err
	}
	if err := makeDirs(disk, dir); err != nil {
		return nil, err
	}
	return s, os.Mkdir(s.staging(), dirMode)
}

// staging is the directory for unfinished files. It cannot clash with an organization, whose name never starts with a dot.
func (s *Store) staging() string { return filepath.Join(s.dir, ".staging") }

// Repo returns the repository of a source, whether or not it exists yet.
func (s *Store) Repo(org model.Name, id model.SourceID) *Repo {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.repos[id] == nil {
		s.repos[id] = newRepo(s, id, filepath.Join(s.dir, string(org), "repos", string(id)+".git"))
	}
	return s.repos[id]
}

// List returns the ids of the repositories that an organization has on disk.
func (s *Store) List(org model.Name) ([]model.SourceID, error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, string(org), "repos"))
	var ids []model.SourceID
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".git"); ok {
			ids = append(ids, model.SourceID(id))
		}
	}
	return ids, ignoreMissing(err)
}

// SetLinks makes <org>/<group>/ hold one symbolic link, <name>.git, for each of the given sources and
// for no other. The links are for operators; Mend never reads through them.
func (s *Store) SetLinks(org model.Name, group string, sources map[model.Name]model.SourceID) error {
	dir := filepath.Join(s.dir, string(org), group)
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return err
	}
	missing := map[string]string{}
	for name, id := range sources {
		missing[string(name)+".git"] = fmt.Sprintf("../repos/%s.git", id)
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		link := filepath.Join(dir, entry.Name())
		switch target, notLink := os.Readlink(link); {
		case notLink != nil:
		case target == missing[entry.Name()]:
			delete(missing, entry.Name())
		default:
			err = errors.Join(err, os.Remove(link))
		}
	}
	for name, target := range missing {
		err = errors.Join(err, os.Symlink(target, filepath.Join(dir, name)))
	}
	return err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
