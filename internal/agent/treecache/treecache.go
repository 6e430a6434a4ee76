// Package treecache keeps unpacked read-only sources, for launches to mount instead of download.
//
//	<name>.<id>/tree       the files; those that did not change are hard links to an earlier entry's
//	<name>.<id>/listing    what the tree should hold, for checking it and for building on it
//	<name>.<id>/filling    locked during the download, and touched as that advances; it then becomes the seal
//	<name>.<id>/seal       the manifest, written last; its modification time is that of the last use
//	<name>.<id>/holders/   links to files; an entry stays while any of them exists
//	<name>.<id>/sources/   for each source that had this tree, a link whose target is its key in the latest such launch
//
// An entry is named for its tree's verified id, so no server can choose what another's sessions get. One that came as an
// archive is named for the archive's verified hash, and has neither a listing nor sources.
package treecache

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"mend/internal/content/disk"
	"mend/internal/content/unpack"
	"mend/internal/model"
)

// DefaultLimit is the size past which entries that no workspace holds are dropped.
const DefaultLimit model.Size = 2 << 30

// blockSize is about what a file costs a disk beyond its content.
const blockSize = 4 << 10

// A Cache may be shared by any number of processes.
type Cache struct {
	Dir   string
	Limit model.Size
	// OnWait, if set, is called when Get starts to wait for another's download.
	OnWait func()
	// checks wait for the answers that Expecting has asked for.
	checks map[entry]func() bool
}

// Expecting starts to check the trees that are likely to be wanted, so that this overlaps the work before a
// delivery. Use the returned Cache for one delivery only: it does not look at those trees again.
func (c Cache) Expecting(sources []model.PlanSource) Cache {
	entries, _ := c.entries() // Get reports a cache that cannot be read
	c.checks = map[entry]func() bool{}
	for _, e := range entries {
		if slices.ContainsFunc(sources, func(source model.PlanSource) bool { return NameOf(source) == e.name() }) {
			if saved, _, err := e.readManifest(); err == nil {
				check := sync.OnceValue(func() bool { return e.unchanged(saved) })
				c.checks[e] = check
				go check()
			}
		}
	}
	return c
}

func (c Cache) unchanged(e entry, saved manifest) bool {
	if check, started := c.checks[e]; started {
		return check()
	}
	return e.unchanged(saved)
}

type manifest struct {
	// Stamp is set if the tree came as an archive.
	Stamp disk.Stamp `json:"stamp,omitempty"`
	// Size is what the tree would take of the disk if it shared nothing.
	Size model.Size `json:"size"`
	// Family is the same for all entries that may share files. Generation counts the bases that this one was built on, one upon
	// another, and Shared is the part of Size that the last of them has too.
	Family     string     `json:"family,omitempty"`
	Generation int        `json:"generation,omitempty"`
	Shared     model.Size `json:"shared,omitempty"`
}

// A Name is the hash, in hexadecimal, by which a source's content is verified.
type Name string

// NameOf returns the hash of a source's archive, or the id of its tree if the plan has no archive for it.
func NameOf(source model.PlanSource) Name { return Name(cmp.Or(source.SHA256, source.Tree.String())) }

// An entry is the path of one's directory.
type entry string

func (e entry) tree() string     { return filepath.Join(string(e), "tree") }
func (e entry) manifest() string { return filepath.Join(string(e), "seal") }
func (e entry) holders() string  { return filepath.Join(string(e), "holders") }

func (e entry) name() Name {
	name, _, _ := strings.Cut(filepath.Base(string(e)), ".")
	return Name(name)
}

// GetArchive is Get for a source that comes as an archive.
func (c Cache) GetArchive(ctx context.Context, archive unpack.Archive, holder string) (string, error) {
	if len(archive.SHA256) != 64 || strings.Trim(archive.SHA256, "0123456789abcdef") != "" {
		return "", model.Invalid.Errorf("%q is not a SHA-256", model.Shorten(archive.SHA256, 80))
	}
	return c.get(ctx, Name(archive.SHA256), holder, func(f *filling) (manifest, error) { return f.expand(ctx, archive) })
}

// get calls download unless the cache has an intact entry of that name, or another process is making one.
func (c Cache) get(ctx context.Context, name Name, holder string, download func(*filling) (manifest, error)) (string, error) {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return "", err
	}
	var refused []entry
	for {
		switch next, err := c.choose(name, holder, refused); {
		case err != nil:
			return "", err
		case next.fill != nil:
			return next.fill.finish(download)
		case next.await != "":
			if c.OnWait != nil {
				c.OnWait()
			}
			if err := next.await.await(ctx); err != nil {
				return "", err
			}
		case c.reuse(next.reuse, holder):
			return next.reuse.tree(), nil
		default:
			refused = append(refused, next.reuse)
		}
	}
}

