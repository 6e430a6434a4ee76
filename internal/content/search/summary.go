package search

import (
	"context"
	"errors"
	"io/fs"

	"mend/gitstore/object"
	"mend/internal/model"
)

// The memory that a path and a blob take in a Summary beside their own bytes, with room for slices and maps to grow.
const pathOverhead, blobOverhead = 64, 160

// A Summary is what a search can know of one tree without reading it. All of it follows from ids of content, so it is
// never wrong, even for another tree. It does not change once it is made. The zero Summary knows nothing.
type Summary struct {
	// tree is the tree whose entries are listed, and is zero if none's are.
	tree    object.ID
	entries []entry
	blobs   map[object.ID]blobSummary
	size    model.Size
	// complete is false if something did not fit, or could not be read.
	complete bool
}

// An entry is anything in a tree but a directory.
type entry struct {
	path model.Path
	node object.Node
}

// A blobSummary has either filters, or the reason why the blob's lines are not searched.
type blobSummary struct {
	filters      filters
	skipped      error
	defeatsClues bool
}

var errNoRoom = errors.New("the index is full")

// summarize makes a Summary that takes at most room. It reads only the blobs that earlier lacks.
func summarize(ctx context.Context, store Store, tree object.ID, earlier Summary, room model.Size) Summary {
	s := Summary{tree: tree, blobs: map[object.ID]blobSummary{}, complete: true}
	fits := func(bytes int) bool {
		if s.size+model.Size(bytes) > room {
			return false
		}
		s.size += model.Size(bytes)
		return true
	}
	err := store.Walk(tree, "", func(path model.Path, node object.Node) error {
		if !node.IsDir() {
			if !fits(pathOverhead + len(path)) {
				return errNoRoom
			}
			s.entries = append(s.entries, entry{path, node})
		}
		return ctx.Err()
	})
	if err != nil {
		return Summary{}
	}
	reader := scanner{matcher: newMatcher(Query{})}
	for _, e := range s.entries {
		if _, done := s.blobs[e.node.ID]; done || !e.node.Mode.IsFile() {
			continue
		}
		b, known := earlier.blobs[e.node.ID]
		if !known {
			switch text, err := reader.read(store, e.node.ID); {
			case err == nil:
				b.filters, b.defeatsClues = newFilters(reader.fold(text)), defeatsClues(text)
			case errors.Is(err, errBinary), errors.Is(err, errTooLarge):
				b.skipped = err
			default:
				s.complete = false // so each search reads the blob, and reports the failure
				continue
			}
		}
		if ctx.Err() != nil || !fits(blobOverhead+b.filters.size()) {
			s.complete = false
			break
		}
		s.blobs[e.node.ID] = b
	}
	return s
}

// walk is like the Walk of the tree's store, but may leave out directories.
func (t Tree) walk(visit func(model.Path, object.Node) error) error {
	if t.ID.IsZero() || t.ID != t.Summary.tree {
		return t.Store.Walk(t.ID, "", visit)
	}
	for _, e := range t.Summary.entries {
		if err := visit(e.path, e.node); errors.Is(err, fs.SkipAll) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// rulesOut reports whether a blob need not be read. If that is because it is not searched, skipped says why.
func (s Summary) rulesOut(id object.ID, m *matcher) (out bool, skipped error) {
	b, known := s.blobs[id]
	if !known || b.defeatsClues && m.pattern != nil {
		return false, nil
	}
	return b.skipped != nil || !m.clue.mayBeIn(b.filters), b.skipped
}
