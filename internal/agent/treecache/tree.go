package treecache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"mend/internal/content/unpack"
	"mend/internal/model"
)

// A Source is a tree to get, and what it is a version of.
type Source struct {
	unpack.Tree
	Project  model.Name
	Revision model.Revision
}

// labels name the source in an entry, the surer first: a name may mean another source in another project. They only help to
// choose a base, which the server is free to decline.
func (s Source) labels() []string {
	label := func(project model.Name) string {
		return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", project, s.Revision.Kind, s.Revision.Source, s.Revision.Part)))
	}
	return []string{label(s.Project), label("")}
}

func (e entry) labelLink(label string) string { return filepath.Join(string(e), "sources", label) }

// Get returns the directory that holds the source's tree, and keeps it for as long as the file holder exists. A tree that anything
// has altered is never returned again. If the cache has another version of the source, Get downloads only the difference.
// If another process is downloading the tree, Get waits for it, and takes over if it fails, dies or stalls.
func (c Cache) Get(ctx context.Context, source Source, holder string) (string, error) {
	tree, err := c.get(ctx, Name(source.ID.String()), holder, func(f *filling) (manifest, error) { return c.download(ctx, f, source) })
	if err != nil {
		return "", err
	}
	for _, label := range source.labels() {
		link := entry(filepath.Dir(tree)).labelLink(label)
		_, _ = os.Mkdir(filepath.Dir(link), 0o700), os.Remove(link)
		_ = os.Symlink(string(source.Key), link) // at worst the next version is downloaded whole
	}
	return tree, nil
}

// Copy writes the files of a tree that Get returned to the new directory dest, which shares nothing with the cache.
func Copy(ctx context.Context, source Source, tree, dest string) error {
	original, err := entry(filepath.Dir(tree)).local()
	if err != nil {
		return err
	}
	return source.CopyFrom(ctx, original, dest)
}

func (c Cache) download(ctx context.Context, f *filling, source Source) (manifest, error) {
	tree := source.Tree
	tree.ReadOnly = true
	tree.OnProgress = func(done model.Size) {
		if f.showProgress(); source.OnProgress != nil {
			source.OnProgress(done)
		}
	}
	// The new entry's directory holds the base, so that a killed download's claim goes with it.
	from, base := c.baseFor(source, f.name(), string(f.entry))
	if from != "" {
		defer c.Release(from.tree(), string(f.entry))
	}
	listing, err := tree.Beside(ctx, base, f.tree())
	if errors.Is(err, unpack.ErrAltered) {
		_ = os.Remove(from.manifest()) // if that fails, the next check refuses it too
		from = ""
		listing, err = tree.Beside(ctx, unpack.Base{}, f.tree())
	}
	if err != nil {
		return manifest{}, err
	}
	dirs := model.Size(len(listing.Dirs)) * blockSize
	saved := manifest{Size: tree.UnpackedBytes + model.Size(tree.Files)*blockSize + dirs, Family: filepath.Base(string(f.entry))}
	if from != "" && listing.Downloaded < tree.UnpackedBytes {
		if earlier, _, err := from.readManifest(); err == nil {
			saved.Family, saved.Generation = earlier.Family, earlier.Generation+1
			saved.Shared = model.Size(float64(saved.Size-dirs) * (1 - float64(listing.Downloaded)/float64(tree.UnpackedBytes)))
		}
	}
	return saved, f.writeListing(listing)
}

// baseFor holds the entry that the source had most recently. It returns zero values if there is none.
func (c Cache) baseFor(source Source, wanted Name, holder string) (entry, unpack.Base) {
	entries, _ := c.entries() // what cannot be read is no base
	for _, label := range source.labels() {
		var latest entry
		var at time.Time
		for _, e := range entries {
			if info, err := os.Lstat(e.labelLink(label)); err == nil && info.ModTime().After(at) && e.name() != wanted && e.sealed() {
				latest, at = e, info.ModTime()
			}
		}
		if latest == "" {
			continue
		}
		if base, err := c.openBase(latest, label, holder); err == nil {
			return latest, base
		}
		c.Release(latest.tree(), holder)
	}
	return "", unpack.Base{}
}

func (c Cache) openBase(e entry, label, holder string) (unpack.Base, error) {
	if _, err := c.holdSealed(e, holder); err != nil {
		return unpack.Base{}, err
	}
	// A check that is under way would take each new link for a change, and read the file.
	if check, started := c.checks[e]; started && !check() {
		return unpack.Base{}, unpack.ErrAltered
	}
	key, keyErr := os.Readlink(e.labelLink(label))
	local, err := e.local()
	return unpack.Base{Local: local, Key: model.ArchiveKey(key)}, errors.Join(keyErr, err)
}