// Find is Get for a tree that is cached already. It neither downloads nor waits.
func (c Cache) Find(name Name, holder string) (tree string, found bool) {
	entries, _ := c.entries() // what cannot be read is not found
	for _, e := range entries {
		if e.name() == name && c.reuse(e, holder) {
			return e.tree(), true
		}
	}
	return "", false
}

// A choice is the next step towards a tree. One field is set.
type choice struct {
	reuse, await entry
	fill         *filling
}

// choose holds the cache's lock, so that of all who find a tree missing, only one starts to download it.
func (c Cache) choose(name Name, holder string, refused []entry) (next choice, err error) {
	err = c.locked(func() error {
		entries, err := c.entries()
		if err != nil {
			return err
		}
		for _, e := range entries {
			if e.name() != name || slices.Contains(refused, e) {
				continue
			}
			// Look for the download before its manifest: in the other order, one that ends in between would be missed.
			if e.fillState() == advancing {
				next.await = e
			} else if e.sealed() {
				next = choice{reuse: e}
				return nil
			}
		}
		if next.await == "" {
			next.fill, err = c.startFilling(name, holder)
		}
		return err
	})
	return next, err
}

// holdSealed holds an entry, unless it is unfinished or has been dropped.
func (c Cache) holdSealed(e entry, holder string) (saved manifest, err error) {
	err = c.locked(func() (err error) {
		if saved, _, err = e.readManifest(); err != nil {
			return err
		}
		return e.hold(holder)
	})
	return saved, err
}

func (c Cache) reuse(e entry, holder string) bool {
	saved, err := c.holdSealed(e, holder)
	if err != nil {
		return false
	}
	if !c.unchanged(e, saved) {
		// Running sessions may have it mounted, so it is only marked as broken. If that fails, the next check refuses it too.
		_ = errors.Join(os.Remove(e.manifest()), os.Remove(e.holderLink(holder)))
		return false
	}
	return os.Chtimes(e.manifest(), time.Time{}, time.Now()) == nil
}

// Intact reports whether a tree that Get returned is still as it was then.
func (c Cache) Intact(tree string) bool {
	e := entry(filepath.Dir(tree))
	saved, _, err := e.readManifest()
	return err == nil && e.unchanged(saved)
}

// Release ends a holder's claim on a tree that Get returned.
func (c Cache) Release(tree, holder string) {
	if disk.Within(c.Dir, tree) {
		_ = os.Remove(entry(filepath.Dir(tree)).holderLink(holder)) // at worst it stays for as long as the holder
	}
}

// locked orders making and holding an entry against removing it.
func (c Cache) locked(do func() error) error {
	lock := flock.New(filepath.Join(c.Dir, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(do(), lock.Unlock())
}

func (c Cache) entries() ([]entry, error) {
	found, err := os.ReadDir(c.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var entries []entry
	for _, f := range found {
		if f.IsDir() {
			entries = append(entries, entry(filepath.Join(c.Dir, f.Name())))
		}
	}
	return entries, err
}

func (e entry) sealed() bool {
	_, err := os.Stat(e.manifest())
	return err == nil
}

func (e entry) readManifest() (saved manifest, used time.Time, err error) {
	text, err := os.ReadFile(e.manifest())
	if err != nil {
		return manifest{}, used, err
	}
	info, err := os.Stat(e.manifest())
	if err := errors.Join(err, json.Unmarshal(text, &saved)); err != nil {
		return manifest{}, used, err
	}
	return saved, info.ModTime(), nil
}

func (e entry) holderLink(holder string) string {
	return filepath.Join(e.holders(), filepath.Base(holder))
}

func (e entry) hold(holder string) error {
	if err := os.MkdirAll(e.holders(), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(holder, e.holderLink(holder)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (e entry) held() bool {
	if state := e.fillState(); state != notFilling {
		return state != abandoned
	}
	links, _ := os.ReadDir(e.holders()) // no directory, no holders
	return slices.ContainsFunc(links, func(link fs.DirEntry) bool {
		_, err := os.Stat(e.holderLink(link.Name()))
		return !errors.Is(err, fs.ErrNotExist)
	})
}
