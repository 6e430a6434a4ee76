// Package drift tells whether a workspace, or an export, still holds what a launch received. It goes by Git
// ids, and asks the server for a source's files only if its tree differs. Begin with [Verifier.Verify].
package drift

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"mend/gitstore/object"
	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/wire"
	"mend/internal/workspace"
)

// A Verifier checks one directory that is laid out as a workspace.
type Verifier struct {
	Client *client.Client
	Dir    string
	// Mounted are the directories that the session saw at its mount points, which are empty from outside.
	// They are in no order.
	Mounted []string
}

// A Report is how a directory stands against a snapshot.
type Report struct {
	Snapshot model.SnapshotID `json:"snapshot"`
	Dir      string           `json:"dir"`
	Drifted  bool             `json:"drifted"`
	Sources  []Source         `json:"sources"`
}

// A Source is one that the launch received or, if its status is added, something that stands among them.
type Source struct {
	// Path is from the directory.
	Path   string       `json:"path"`
	Status model.Status `json:"status"`
	model.Tally
	// Files are empty for a source that was added or removed as a whole.
	Files []Change `json:"files"`
	// Problem says why Files may lack some that differ.
	Problem string `json:"problem,omitempty"`
}

// Verify compares the directory with what the snapshot's launch received.
func (v Verifier) Verify(ctx context.Context, snapshot model.Snapshot) (Report, error) {
	report := Report{Snapshot: snapshot.ID, Dir: v.Dir, Sources: []Source{}}
	delivered := slices.DeleteFunc(slices.Clone(snapshot.Sources), func(source model.Received) bool { return !source.Delivered() })
	mounted := map[object.ID]files{}
	for _, dir := range v.Mounted {
		found, err := read(ctx, dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return report, err
		}
		mounted[found.treeID()] = found
	}
	altered := maps.Clone(mounted)
	for _, source := range delivered {
		delete(altered, source.Tree)
	}
	for _, source := range delivered {
		checked, err := v.check(ctx, source, mounted, altered)
		if err != nil {
			return report, err
		}
		report.Sources = append(report.Sources, checked)
	}
	strays, err := v.strays(report.Sources)
	report.Sources = append(report.Sources, strays...)
	report.Drifted = slices.ContainsFunc(report.Sources, func(s Source) bool { return s.Status != model.Unchanged })
	return report, err
}

// check takes the mounted trees by their ids, and those among them that are no source's any more.
func (v Verifier) check(ctx context.Context, source model.Received, mounted, altered map[object.ID]files) (Source, error) {
	path, err := workspace.SourcePath(source.Revision)
	if err != nil {
		return Source{}, err
	}
	out := Source{Path: path, Status: model.Unchanged, Files: []Change{}}
	dir := filepath.Join(v.Dir, path)
	if info, err := os.Stat(dir); isAbsent(err) || err == nil && !info.IsDir() {
		out.Status = model.Removed
		return out, nil
	}
	found, err := read(ctx, dir)
	isMountPoint := source.ReadOnly && len(found) == 0 && len(mounted) > 0
	if err != nil || isMountPoint && mounted[source.Tree] != nil || !isMountPoint && found.treeID() == source.Tree {
		return out, err
	}
	if source.LostAny() {
		out.Status, out.Problem = model.Changed, "content was purged, so not every file that differs can be named"
	}
	if source.Purged {
		return out, nil
	}
	want, err := v.received(ctx, source.Key)
	if err != nil {
		return out, err
	}
	if isMountPoint && len(altered) > 0 {
		found = nearest(want, altered)
	}
	out.Files = slices.DeleteFunc(compare(want, found), func(c Change) bool { return source.Lost(model.Path(c.Path)) })
	for _, change := range out.Files {
		out.Status = model.Changed
		out.Count(change.Status)
	}
	return out, nil
}

// nearest returns the tree that has most of want's files, because the cache does not say which was whose.
func nearest(want files, trees map[object.ID]files) files {
	likeness := func(tree files) (n int) {
		for path, node := range want {
			if tree[path] == node {
				n += 2
			} else if !tree[path].IsZero() {
				n++
			}
		}
		return n
	}
	return slices.MaxFunc(slices.Collect(maps.Values(trees)), func(a, b files) int { return likeness(a) - likeness(b) })
}

func (v Verifier) received(ctx context.Context, key model.ArchiveKey) (files, error) {
	all := files{}
	for req := (wire.ReceivedPage{Key: key}); ; {
		page, err := client.Call(ctx, v.Client, wire.ListReceived, req)
		if maps.Copy(all, page.Files); err != nil || page.Next <= req.After {
			return all, err
		}
		req.After = page.Next
	}
}

// strays returns what stands where sources land, and is none of the known ones.
func (v Verifier) strays(known []Source) (strays []Source, _ error) {
	add := func(path string) {
		if !slices.ContainsFunc(known, func(s Source) bool { return s.Path == path }) {
			strays = append(strays, Source{Path: model.Escape(path), Status: model.Added, Files: []Change{}})
		}
	}
	for _, policy := range model.Policies() {
		if _, err := os.Lstat(filepath.Join(v.Dir, policy.Place)); policy.Place != "" && err == nil {
			add(policy.Place)
		}
		if policy.Dir == "" {
			continue
		}
		entries, err := os.ReadDir(filepath.Join(v.Dir, policy.Dir))
		if err != nil && !isAbsent(err) {
			return nil, err
		}
		for _, entry := range entries {
			add(filepath.Join(policy.Dir, entry.Name()))
		}
	}
	return strays, nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
