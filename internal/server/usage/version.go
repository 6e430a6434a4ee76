package usage

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/source"
)

// A history is the commits of a source that a caller may ask about, for one path.
type history struct {
	reader *gitstore.Reader
	src    source.Source
	path   model.Path
	// received is nil for someone who may read all of the history. Others get the head, and the commits at which a launch got the path.
	received map[object.ID]bool
}

func historyFor(who access.Actor, reader *gitstore.Reader, src source.Source, path model.Path, holdings []countedHolding) history {
	h := history{reader: reader, src: src, path: path}
	if src.KeptBy(who) {
		return h
	}
	h.received = map[object.ID]bool{reader.Head(): true}
	for _, held := range holdings {
		for _, p := range held.holding {
			// An item stores one file, so a launch that got the file got the whole.
			if path.Within(p.From) || src.Kind.Titled() {
				h.received[p.Commit] = true
			}
		}
	}
	return h
}

// from yields the commits from one back.
func (h history) from(commit object.ID) iter.Seq2[gitstore.Step, error] {
	return func(yield func(gitstore.Step, error) bool) {
		for step, err := range h.reader.History(commit) {
			if (err != nil || h.received == nil || h.received[step.ID]) && !yield(step, err) {
				return
			}
		}
	}
}

// hadPathBefore reports whether the path was in the commit before step, of those that the caller may ask about.
func (h history) hadPathBefore(step gitstore.Step) (bool, error) {
	for before, err := range h.from(step.ID) {
		if err != nil {
			return false, err
		}
		if before.ID != step.ID {
			node, err := h.reader.Lookup(before.Tree, h.path)
			return !node.IsZero(), err
		}
	}
	return false, nil
}

// resolve finds rev, or the commit that was the latest at a time. Steps back count only the commits that the caller may ask about.
func (h history) resolve(rev model.Rev, at time.Time) (gitstore.Step, error) {
	prefix, back, err := rev.Split()
	if err != nil {
		return gitstore.Step{}, err
	}
	var starts []object.ID
	for step, err := range h.from(h.reader.Head()) {
		if err != nil {
			return step, err
		}
		if strings.HasPrefix(step.ID.String(), prefix) && (at.IsZero() || !step.Time.After(at)) {
			if starts = append(starts, step.ID); prefix == "" {
				break
			}
		}
	}
	if len(starts) > 1 {
		return gitstore.Step{}, model.Invalid.Errorf("several commits of %s start with %s", h.src.Ref(), prefix).WithHint("give more of the id")
	}
	for _, start := range starts {
		for step, err := range h.from(start) {
			if back--; err != nil || back < 0 {
				return step, err
			}
		}
	}
	asked := string(rev)
	if !at.IsZero() {
		asked = "as old as " + at.UTC().Format("2006-01-02 15:04 UTC")
	}
	if h.received != nil {
		return gitstore.Step{}, model.NotFound.Errorf("%s has no revision %s that a session received", h.src.Ref(), asked)
	}
	return gitstore.Step{}, model.NotFound.Errorf("%s has no revision %s", h.src.Ref(), asked).WithFields(model.CodeRevisionNeeded, h.src.Ref().Fields())
}

// A version is one content of one file.
type version struct {
	path model.Path
	blob string
}

// latestWith returns the latest commit before asked that has one of the versions, which asked must not have. It is zero if none does.
func (h history) latestWith(ctx context.Context, asked gitstore.Step, versions []version) (found object.ID, _ error) {
	if len(versions) == 0 {
		return found, nil
	}
	blobs := map[model.Path][]string{}
	for _, v := range versions {
		blobs[v.path] = append(blobs[v.path], v.blob)
	}
	later := asked
	for step, err := range h.from(asked.ID) {
		if err == nil {
			err = h.reader.Changes(step.Tree, later.Tree, func(change model.Change, before object.Node) error {
				if slices.Contains(blobs[change.Path], before.ID.String()) {
					found = step.ID
				}
				return ctx.Err()
			})
		}
		if err != nil || !found.IsZero() {
			return found, err
		}
		later = step
	}
	return found, nil
}
