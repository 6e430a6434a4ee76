package gitstore

import (
	"context"
	"maps"
	"slices"

	"mend/gitstore/object"
	"mend/internal/model"
)

// A tally is what a directory counts against the limits of an import.
type tally struct {
	entries, files int
	size           model.Size
	// special counts links and LFS pointers, which every import must see: a link may lead out once another changes, and a
	// pointer is reported.
	special int
}

func (t tally) plus(u tally) tally {
	return tally{t.entries + u.entries, t.files + u.files, t.size + u.size, t.special + u.special}
}

func (t tally) minus(u tally) tally {
	return tally{t.entries - u.entries, t.files - u.files, t.size - u.size, t.special - u.special}
}

// importDir imports a directory. before is the base's directory at the same path, or zero. If that is the same one, and an
// earlier import found only plain files in it, it is counted without being read.
func (im *importer) importDir(ctx context.Context, id, before object.ID, dir model.Path) (object.ID, error) {
	key, plain := totalsKey{im.stage.repo.id, id}, im.stage.repo.store.plainDirs
	if id == before {
		if known, ok := plain.Get(key); ok {
			im.tally = im.plus(known)
			return id, im.checkTally()
		}
	}
	start := im.tally
	imported, err := im.importTree(ctx, id, before, dir)
	if own := im.minus(start); err == nil && imported == id && own.special == 0 {
		plain.Add(key, own)
	}
	return imported, err
}

// allow lets the import use an object of the base, and applies the deltas that were made against it.
func (im *importer) allow(ctx context.Context, id object.ID) error {
	im.base[id] = true
	if len(im.packfile.onID[id]) == 0 {
		return nil
	}
	return im.packfile.applyDeltasToStored(ctx, im.stage, id)
}

// enterBase allows the entries of a directory of the base, and returns its directories by name.
func (im *importer) enterBase(ctx context.Context, dir object.ID) (map[string]object.ID, error) {
	if dir.IsZero() {
		return nil, nil
	}
	entries, err := im.stage.Tree(dir)
	if err != nil {
		return nil, err
	}
	dirs := map[string]object.ID{}
	for _, e := range entries {
		if e.Mode == object.ModeSubmodule {
			continue
		}
		if e.IsDir() {
			dirs[e.Name] = e.ID
		}
		if err := im.allow(ctx, e.ID); err != nil {
			return nil, err
		}
	}
	return dirs, nil
}

// seek allows all of the base, once, if an object is neither sent nor allowed so far. That is so for a file that has moved.
func (im *importer) seek(ctx context.Context, id object.ID) error {
	if _, sent := im.packfile.objects[id]; sent || im.base[id] || im.unwalked.IsZero() {
		return nil
	}
	reached := reachSet{reader: im.stage.Reader, set: map[object.ID]bool{}}
	if err := reached.addNode(ctx, object.Node{Mode: object.ModeDir, ID: im.unwalked}); err != nil {
		return err
	}
	im.base, im.unwalked = reached.set, object.ID{}
	for _, id := range slices.Collect(maps.Keys(im.packfile.onID)) {
		if !im.base[id] {
			continue // another delta may yet make it; if none does, what needs it is reported as missing
		}
		if err := im.allow(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) onlyInBase(id object.ID) bool {
	_, sent := im.packfile.objects[id]
	return !sent && im.base[id]
}

// find returns the entry of an object that the import needs. That of an object in the base has no place in the packfile, but
// says all else, so that the same rules apply whether or not the object was sent.
func (im *importer) find(ctx context.Context, id object.ID, kind object.Type) (e fetchedEntry, err error) {
	if err := im.seek(ctx, id); err != nil {
		return e, err
	}
	if !im.onlyInBase(id) {
		return im.packfile.find(id, kind)
	}
	if e.kind, e.size, err = im.stage.stat(id); err != nil {
		return e, err
	}
	if e.kind != kind {
		return e, im.packfile.malformed("object %s is a %s, not a %s", id, e.kind, kind)
	}
	if kind == object.TypeBlob && e.size <= maxLFSPointer {
		var content []byte
		content, err = im.stage.Blob(id)
		e.lfsPointer = isLFSPointer(content)
	}
	return e, err
}

// loadStored returns the content of an object in the repository, whose size the caller has bounded.
func (im *importer) loadStored(id object.ID, kind object.Type) ([]byte, error) {
	return parse(im.stage.Reader, id, kind, func(content []byte) ([]byte, error) { return content, nil })
}
