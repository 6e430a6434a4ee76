// Package plan builds the archives of a session's sources, and the plan that lists them for whoever starts the session.
//
// Begin with [New] and [Planner.Plan]. An archive is a gzipped tar with a tree at its root. The same tree always gives the
// same bytes, and concurrent requests share one build. [Planner.PlanTrees] plans without archives.
// The caller checks who may download it.
package plan

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
)

// A Planner builds and caches archives. It is safe for concurrent use.
type Planner struct {
	bucket Bucket
	log    *slog.Logger
	// dir is bucket, if that is a directory, as it always is on a node of a cluster.
	dir *Dir
	// sharing is zero on one machine.
	sharing Sharing

	flights singleflight.Group
	// builders bounds how many archives are built at once, and so the memory that building takes.
	builders chan struct{}
	// forgetting is write-locked to drop archives and read-locked to store one, so that no
	// archive of purged content is stored after the drop.
	forgetting sync.RWMutex
	// drops counts the times that forgetting was write-locked.
	drops atomic.Int64

	built atomic.Int64
}

// New returns a planner that keeps its archives in bucket.
func New(bucket Bucket, log *slog.Logger) *Planner {
	dir, _ := bucket.(*Dir)
	return &Planner{bucket: bucket, dir: dir, log: log, builders: make(chan struct{}, max(2, runtime.GOMAXPROCS(0)/2))}
}

// Built returns how many archives were built for the cache.
func (p *Planner) Built() int64 { return p.built.Load() }

// Content is one tree of one source, or one that is made of parts of several.
type Content struct {
	Source model.SourceID
	Repo   *gitstore.Repo
	Tree   object.ID
	// Assemble, if set, is called instead of Repo.Read to open a reader that has Tree.
	Assemble func(context.Context) (*gitstore.Reader, error)
	// Org, if set, owns all the sources of an assembled tree, and lets [Planner.ForgetAssembled] find its archive.
	Org model.OrgID
}

// Read opens a reader that has the tree. The caller closes it.
func (c Content) Read(ctx context.Context) (*gitstore.Reader, error) {
	if c.Assemble != nil {
		return c.Assemble(ctx)
	}
	return c.Repo.Read()
}

// A Choice is content that a session is to receive.
type Choice struct {
	Content
	Key      model.ArchiveKey
	Revision model.Revision
	// Items lists the pack's items, if the content is a pack.
	Items []model.PackedItem
	// LeftOut says why the session does not receive this content. Plan sets it, unless it is set already.
	LeftOut string
}

// Plan lists the archive of each choice, building those that are missing. A source that is too large or
// damaged is left out with the reason, so that the session can start.
func (p *Planner) Plan(ctx context.Context, choices []Choice, link func(model.ArchiveKey) string) (model.Plan, error) {
	return p.list(ctx, choices, link, p.archive)
}

// PlanTrees is Plan for a client that fetches trees in place of archives. It leaves out the same sources for their size, but
// gives no archive's hash or size, so it need not build any.
func (p *Planner) PlanTrees(ctx context.Context, choices []Choice, link func(model.ArchiveKey) string) (model.Plan, error) {
	return p.list(ctx, choices, link, p.outline)
}

// outline describes the archive of content, but for its hash and size.
func (p *Planner) outline(ctx context.Context, content Content) (Archive, error) {
	reader, err := content.Read(ctx)
	if err != nil {
		return Archive{}, err
	}
	defer reader.Close()
	totals, err := reader.Totals(content.Tree)
	if err != nil {
		return Archive{}, err
	}
	tooLarge, err := p.TooLarge(ctx, content, totals)
	return Archive{Files: totals.Files, Unpacked: totals.Bytes, TooLarge: tooLarge}, err
}

func (p *Planner) list(ctx context.Context, choices []Choice, link func(model.ArchiveKey) string, describe func(context.Context, Content) (Archive, error)) (model.Plan, error) {
	archives := make([]Archive, len(choices))
	var group errgroup.Group
	for i := range choices {
		if choice := &choices[i]; choice.LeftOut == "" && !choice.Revision.Live {
			group.Go(func() (err error) {
				archives[i], err = describe(ctx, choice.Content)
				choice.LeftOut, err = reasonToLeaveOut(archives[i].TooLarge, err)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return model.Plan{}, err
	}
	plan := model.Plan{Sources: []model.PlanSource{}, GetURLs: map[model.ArchiveKey]string{}, LeftOut: []model.LeftOut{}}
	for i, choice := range choices {
		if choice.LeftOut != "" {
			plan.LeftOut = append(plan.LeftOut, model.LeftOut{Name: choice.Revision.Name, Kind: choice.Revision.Ref().Kind, Reason: choice.LeftOut})
			continue
		}
		a := archives[i]
		plan.Sources = append(plan.Sources, model.PlanSource{
			Revision: choice.Revision, Key: choice.Key, SHA256: a.SHA256, Bytes: a.Bytes, Files: a.Files, UnpackedBytes: a.Unpacked,
			Items: choice.Items,
		})
		if choice.Revision.Live {
			continue
		}
		url, err := p.directLink(ctx, choice, a)
		if err != nil {
			return model.Plan{}, err
		} else if url == "" {
			url = link(choice.Key)
		}
		plan.GetURLs[choice.Key] = url
	}
	return plan, nil
}

func reasonToLeaveOut(tooLarge bool, err error) (string, error) {
	switch {
	case model.KindOf(err) == model.Damaged:
		return err.Error(), nil
	case tooLarge:
		return model.ReasonTooLarge(), err
	default:
		return "", err
	}
}
