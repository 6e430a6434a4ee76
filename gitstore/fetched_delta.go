package gitstore

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"mend/gitstore/object"
	"mend/internal/model"
)

// A pendingDelta is a delta with the content that it applies to.
type pendingDelta struct {
	fetchedEntry
	base *deltaBase
}

type deltaBase struct {
	loadedObject
	// waiting counts the deltas that have not yet been applied to this base.
	waiting int
	// depth is the place of those deltas in their chain, from 1.
	depth int
}

// applyDeltas turns every delta into a whole object. It goes depth first, so each base is decompressed once and freed after
// its last delta. stored reports the objects that the repository already has; see keep.
func (f *fetchedPackfile) applyDeltas(ctx context.Context, stored func(object.ID) bool) error {
	for _, id := range slices.Collect(maps.Keys(f.objects)) {
		root := f.objects[id]
		if len(f.onOffset[root.offset])+len(f.onID[id]) == 0 {
			continue
		}
		if model.Size(root.size) > maxFetchMemory {
			f.skippedDelta = true
			continue
		}
		content, err := f.load(root)
		if err != nil {
			return err
		}
		if err := f.applyDeltasTo(ctx, id, root.offset, loadedObject{root.kind, content}, stored); err != nil {
			return err
		}
	}
	return nil
}

// applyDeltasToStored applies the deltas of a thin packfile whose base is in the repository. The caller has checked that the
// sender may use that object.
func (f *fetchedPackfile) applyDeltasToStored(ctx context.Context, stage *Stage, id object.ID) error {
	kind, size, err := stage.stat(id)
	if err != nil {
		return err
	}
	// Count the base too, or a small packfile could have the server read the whole history.
	if err := f.countExpanded(size); err != nil {
		return err
	}
	if model.Size(size) > maxFetchMemory {
		f.skippedDelta = true
		return nil
	}
	content := bytes.NewBuffer(make([]byte, 0, size))
	if err := stage.write(content, id, kind); err != nil {
		return err
	}
	return f.applyDeltasTo(ctx, id, 0, loadedObject{kind, content.Bytes()}, stage.Has)
}

// applyDeltasTo applies the deltas of one whole object, and theirs in turn. offset is 0 for an object outside the packfile.
func (f *fetchedPackfile) applyDeltasTo(ctx context.Context, id object.ID, offset int64, base loadedObject, stored func(object.ID) bool) error {
	stack, held := f.pushDeltas(nil, id, offset, base, 1), int64(len(base.content))
	for ; len(stack) > 0; f.applied++ {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		f.progress(fmt.Sprintf("resolving deltas, %d%%", 100*f.applied/f.deltas))
		next := stack[len(stack)-1]
		stack = slices.Delete(stack, len(stack)-1, len(stack))
		if next.base.depth > maxDeltaDepth {
			return model.OverLimit.Errorf("%s sent a chain of more than %s", f.name, model.Count(maxDeltaDepth, "delta"))
		}
		result, fits, err := f.applyDelta(next, int64(maxFetchMemory)-held)
		if err != nil {
			return err
		}
		if next.base.waiting--; next.base.waiting == 0 {
			held -= int64(len(next.base.content))
		}
		if !fits {
			f.skippedDelta = true
			continue
		}
		id, err := f.keep(result, stored)
		if err != nil {
			return err
		}
		before := len(stack)
		if stack = f.pushDeltas(stack, id, next.offset, result, next.base.depth+1); len(stack) > before {
			held += int64(len(result.content))
		}
	}
	return nil
}

// pushDeltas moves the deltas that apply to an object on to the stack.
func (f *fetchedPackfile) pushDeltas(stack []pendingDelta, id object.ID, offset int64, o loadedObject, depth int) []pendingDelta {
	deltas := slices.Concat(f.onOffset[offset], f.onID[id])
	delete(f.onOffset, offset)
	delete(f.onID, id)
	base := &deltaBase{o, len(deltas), depth}
	for _, e := range deltas {
		stack = append(stack, pendingDelta{e, base})
	}
	return stack
}

// applyDelta returns the object that a delta makes of its base. fits is false if the delta and its result need more than room bytes.
func (f *fetchedPackfile) applyDelta(d pendingDelta, room int64) (result loadedObject, fits bool, err error) {
	if d.size > room {
		return result, false, nil
	}
	delta, err := f.load(d.fetchedEntry)
	if err != nil {
		return result, false, err
	}
	size, ok := deltaResultSize(delta)
	if !ok {
		return result, false, f.malformed("a delta declares no size")
	}
	if err := f.countExpanded(size); err != nil || size > room-d.size {
		return result, false, err
	}
	content, err := packfile.PatchDelta(d.base.content, delta)
	if err != nil {
		return result, false, f.malformed("%v", err)
	}
	return loadedObject{d.base.kind, content}, true, nil
}

// keep records a delta's result and appends it to the file. A blob that the repository already has is not appended, unless
// it is small enough to be a symlink's target, which the importer has to read.
func (f *fetchedPackfile) keep(o loadedObject, stored func(object.ID) bool) (id object.ID, err error) {
	id = object.Hash(o.kind, o.content)
	if _, known := f.objects[id]; known {
		return id, nil
	}
	e := fetchedEntry{kind: o.kind, size: int64(len(o.content)), lfsPointer: isLFSPointer(o.content)}
	if o.kind != object.TypeBlob || e.size <= maxLinkTarget || !stored(id) {
		e.start = f.tail.offset + int64(len(object.AppendHeader(nil, e.kind, e.size)))
		_, err = f.tail.Write(object.AppendEntry(nil, o.kind, o.content))
		e.end = f.tail.offset
	}
	f.objects[id] = e
	return id, err
}
