package gitstore

import (
	"cmp"
	"context"
	"slices"

	"mend/gitstore/object"
	"mend/internal/model"
)

const (
	// An old version is a delta against the next newer one, but every deltaRun-th is against the one deltaRun versions newer, and
	// every versionsPerWhole-th is whole. So no read applies more than 2*deltaRun deltas, however long the history is.
	deltaRun         = 32
	versionsPerWhole = deltaRun * deltaRun
)

// A placement is an object's place in a packfile that is about to be written.
type placement struct {
	id object.ID
	// base is the newer version against which to try a delta, or nil.
	base *placement
	// age counts the versions since the whole one that the deltas lead to. family tells one such whole version from another.
	age, family int
	// runStart is the nearest version, this one or newer, whose age is a multiple of deltaRun.
	runStart *placement
}

// A layout decides the order of a packfile's objects, and their bases.
type layout struct {
	unplaced map[object.ID]bool
	placed   map[object.ID]*placement
	order    []*placement
}

// layOut places each of ids once. The present tree is whole and comes first, in Git's order. Each base comes before its deltas,
// and the versions of one path are together, so that reading them in order applies each delta once.
func (r *Reader) layOut(ctx context.Context, ids []object.ID) ([]*placement, error) {
	l := &layout{unplaced: make(map[object.ID]bool, len(ids)), placed: make(map[object.ID]*placement, len(ids))}
	for _, id := range ids {
		l.unplaced[id] = true
	}
	// Damage only ends the search for bases: it may be in a packfile that is not being rewritten.
	if err := l.placeHistory(ctx, r); err != nil && model.KindOf(err) != model.Damaged {
		return nil, err
	}
	for _, id := range ids {
		l.place(id, object.ID{})
	}
	group := func(p *placement) int {
		if p.base == nil {
			return -1
		}
		return p.family
	}
	slices.SortStableFunc(l.order, func(a, b *placement) int { return cmp.Compare(group(a), group(b)) })
	return l.order, nil
}

// placeHistory goes back from the head, and places each file and directory after the one that took its path.
func (l *layout) placeHistory(ctx context.Context, r *Reader) error {
	childTree := map[object.ID]object.ID{}
	for commit, err := range r.ancestors(r.head, map[object.ID]bool{}) {
		if err != nil || len(l.unplaced) == 0 {
			return err
		}
		newer := childTree[commit.ID]
		delete(childTree, commit.ID)
		for _, parent := range commit.parents {
			childTree[parent] = commit.Tree
		}
		l.place(commit.ID, object.ID{})
		l.place(commit.Tree, newer)
		err := r.diff(commit.Tree, newer, "", func(_ model.Path, before, after object.Node) error {
			l.place(before.ID, after.ID)
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// place adds an object that is still unplaced, as the version before newer if the packfile has that.
func (l *layout) place(id, newer object.ID) {
	if !l.unplaced[id] {
		return
	}
	delete(l.unplaced, id)
	p := &placement{id: id, family: len(l.order)}
	p.runStart = p
	if next := l.placed[newer]; next != nil && next.age+1 < versionsPerWhole {
		p.age, p.family, p.base = next.age+1, next.family, next.runStart
		if p.age%deltaRun != 0 {
			p.base, p.runStart = next, next.runStart
		}
	}
	l.placed[id], l.order = p, append(l.order, p)
}
