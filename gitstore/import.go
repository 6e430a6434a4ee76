package gitstore

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"mend/gitstore/object"
	"mend/internal/model"
)

// maxLinkTarget is the longest target of a symbolic link that macOS allows, in bytes. Linux allows more.
const maxLinkTarget = 1023

// An Import asks for one directory of one commit in another repository's packfile.
type Import struct {
	Pack   io.Reader
	Commit object.ID
	Path   model.Path
	// Base, if set, is a tree of the repository whose objects the packfile may leave out, or use as the bases of deltas.
	// It may use no other: the repository also holds earlier trees, other upstreams' files, and what a purge is about to erase.
	Base object.ID
	// Progress is called for every object, so the caller should limit how often it shows the text.
	Progress func(text string)
}

// Import stages the requested directory, within the limits of a reference. It leaves out submodules, unsafe names and unsafe
// links, and returns them as gaps. It verifies all that it reads. If nothing is left out, the tree keeps its id.
func (s *Stage) Import(ctx context.Context, req Import) (object.ID, model.Gaps, error) {
	packfile, err := newFetchedPackfile(s.repo.store, fromUpstream, req.Progress)
	if err != nil {
		return object.ID{}, nil, err
	}
	defer packfile.discard()
	if err := packfile.receive(ctx, req.Pack); err != nil {
		return object.ID{}, nil, err
	}
	if err := packfile.applyDeltas(ctx, s.Has); err != nil {
		return object.ID{}, nil, err
	}
	im := importer{
		stage: s, packfile: packfile, policy: model.Reference.Policy(),
		trees: map[object.ID]object.Tree{}, links: map[model.Path]string{}, base: map[object.ID]bool{}, unwalked: req.Base,
	}
	if !req.Base.IsZero() {
		if err := im.allow(ctx, req.Base); err != nil {
			return object.ID{}, nil, err
		}
	}
	req.Progress("checking files")
	tree, err := im.root(ctx, req.Commit, req.Path)
	if err == nil {
		tree, err = im.importDir(ctx, tree, req.Base, "")
	}
	if err == nil {
		tree, err = im.stage.dropEscapingLinks(ctx, tree, im.links, func(path model.Path) { im.omissions.Add(model.OmitUnsafeLink, path) })
	}
	return tree, im.omissions, err
}

type importer struct {
	stage    *Stage
	packfile *fetchedPackfile
	policy   model.Policy
	trees    map[object.ID]object.Tree
	// base holds the ids that are known to be Import.Base or under it. unwalked is Import.Base until base holds them all.
	base     map[object.ID]bool
	unwalked object.ID
	// links maps the path of each link to its target.
	links     map[model.Path]string
	omissions model.Gaps

	// The tally counts a directory each time that it appears, because a small packfile can repeat one directory to make a huge tree.
	tally
	// held is the memory that trees and links take.
	held model.Size
}

func (im *importer) checkTally() error {
	if im.entries > maxFetchedObjects {
		return model.OverLimit.Errorf("a reference holds at most %s and %s, and this would be more",
			model.Count(im.policy.MaxFiles, "file"), model.Count(maxFetchedObjects-im.policy.MaxFiles, "directory"))
	}
	return im.policy.CheckTotals(im.files, im.size)
}

func (im *importer) countMemory(size int64) error {
	if im.held += model.Size(size); im.held > maxFetchMemory {
		return model.OverLimit.Errorf("the upstream's directories and links take more than the limit of %s", maxFetchMemory)
	}
	return nil
}

func (im *importer) load(ctx context.Context, id object.ID, kind object.Type) ([]byte, error) {
	e, err := im.find(ctx, id, kind)
	if err == nil {
		err = im.countMemory(e.size)
	}
	if err != nil {
		return nil, err
	}
	if im.onlyInBase(id) {
		return im.loadStored(id, kind)
	}
	return im.packfile.load(e)
}

func (im *importer) tree(ctx context.Context, id object.ID) (object.Tree, error) {
	if tree, ok := im.trees[id]; ok || id == object.EmptyTree() {
		return tree, nil
	}
	content, err := im.load(ctx, id, object.TypeTree)
	if err != nil {
		return nil, err
	}
	if im.trees[id], err = object.ParseTree(content); err != nil {
		return nil, im.packfile.malformed("tree %s: %v", id, err)
	}
	return im.trees[id], nil
}

