package gitstore

import (
	"context"
	"slices"

	"mend/gitstore/object"
	"mend/internal/model"
)

// A fetch is the branch's history, marked with what one client holds and wants.
type fetch struct {
	// commits are newest first, so the parent of each is the next.
	commits []*fetchCommit
	byID    map[object.ID]*fetchCommit
	// depth, unless zero, and since, in Unix seconds, limit the history that the client wants.
	depth int
	since *int64
}

type fetchCommit struct {
	id, tree object.ID
	time     int64
	// age is the commit's index in the history.
	age          int
	wanted, held bool
	// wasShallow and shallow say that the client's history stops here, before the fetch and after it.
	wasShallow, shallow bool
}

func newFetch(r *Reader) (*fetch, error) {
	f := &fetch{byID: map[object.ID]*fetchCommit{}}
	for step, err := range r.History(r.head) {
		if err != nil {
			return nil, err
		}
		commit := &fetchCommit{id: step.ID, tree: step.Tree, time: step.Time.Unix(), age: len(f.commits)}
		f.commits, f.byID[step.ID] = append(f.commits, commit), commit
	}
	return f, nil
}

func (f *fetch) oldestWant() (age int) {
	for _, commit := range f.commits {
		if commit.wanted {
			age = commit.age
		}
	}
	return age
}

// deepen moves the places where the client's history stops, and reports whether it asked for that.
// A relative depth counts from where the history stops now, and not from the wanted commits.
func (f *fetch) deepen(relative bool) bool {
	if f.depth == 0 && f.since == nil {
		return false
	}
	// left is how many more commits are within reach, the present one included.
	left, belowWant := 0, false
	for i, commit := range f.commits {
		belowWant = belowWant || commit.wanted
		switch {
		case relative && commit.wasShallow && belowWant:
			left = f.depth + 1
		case commit.wanted && (relative || f.depth == 0):
			left = len(f.commits)
		case commit.wanted:
			left = f.depth
		}
		hasParent := i+1 < len(f.commits)
		if hasParent && f.since != nil && f.commits[i+1].time < *f.since {
			left = min(left, 1)
		}
		if left > 0 {
			left--
			commit.shallow = left == 0 && hasParent
		}
	}
	return true
}

// spread extends what the client holds and wants to the ancestors of each.
func (f *fetch) spread() {
	for i, parent := range f.commits[1:] {
		child := f.commits[i]
		parent.held = parent.held || child.held && !child.wasShallow
		parent.wanted = parent.wanted || (child.wanted || child.wasShallow) && !child.shallow
	}
}

// missing lists the objects that the client lacks. Each commit is compared with a neighbour that the
// client holds or is about to, so the work follows the size of the changes.
func (f *fetch) missing(ctx context.Context, r *Reader) ([]object.ID, error) {
	f.spread()
	var base object.ID
	for _, commit := range f.commits {
		if commit.held {
			base = commit.tree
		}
	}
	var ids []object.ID
	listed := map[object.ID]bool{{}: true, base: true}
	list := func(id object.ID) {
		if !listed[id] {
			ids, listed[id] = append(ids, id), true
		}
	}
	for _, commit := range slices.Backward(f.commits) {
		if commit.held {
			base = commit.tree
		} else if commit.wanted {
			list(commit.id)
			list(commit.tree)
			err := r.diff(base, commit.tree, "", func(_ model.Path, _, after object.Node) error {
				list(after.ID)
				return ctx.Err()
			})
			if base = commit.tree; err != nil {
				return nil, err
			}
		}
	}
	return ids, nil
}
