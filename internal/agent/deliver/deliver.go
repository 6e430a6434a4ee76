// Package deliver brings the sources of a plan into a workspace. It starts no command. Begin with [Deliverer.Deliver].
package deliver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mend/internal/agent/mounts"
	"mend/internal/agent/treecache"
	"mend/internal/agent/workspace"
	"mend/internal/cli/ui"
	"mend/internal/client"
	"mend/internal/content/note"
	"mend/internal/model"
	"mend/internal/wire"
)

// A Place is where sources go.
type Place struct {
	Space *workspace.Workspace
	// View is nil without mounts. Delivering adds to its mounts.
	View *mounts.View
	Home model.HomeMode
	// Linked is set if each source is a link to its copy in the cache, and therefore read-only.
	Linked bool
}

// Seen returns the path at which the agent finds something of its workspace.
func (p Place) Seen(relative string) string {
	if p.View != nil {
		return filepath.Join(model.WorkspaceRoot, relative)
	}
	return p.Space.Path(relative)
}

// A method is how a source gets into a Place.
type method int

const (
	// byCopy gives the session files of its own at the source's path.
	byCopy method = iota
	// fromCache unpacks it once for all sessions, and mounts that copy read-only.
	fromCache
	// byLink unpacks it once for all sessions, and makes its path a symbolic link to that copy.
	byLink
	// byStaging unpacks it among Mend's own files, from where [Deliverer.FillHome] copies it. It stays out of
	// the cache, which outlives sessions.
	byStaging
	// byLiveMount mounts a directory of the server.
	byLiveMount
)

// A delivery is one source of a project, its path from the workspace's root, and how it gets there.
type delivery struct {
	project model.Name
	source  model.PlanSource
	path    string
	how     method
}

func (p Place) deliveryOf(source model.PlanSource) (d delivery, err error) {
	d.source = source
	switch {
	case source.Live:
		d.how = byLiveMount
	case source.Kind.Scoped():
		d.how = byStaging
	case p.Linked:
		d.how = byLink
	case p.View != nil && source.ReadOnly:
		d.how = fromCache
	default:
		d.how = byCopy
	}
	d.path, err = workspace.SourcePath(source.Revision)
	return d, err
}

// A Result is what a launch received.
type Result struct {
	// Plan has each pack as it was delivered, so that a resume can download it again.
	Plan     model.Plan
	Note     note.Note
	Arrivals []model.Arrival
}

// A Deliverer brings sources from a server to one Place.
type Deliverer struct {
	Place
	Server  *client.Client
	Console *ui.Console
	Cache   treecache.Cache
	// MountLive mounts a live source at a path from the workspace's root. If it is nil, such sources are left out.
	MountLive func(source model.Revision, path string) error
}

// Deliver brings in each source of a plan. One that fails is left out, and the Result says why. A pack that takes
// files from the worktree waits until worktreeReady is closed; pass nil if the worktree exists already.
func (d Deliverer) Deliver(ctx context.Context, plan model.Plan, worktreeReady <-chan struct{}) (Result, error) {
	result := Result{Plan: plan, Note: note.Note{Project: plan.Project, Worktree: d.Space.Worktree}}
	result.Plan.Sources = slices.Clone(plan.Sources)
	for _, left := range plan.LeftOut {
		d.leaveOut(&result, left)
	}
	for i, planned := range plan.Sources {
		completed, err := d.addWorktreeFiles(ctx, plan.Snapshot, planned, worktreeReady)
		if err != nil {
			return result, err
		}
		result.Note.LeftOut = append(result.Note.LeftOut, completed.LeftOut...)
		for _, source := range completed.Sources {
			result.Plan.Sources[i] = source
			if err := d.receive(ctx, &result, source); err != nil {
				return result, err
			}
		}
	}
	if err := d.Cache.Trim(); err != nil {
		d.Console.Warnf("cannot trim the cache: %v", err)
	}
	return result, d.Space.Save()
}