func (im *importer) root(ctx context.Context, commit object.ID, dir model.Path) (object.ID, error) {
	content, err := im.load(ctx, commit, object.TypeCommit)
	if err != nil {
		return object.ID{}, err
	}
	parsed, err := object.ParseCommit(content)
	if err != nil {
		return object.ID{}, im.packfile.malformed("commit %s: %v", commit, err)
	}
	at := parsed.Tree
	for name := range strings.FieldsFuncSeq(string(dir), func(r rune) bool { return r == '/' }) {
		entries, err := im.tree(ctx, at)
		if err != nil {
			return at, err
		}
		i := slices.IndexFunc(entries, func(e object.TreeEntry) bool { return e.Name == name && e.IsDir() })
		if i < 0 {
			return at, model.NotFound.Errorf("the upstream's commit %s has no directory %q", commit.Short(), dir)
		}
		at = entries[i].ID
	}
	return at, nil
}

func (im *importer) importTree(ctx context.Context, id, before object.ID, dir model.Path) (object.ID, error) {
	if ctx.Err() != nil {
		return id, context.Cause(ctx)
	}
	entries, err := im.tree(ctx, id)
	if err != nil {
		return id, err
	}
	im.entries += len(entries)
	if err := im.checkTally(); err != nil {
		return id, err
	}
	dirsBefore, err := im.enterBase(ctx, before)
	if err != nil {
		return id, err
	}
	kept, seen := make(object.Tree, 0, len(entries)), make(map[string]bool, len(entries))
	for _, e := range entries {
		path := dir.Join(e.Name)
		if !model.SafeName(e.Name) || seen[e.Name] {
			im.omissions.Add(model.OmitUnsafeName, path)
			continue
		}
		seen[e.Name] = true
		if e.Node, err = im.importEntry(ctx, e.Node, dirsBefore[e.Name], path); err != nil {
			return id, err
		}
		if !e.IsZero() {
			kept = append(kept, e)
		}
	}
	return im.stage.PutTree(kept), nil
}

// importEntry imports one tree entry. It returns the zero node if the entry is left out.
func (im *importer) importEntry(ctx context.Context, node object.Node, dirBefore object.ID, path model.Path) (_ object.Node, err error) {
	if err := path.CheckLimits(); err != nil {
		return node, err
	}
	switch node.Mode {
	case object.ModeSubmodule:
		im.omissions.Add(model.OmitSubmodule, path)
		return object.Node{}, nil
	case object.ModeDir:
		if node.ID, err = im.importDir(ctx, node.ID, dirBefore, path); node.ID == object.EmptyTree() {
			node = object.Node{}
		}
		return node, err
	}
	e, err := im.find(ctx, node.ID, object.TypeBlob)
	if err != nil {
		return node, err
	}
	if node.Mode == object.ModeSymlink || e.lfsPointer {
		im.special++
	}
	if node.Mode == object.ModeSymlink {
		if usable, err := im.recordLink(ctx, node.ID, e, path); !usable {
			return object.Node{}, err
		}
	} else if e.lfsPointer {
		im.omissions.Add(model.OmitLFS, path)
	}
	im.files, im.size = im.files+1, im.size+model.Size(e.size)
	if err := im.checkTally(); err != nil || im.stage.Has(node.ID) {
		return node, err
	}
	return node, im.packfile.copyTo(im.stage.writer, node.ID, e)
}

// recordLink records a symlink's target. If that is empty, too long or unprintable, it records a gap and reports false.
func (im *importer) recordLink(ctx context.Context, id object.ID, e fetchedEntry, path model.Path) (usable bool, err error) {
	var target []byte
	if e.size <= maxLinkTarget {
		if target, err = im.load(ctx, id, object.TypeBlob); err != nil {
			return false, err
		}
	}
	if len(target) == 0 || !model.Printable(string(target)) {
		im.omissions.Add(model.OmitUnsafeLink, path)
		return false, nil
	}
	im.links[path] = string(target)
	return true, im.countMemory(int64(len(path)))
}

// dropEscapingLinks removes the symlinks that lead out of tree. It repeats, because removing one can change where another leads.
func (s *Stage) dropEscapingLinks(ctx context.Context, tree object.ID, links map[model.Path]string, dropped func(model.Path)) (object.ID, error) {
	readlink := func(path model.Path) (string, bool) {
		target, ok := links[path]
		return target, ok
	}
	var patch Patch
	for {
		var escaping []model.Path
		for _, path := range slices.Sorted(maps.Keys(links)) {
			if ctx.Err() != nil {
				return tree, context.Cause(ctx)
			}
			if model.LinkEscapes(path, readlink) {
				escaping = append(escaping, path)
			}
		}
		if len(escaping) == 0 {
			return s.Apply(tree, &patch)
		}
		for _, path := range escaping {
			delete(links, path)
			dropped(path)
			if err := patch.Set(path, object.Node{}); err != nil {
				return tree, err
			}
		}
	}
}
