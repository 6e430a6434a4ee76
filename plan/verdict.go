package plan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
)

// A tree is too large if its archive would be, whether or not it travels as one. The verdict comes from the first of these
// that leaves no doubt: the size of the tar, the difference from a tree that was judged before, samples of the tar, and
// building the archive. None looks at how the repository stores the files, so a push and upkeep cannot change a verdict.

const (
	// closeCall is how near to the limit an archive must be for only a build to decide. A change moves all that follows it
	// across the compressor's blocks, which alters the size a little.
	closeCall = model.MaxArchiveSize / 32
	// changeCost is how much a changed file may alter the archive besides its own size: its header, and one block of the compressor.
	changeCost = 64 << 10
	// keptBounds is how many trees' bounds are kept for a source. Each selected part is a tree of its own.
	keptBounds = 8
)

// TooLarge reports whether the archive of committed content is over the limit. It builds the archive only
// if nothing cheaper settles that.
func (p *Planner) TooLarge(ctx context.Context, content Content, totals gitstore.Totals) (bool, error) {
	if fitsUncompressed(totals) {
		return false, nil
	}
	return shared(ctx, &p.flights, "verdict"+content.archiveKey(), func(ctx context.Context) (bool, error) { return p.judge(ctx, content, totals) })
}

// WouldBeTooLarge is like [Planner.TooLarge] for a tree that may never be committed, so it caches nothing.
func WouldBeTooLarge(ctx context.Context, reader *gitstore.Reader, tree object.ID, totals gitstore.Totals) (bool, error) {
	if fitsUncompressed(totals) {
		return false, nil
	}
	if _, fits, err := sampleBounds(ctx, reader, tree, totals); fits || err != nil {
		return false, err
	}
	archive, err := build(ctx, io.Discard, reader, tree)
	return archive.TooLarge, err
}

// fitsUncompressed reports whether an archive is within the limit even if none of it compresses.
func fitsUncompressed(totals gitstore.Totals) bool {
	// An entry has a header and padding, and one with a long name has a second header, the name, and more padding.
	const perEntry = 4*tarBlock + 64
	tar := totals.Bytes + totals.PathBytes + model.Size(totals.Entries+1)*perEntry
	return tar+tar/256 <= model.MaxArchiveSize
}

// bounds are what is known of the size of one tree's archive.
type bounds struct {
	Tree    object.ID  `json:"tree"`
	AtLeast model.Size `json:"at_least"`
	// AtMost is zero if it is unknown.
	AtMost model.Size `json:"at_most"`
}

// verdict reports whether the bounds settle the question, even if they are wrong by margin.
func (b bounds) verdict(margin model.Size) (tooLarge, settled bool) {
	tooLarge = b.AtLeast-margin > model.MaxArchiveSize
	return tooLarge, tooLarge || b.AtMost > 0 && b.AtMost+margin <= model.MaxArchiveSize
}

var errUnsettled = errors.New("too much has changed")

// verdictFor judges a tree by its difference from b's. It settles nothing if b's tree can no longer be read.
func (b bounds) verdictFor(reader *gitstore.Reader, tree object.ID) (tooLarge, settled bool) {
	if b.Tree == tree {
		return b.verdict(0)
	}
	sizeOf := func(node object.Node) (model.Size, error) {
		if node.IsZero() {
			return 0, nil
		}
		return reader.Size(node.ID)
	}
	err := reader.Changes(b.Tree, tree, func(change model.Change, before object.Node) error {
		removed, removedErr := sizeOf(before)
		added, addedErr := sizeOf(change.Node)
		if b.AtLeast -= removed + changeCost; b.AtMost > 0 {
			b.AtMost += added + changeCost
		}
		if tooLarge, settled = b.verdict(closeCall); !settled {
			return errUnsettled
		}
		return errors.Join(removedErr, addedErr)
	})
	return tooLarge, settled && err == nil
}

// sampleBounds reports whether samples show that a tree's archive is within the limit.
func sampleBounds(ctx context.Context, reader *gitstore.Reader, tree object.ID, totals gitstore.Totals) (_ bounds, fits bool, _ error) {
	layout, err := layOut(ctx, reader, tree, totals)
	if err != nil {
		return bounds{}, false, err
	}
	for _, count := range []int{256, 2048} {
		likely, atMost, err := layout.sample(ctx, count)
		if err != nil || float64(likely)*mixingLoss > float64(model.MaxArchiveSize-closeCall) {
			return bounds{}, false, err
		}
		if atMost+closeCall <= model.MaxArchiveSize {
			return bounds{Tree: tree, AtMost: atMost}, true, nil
		}
	}
	return bounds{}, false, nil
}

func (p *Planner) judge(ctx context.Context, content Content, totals gitstore.Totals) (bool, error) {
	reader, err := content.Read(ctx)
	if err != nil {
		return false, err
	}
	defer reader.Close()
	known := p.loadBounds(content)
	for _, b := range known {
		if tooLarge, settled := b.verdictFor(reader, content.Tree); settled {
			return tooLarge, nil
		}
	}
	found, err := p.measure(ctx, content, reader, totals)
	if err != nil {
		return false, err
	}
	if err := p.saveBounds(content, reader, slices.Insert(known[:min(len(known), keptBounds-1)], 0, found)); err != nil {
		p.log.WarnContext(ctx, "archive size cannot be cached", "source", content.Source, "error", err.Error())
	}
	tooLarge, _ := found.verdict(0)
	return tooLarge, nil
}

// measure returns bounds that settle the verdict.
func (p *Planner) measure(ctx context.Context, content Content, reader *gitstore.Reader, totals gitstore.Totals) (bounds, error) {
	p.builders <- struct{}{}
	sampled, fits, err := sampleBounds(ctx, reader, content.Tree, totals)
	<-p.builders
	if fits || err != nil {
		return sampled, err
	}
	archive, err := p.archive(ctx, content)
	if archive.TooLarge {
		return bounds{Tree: content.Tree, AtLeast: max(archive.AtLeast, model.MaxArchiveSize+1)}, err
	}
	return bounds{Tree: content.Tree, AtLeast: archive.Bytes, AtMost: archive.Bytes}, err
}

// boundsKey is in the group of the source's archives, so that a purge drops both.
func (c Content) boundsKey() string {
	return fmt.Sprintf("%s/sizes-%s-%s.json", c.group(), c.Source, formatVersion)
}

// loadBounds returns those of the source's trees that were measured last, newest first.
func (p *Planner) loadBounds(content Content) (known []bounds) {
	record, err := p.bucket.Get(content.boundsKey())
	if err != nil {
		return nil
	}
	defer record.Close()
	if json.NewDecoder(record).Decode(&known) != nil {
		return nil
	}
	return known
}

func (p *Planner) saveBounds(content Content, reader *gitstore.Reader, known []bounds) error {
	record, err := p.bucket.Put(content.boundsKey())
	if err != nil {
		return err
	}
	defer record.Abort()
	if err := json.NewEncoder(record).Encode(known); err != nil {
		return err
	}
	p.forgetting.RLock()
	defer p.forgetting.RUnlock()
	if reader.Stale() {
		return nil
	}
	return record.Commit()
}