// receive delivers one source and adds the outcome to result. Losing the server is an error, because the launch
// could not be sealed.
func (d Deliverer) receive(ctx context.Context, result *Result, source model.PlanSource) error {
	path, err := d.bring(ctx, result.Plan.Project, source)
	if errors.Is(err, wire.ErrCut) {
		path, err = d.bring(ctx, result.Plan.Project, source)
	}
	arrival := model.Arrival{Key: source.Key}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case model.KindOf(err) == model.Unavailable:
		return err
	case err != nil:
		arrival.Failure = oneLine(err)
		d.leaveOut(result, model.LeftOut{Name: source.Name, Kind: source.Ref().Kind, Reason: arrival.Failure})
	case source.Kind.Scoped():
		d.warnOfUnstored(source.Revision)
		if source.Kind.Policy().MarksNews {
			d.announceNewSkills(ctx, result.Plan.Project, source.Key)
		}
	default:
		source.ReadOnly = source.ReadOnly || d.Linked
		if err := d.Space.Receive(source.Revision, path); err != nil {
			return err
		}
		source.Path = d.Seen(path)
		result.Note.Arrived, result.Note.Items = append(result.Note.Arrived, source.Revision), append(result.Note.Items, source.Items...)
	}
	result.Arrivals = append(result.Arrivals, arrival)
	return nil
}

// leaveOut names a missing source in the note. Every member can read the note, so only the person hears of a scoped one.
func (d Deliverer) leaveOut(result *Result, left model.LeftOut) {
	if left.Kind.Scoped() {
		d.warnOfInput(left.Kind, left.Reason)
	} else {
		result.Note.LeftOut = append(result.Note.LeftOut, left)
	}
}

// bring puts a source in its place, and returns its path from the workspace's root.
func (d Deliverer) bring(ctx context.Context, project model.Name, source model.PlanSource) (string, error) {
	if source.Kind.Policy().NeedsPrivateHome && d.Home != model.HomePrivate {
		return "", errors.New(model.ReasonOwnHome)
	}
	next, err := d.deliveryOf(source)
	if err != nil {
		return "", err
	}
	next.project = project
	return next.path, d.carryOut(ctx, next)
}

func (d Deliverer) carryOut(ctx context.Context, next delivery) error {
	if next.how == byLiveMount {
		if d.MountLive == nil {
			return model.Invalid.Errorf("it cannot be mounted here")
		}
		return d.MountLive(next.source.Revision, next.path)
	}
	if next.source.Kind.Policy().Place != "" {
		if err := d.Space.Claim(next.path); err != nil {
			return err
		}
	}
	files, err := d.downloadOf(next.project, next.source)
	if err != nil {
		return err
	}
	dir := d.Space.Path(next.path)
	switch next.how {
	case fromCache:
		return d.mountFromCache(ctx, files, next.path)
	case byLink:
		return d.linkFromCache(ctx, files, next.path)
	case byStaging:
		return stage(ctx, files, dir)
	default:
		return files.copyInto(ctx, dir)
	}
}

func (d Deliverer) mountFromCache(ctx context.Context, files download, path string) error {
	tree, err := files.cached(ctx)
	if cacheFailed(err) {
		tree, err = d.Space.Path(path), files.into(ctx, d.Space.Path(path))
	} else if err == nil {
		err = os.Mkdir(d.Space.Path(path), 0o555)
	}
	if err == nil {
		d.Space.Mounted[path] = tree
		d.View.ReadOnly = append(d.View.ReadOnly, mounts.Bind{From: tree, Path: path})
	}
	return err
}

func (d Deliverer) linkFromCache(ctx context.Context, files download, path string) error {
	tree, err := files.cached(ctx)
	if err != nil {
		return err
	}
	return d.link(tree, path)
}

func (d Deliverer) link(tree, path string) error {
	d.Space.Mounted[path] = tree
	return os.Symlink(tree, d.Space.Path(path))
}

// warnOfUnstored tells the person what a scoped source lacks, because the note names none of those.
func (d Deliverer) warnOfUnstored(source model.Revision) {
	if source.Unstored == nil {
		return
	}
	var lines strings.Builder
	for _, file := range source.Unstored.Files {
		fmt.Fprintf(&lines, "\n  %s: %s", file.Path, file.State())
	}
	if more := source.Unstored.More; more > 0 {
		fmt.Fprintf(&lines, "\n  and %d more", more)
	}
	d.Console.Warnf("pushes to %s skipped these:%s", source.Kind.Of(""), lines.String())
}

func oneLine(err error) string {
	return model.Shorten(model.Escape(strings.ReplaceAll(err.Error(), "\n", "; ")), model.MaxLineLength)
}
