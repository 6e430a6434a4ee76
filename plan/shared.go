package plan

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"

	"mend/internal/model"
)

// Shared keeps archives for all the nodes of a cluster, each of which has a [Dir] as its cache. It may lose any of them.
//
// A build reserves its place before it reads the repository, and Drop cancels the reservations of a group. So a build that read
// what a purge has since erased cannot publish it, whichever node it runs on and however late it ends.
type Shared interface {
	// Find returns a published archive, without a request to where its bytes are.
	Find(ctx context.Context, name ArchiveName) (_ Archive, found bool, _ error)
	Reserve(ctx context.Context, name ArchiveName) (Place, error)
	// Publish stores content at archive.Place, unless that reservation was cancelled. An archive that is too large has no content.
	Publish(ctx context.Context, archive Archive, content io.ReaderAt) (published bool, _ error)
	// Withdraw removes a reservation, or an archive that cannot be used.
	Withdraw(ctx context.Context, place Place) error
	// Download fails with [model.NotFound] if the archive's bytes are gone.
	Download(ctx context.Context, place Place, w io.Writer) error
	// Link returns a URL that downloads an archive, as a file called filename, for [LinkLifetime].
	Link(ctx context.Context, place Place, filename string) (string, error)
	Drop(ctx context.Context, group string) error
	// Collect deletes archives that have not been used lately, to bring the rest within limit.
	Collect(ctx context.Context, limit model.Size) (freed model.Size, _ error)
	// Sweep deletes the uploads that ended after their reservation was cancelled.
	Sweep(ctx context.Context) error
	// Check downloads every published archive, and returns the places of those that are missing or do not match their hash.
	Check(ctx context.Context) ([]Place, error)
}

// An ArchiveName says which archive is meant: the same name always stands for the same bytes.
type ArchiveName struct{ Group, File string }

// A Place is where a [Shared] keeps one build of an archive.
type Place string

// Sharing says how a planner shares its archives with other nodes.
type Sharing struct {
	Shared Shared
	// DirectDownloads makes [Planner.Plan] link to Shared, and not to the server.
	DirectDownloads bool
}

// NewShared returns the planner of one node of a cluster. It empties cache, since a purge may have come while the node was down.
func NewShared(cache *Dir, sharing Sharing, log *slog.Logger) (*Planner, error) {
	p := New(cache, log)
	p.sharing = sharing
	return p, cache.dropAll("")
}

// findOrBuild describes an archive, and builds it only if no node has.
func (p *Planner) findOrBuild(ctx context.Context, content Content) (Archive, error) {
	if p.sharing.Shared == nil {
		return p.store(ctx, content)
	}
	if archive, found, err := p.sharing.Shared.Find(ctx, content.archiveName()); found || err != nil {
		return archive, err
	}
	return p.buildAndPublish(ctx, content)
}

// fetchOrBuild brings an archive into the cache. A build gives the same bytes as a download, so it makes up for one that fails.
func (p *Planner) fetchOrBuild(ctx context.Context, content Content) (Archive, error) {
	if p.sharing.Shared == nil {
		return p.store(ctx, content)
	}
	drops := p.drops.Load()
	archive, found, err := p.sharing.Shared.Find(ctx, content.archiveName())
	if err != nil {
		return archive, err
	} else if !found {
		return p.buildAndPublish(ctx, content)
	}
	if err = p.fetch(ctx, content, archive, drops); err == nil {
		return archive, nil
	}
	p.log.WarnContext(ctx, "archive cannot be fetched, so it is built again", "source", content.Source, "error", err.Error())
	if kind := model.KindOf(err); kind != model.NotFound && kind != model.Damaged {
		return p.store(ctx, content)
	}
	if err := p.sharing.Shared.Withdraw(ctx, archive.Place); err != nil {
		return Archive{}, err
	}
	return p.buildAndPublish(ctx, content)
}

