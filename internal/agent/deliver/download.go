package deliver

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"syscall"

	"mend/internal/agent/treecache"
	"mend/internal/cli/ui"
	"mend/internal/client"
	"mend/internal/content/unpack"
	"mend/internal/model"
	"mend/internal/wire"
)

// quietDownload is the largest download that is not announced. A progress bar could draw over the clone's password prompt.
const quietDownload model.Size = 4 << 20

// A download gets the files of one source, in the form that the server has planned.
type download interface {
	// into writes them to the new directory dir, and leaves nothing in the cache.
	into(ctx context.Context, dir string) error
	// copyInto is into for a source that the cache may keep.
	copyInto(ctx context.Context, dir string) error
	// cached returns their directory in the cache, which the workspace then holds.
	cached(ctx context.Context) (string, error)
}

// cacheFailed reports a cache that cannot be used, which costs only speed. Its disk may be full, or have no links or locks.
func cacheFailed(err error) bool {
	_, file := errors.AsType[*os.PathError](err)
	_, link := errors.AsType[*os.LinkError](err)
	lock := errors.Is(err, syscall.ENOLCK) || errors.Is(err, errors.ErrUnsupported)
	return file || link || lock || errors.Is(err, unpack.ErrAltered)
}

func checkLimits(source model.PlanSource) error {
	if source.Bytes > model.MaxArchiveSize {
		return model.OverLimit.Errorf("archive is over %s", model.MaxArchiveSize)
	}
	return source.Kind.Policy().CheckTotals(source.Files, source.UnpackedBytes)
}

// downloadOf refuses a source that is past its kind's limits.
func (d Deliverer) downloadOf(project model.Name, source model.PlanSource) (download, error) {
	if err := checkLimits(source); err != nil {
		return nil, err
	}
	// The copy of a scoped source is Mend's own to rewrite.
	source.ReadOnly = source.ReadOnly && !source.Kind.Scoped()
	if source.SHA256 != "" {
		return archiveDownload{transfer{d, source, source.Bytes}}, nil
	}
	return treeDownload{transfer{d, source, source.UnpackedBytes}, project}, nil
}

// A transfer is what both forms of download need. size is the one that the person is shown.
type transfer struct {
	d      Deliverer
	source model.PlanSource
	size   model.Size
}

func (t transfer) announce() {
	if t.size > quietDownload {
		t.d.Console.Infof("downloading %s %s (%s)", t.source.Ref().Kind, t.source.Name, t.size)
	}
}

// startBar returns nil where a clone may be under way.
func (t transfer) startBar() *ui.Progress {
	if !t.d.Linked {
		return nil
	}
	return t.d.Console.Progress(string(t.source.Name))
}

func (t transfer) cache() treecache.Cache {
	cache := t.d.Cache
	if t.size > quietDownload {
		cache.OnWait = func() { t.d.Console.Infof("waiting for another launch's download (%s)", t.size) }
	}
	return cache
}

// A treeDownload takes only what the cache lacks.
type treeDownload struct {
	transfer
	project model.Name
}

func (t treeDownload) wanted() treecache.Source {
	var bar *ui.Progress
	return treecache.Source{Project: t.project, Revision: t.source.Revision, Tree: unpack.Tree{
		ID: t.source.Tree, Key: t.source.Key, Files: t.source.Files, UnpackedBytes: t.source.UnpackedBytes,
		Symlinks: t.source.Kind.Policy().Symlinks, ReadOnly: t.source.ReadOnly,
		OnProgress: func(done model.Size) {
			if bar != nil {
				bar.Set(done, t.size)
			}
		},
		Fetch: func(ctx context.Context, wanted wire.TreeWanted, read func(wire.TreeReader) error) error {
			_, err := client.Stream(ctx, t.d.Server, wire.FetchTree, wanted, func(conn *wire.Conn) (none wire.None, _ error) {
				stream, err := wire.ReceiveTree(conn)
				if err != nil {
					return none, err
				}
				if stream.Base.IsZero() {
					t.announce()
				}
				if bar = t.startBar(); bar != nil {
					defer func() { bar.Close(); bar = nil }()
				}
				return none, read(stream)
			})
			return err
		},
	}}
}

func (t treeDownload) into(ctx context.Context, dir string) error { return t.wanted().Into(ctx, dir) }

func (t treeDownload) cached(ctx context.Context) (string, error) {
	return t.cache().Get(ctx, t.wanted(), t.d.Space.RecordFile())
}

func (t treeDownload) copyInto(ctx context.Context, dir string) error {
	tree, err := t.cached(ctx)
	if err == nil {
		err = treecache.Copy(ctx, t.wanted(), tree, dir)
		// Another source of this workspace may have the same files, and be mounted.
		if !slices.Contains(slices.Collect(maps.Values(t.d.Space.Mounted)), tree) {
			t.d.Cache.Release(tree, t.d.Space.RecordFile())
		}
	}
	if cacheFailed(err) {
		return t.into(ctx, dir)
	}
	return err
}

// An archiveDownload is for a server that sends no trees, and for a workspace whose plan came from one.
type archiveDownload struct{ transfer }

func (a archiveDownload) archive() unpack.Archive {
	return unpack.Archive{
		SHA256: a.source.SHA256, Bytes: a.source.Bytes, Files: a.source.Files, UnpackedBytes: a.source.UnpackedBytes,
		Symlinks: a.source.Kind.Policy().Symlinks, ReadOnly: a.source.ReadOnly,
		Fetch: func(ctx context.Context, w io.Writer) error {
			a.announce()
			if bar := a.startBar(); bar != nil {
				defer bar.Close()
				w = io.MultiWriter(w, &progressWriter{bar: bar, total: a.size})
			}
			_, err := client.Fetch(ctx, a.d.Server, wire.Download, wire.ArchiveRef{Key: a.source.Key}, w)
			return err
		},
	}
}

func (a archiveDownload) into(ctx context.Context, dir string) error {
	return a.archive().Into(ctx, dir)
}

func (a archiveDownload) copyInto(ctx context.Context, dir string) error { return a.into(ctx, dir) }

func (a archiveDownload) cached(ctx context.Context) (string, error) {
	return a.cache().GetArchive(ctx, a.archive(), a.d.Space.RecordFile())
}

// A progressWriter shows how much has been written to it.
type progressWriter struct {
	bar         *ui.Progress
	done, total model.Size
}

func (w *progressWriter) Write(data []byte) (int, error) {
	w.done += model.Size(len(data))
	w.bar.Set(w.done, w.total)
	return len(data), nil
}
