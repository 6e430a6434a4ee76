package gitstore

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
)

// A Summary is a repository's head, with the totals of its tree.
type Summary struct {
	Head   Step
	Totals Totals
}

// A keptSummary is a Summary with all that it was read from. It is never changed once it is shared.
type keptSummary struct {
	Summary
	// pushes is the number of the latest push record, because a record says who made the head, and when.
	pushes int
	// files are the files that hold objects, by path. One that is altered or gone may be damaged.
	files map[string]fs.FileInfo
}

// Summary returns the head and its totals. It reads the branch each time, so it sees a change at once, whoever made it. It opens
// the packfiles only if the head or one of them has changed. After an error, Head is still set if it could be read.
func (r *Repo) Summary() (Summary, error) {
	if r.store.IsCache() {
		if summary, found, err := r.summaryFromOrigin(context.Background()); found || err != nil {
			return summary, err
		}
	}
	if kept := r.summary.Load(); kept != nil && r.stillHolds(kept) {
		return kept.Summary, nil
	}
	r.summary.Store(nil)
	fresh := &keptSummary{pushes: r.lastPush()}
	reader, err := r.Read()
	if err != nil {
		return Summary{}, err
	}
	defer reader.Close()
	files, filesErr := reader.statFiles()
	commit, err := reader.Commit(reader.head)
	if err != nil {
		return Summary{}, err
	}
	fresh.Head, fresh.files = Step{ID: reader.head, Commit: commit}, files
	if fresh.Totals, err = reader.Totals(commit.Tree); err == nil && filesErr == nil { // a merge may have just removed a file
		r.summary.Store(fresh)
	}
	return fresh.Summary, err
}

// maxEncodedSummary keeps a long commit message out of the state, which every read fetches.
const maxEncodedSummary = 8 << 10

// encodeSummary returns the head's Summary for the origin. It is empty after a failure, which whoever reads the files then meets.
func (r *Reader) encodeSummary() string {
	commit, err := r.Commit(r.head)
	if err != nil {
		return ""
	}
	totals, err := r.Totals(commit.Tree)
	if err != nil {
		return ""
	}
	encoded, err := json.Marshal(Summary{Head: Step{ID: r.head, Commit: commit}, Totals: totals})
	if err != nil || len(encoded) > maxEncodedSummary {
		return ""
	}
	return string(encoded)
}

// summaryFromOrigin answers for a copy that is missing or behind, without a download. If it finds no answer, the copy is up to date.
func (r *Repo) summaryFromOrigin(ctx context.Context) (summary Summary, found bool, _ error) {
	state, err := r.store.origin.State(ctx, r.id)
	if err != nil || r.cache.held.Load().is(state) {
		return summary, false, err
	}
	if !r.cache.damaged.Load() && json.Unmarshal([]byte(state.Summary), &summary) == nil {
		return summary, true, nil
	}
	return Summary{}, false, r.refresh(ctx)
}

func (r *Repo) stillHolds(kept *keptSummary) bool {
	if head, err := r.readBranch(); err != nil || head != kept.Head.ID || r.lastPush() != kept.pushes {
		return false
	}
	for path, then := range kept.files {
		if !isUnchanged(path, then) {
			return false
		}
	}
	return true
}

// lastPush returns the number of the latest push record.
func (r *Repo) lastPush() int {
	r.pushes.mu.Lock()
	defer r.pushes.mu.Unlock()
	_ = r.loadPushes() // reading a commit reports the failure
	return r.pushes.last
}

// statFiles describes the Reader's packfiles and their indexes, and the head's own file if stock git left it loose.
func (r *Reader) statFiles() (_ map[string]fs.FileInfo, err error) {
	var paths []string
	for _, p := range r.packfiles {
		paths = append(paths, p.base+".pack", p.base+".idx")
	}
	if p, _ := r.locate(r.head); p == nil {
		paths = append(paths, r.looseFile(r.head))
	}
	files := make(map[string]fs.FileInfo, len(paths))
	for _, path := range paths {
		if files[path], err = os.Stat(path); err != nil {
			return nil, err
		}
	}
	return files, nil
}