// fetch caches a published archive, unless anything has been forgotten since p.drops was drops.
func (p *Planner) fetch(ctx context.Context, content Content, archive Archive, drops int64) error {
	_, err := p.keep(ctx, content, func() bool { return p.drops.Load() != drops }, func(w io.Writer) (Archive, error) {
		if archive.TooLarge {
			return archive, nil
		}
		sum := newDigest()
		if err := p.sharing.Shared.Download(ctx, archive.Place, io.MultiWriter(w, sum)); err != nil {
			return archive, err
		} else if sum.String() != archive.SHA256 {
			return archive, model.Damaged.Errorf("the shared archive does not match its hash")
		}
		return archive, nil
	})
	return err
}

// buildAndPublish returns an archive without a Place if it could not be published. The node then serves it from its cache.
func (p *Planner) buildAndPublish(ctx context.Context, content Content) (Archive, error) {
	place, err := p.sharing.Shared.Reserve(ctx, content.archiveName())
	if err != nil {
		return Archive{}, err
	}
	archive, err := p.store(ctx, content)
	if err == nil {
		placed := archive
		placed.Place = place
		if published, err := p.publish(ctx, content, placed); err != nil {
			p.log.WarnContext(ctx, "archive cannot be shared with other nodes", "source", content.Source, "error", err.Error())
		} else if published {
			return placed, nil
		}
	}
	// The caller need not wait for a bucket that has just failed. What this leaves behind, the next collection removes.
	go func() { _ = p.sharing.Shared.Withdraw(ctx, place) }()
	return archive, err
}

func (p *Planner) publish(ctx context.Context, content Content, archive Archive) (bool, error) {
	if archive.TooLarge {
		return p.sharing.Shared.Publish(ctx, archive, nil)
	}
	file, err := p.dir.open(content.archiveKey())
	if errors.Is(err, os.ErrNotExist) {
		return false, nil // a purge or a full cache has taken it
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	return p.sharing.Shared.Publish(ctx, archive, file)
}

// directLink returns the URL at which Shared serves an archive, or "" if the download is to go through the server.
func (p *Planner) directLink(ctx context.Context, choice Choice, archive Archive) (string, error) {
	// Anyone can hold a URL, so none leads to a personal source.
	if !p.sharing.DirectDownloads || archive.Place == "" || choice.Revision.Kind.Policy().Scope.Personal() {
		return "", nil
	}
	return p.sharing.Shared.Link(ctx, archive.Place, string(choice.Revision.Name)+".tar.gz")
}

// Trim brings the cached archives, and the shared ones, within the cache's size limit. It returns how much that freed.
func (p *Planner) Trim(ctx context.Context) (freed model.Size, err error) {
	if p.dir == nil {
		return 0, nil
	}
	if freed, err = p.dir.Trim(); err != nil || p.sharing.Shared == nil {
		return freed, err
	}
	collected, err := p.sharing.Shared.Collect(ctx, p.dir.limit)
	return freed + collected, err
}

// SweepShared is [Shared.Sweep], if the planner shares its archives.
func (p *Planner) SweepShared(ctx context.Context) error {
	if p.sharing.Shared == nil {
		return nil
	}
	return p.sharing.Shared.Sweep(ctx)
}

// CheckShared is [Shared.Check], if the planner shares its archives.
func (p *Planner) CheckShared(ctx context.Context) ([]Place, error) {
	if p.sharing.Shared == nil {
		return nil, nil
	}
	return p.sharing.Shared.Check(ctx)
}

// RepairShared withdraws the archives that CheckShared finds, so that they are built again.
func (p *Planner) RepairShared(ctx context.Context) error {
	damaged, err := p.CheckShared(ctx)
	for _, place := range damaged {
		if err := p.sharing.Shared.Withdraw(ctx, place); err != nil {
			return err
		}
	}
	return err
}

// ForgetLocal is [Planner.Forget] for a node that hears of a purge on another. It drops this node's copies of the source's archives
// and of all assembled trees, and leaves the shared ones to the node that purges.
func (p *Planner) ForgetLocal(source model.SourceID) error {
	return p.dropCached(func() error {
		if p.dir == nil {
			return errors.Join(p.bucket.Drop(string(source)), p.bucket.Drop(assembledGroup("")))
		}
		return errors.Join(p.dir.Drop(string(source)), p.dir.dropAll(assembledGroup("")))
	})
}
