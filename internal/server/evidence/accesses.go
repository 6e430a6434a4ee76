package evidence

import (
	"cmp"
	"context"
	"slices"
	"time"

	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/db"
)

// maxCalls is the highest count that is kept for one path.
const maxCalls = 1_000_000

// A target is a file that was read or a path that was searched, by its delivery's position and its path in the holder.
type target struct {
	position int64
	path     model.Path
}

// calls is what is kept of the accesses to one target. via and firstAt, in Unix milliseconds, are those of the first.
type calls struct {
	via            model.Via
	count, firstAt int64
}

// with returns c with the earlier start of the two, and with count.
func (c calls) with(other calls, count int64) calls {
	if c.count == 0 || other.count > 0 && other.firstAt < c.firstAt {
		c = other
	}
	c.count = min(count, maxCalls)
	return c
}

// A hit is an access that led to something that was delivered.
type hit struct {
	*delivery
	path model.Path
	id   object.ID
	calls
}

func (h hit) target() target { return target{h.position, h.path} }

// An accessLog adds the reads and searches of one report to those that a launch has.
type accessLog struct {
	q               *db.Queries
	seq             int64
	given           deliveries
	launchedAt, now time.Time

	// room is how many more targets the launch may have.
	room int
	// hasGaps is set if something that was delivered could not be recorded.
	hasGaps bool
}

func (l *accessLog) add(ctx context.Context, reads, searches []model.Access) error {
	readRows, err := l.q.LaunchReads(ctx, l.seq)
	if err != nil {
		return err
	}
	searchRows, err := l.q.LaunchSearches(ctx, l.seq)
	if err != nil {
		return err
	}
	read, searched := map[target]calls{}, map[target]calls{}
	for _, row := range readRows {
		read[target{row.FileRead.Position, row.FileVersion.Path}] = calls{row.FileRead.Via, row.FileRead.Calls, row.FileRead.FirstAt}
	}
	for _, row := range searchRows {
		searched[target{row.Position, row.Path}] = calls{row.Via, row.Calls, row.FirstAt}
	}
	l.room = model.MaxReads - len(read) - len(searched)
	if err := l.merge(reads, l.resolveRead, read, func(h hit) error { return l.putRead(ctx, h) }); err != nil {
		return err
	}
	return l.merge(searches, l.resolveSearch, searched, func(h hit) error {
		return l.q.PutSearch(ctx, db.PutSearchParams{
			Seq: l.seq, Position: h.position, Path: h.path, SourceID: h.holder.ID, Via: h.via, Calls: h.count, FirstAt: h.firstAt,
		})
	})
}

// merge calls put for each target about which accesses say more than stored does. Within one report the counts of a target
// add up, because it can be reached in several ways. Between reports the highest holds, because they are totals.
func (l *accessLog) merge(accesses []model.Access, resolve func(model.Path) ([]hit, error), stored map[target]calls, put func(hit) error) error {
	var hits []hit
	sums := map[target]calls{}
	for _, a := range accesses {
		found, err := resolve(a.Path)
		if unreadable(err) {
			l.hasGaps = true
		} else if err != nil {
			return err
		}
		reported := calls{a.Via, int64(min(max(a.Count, 1), maxCalls)), within(a.At, l.launchedAt, l.now).UnixMilli()}
		for _, h := range found {
			sum, repeated := sums[h.target()]
			if sums[h.target()] = sum.with(reported, sum.count+reported.count); !repeated {
				hits = append(hits, h)
			}
		}
	}
	var changed []hit
	for _, h := range hits {
		before, known := stored[h.target()]
		sum := sums[h.target()]
		if h.calls = before.with(sum, max(before.count, sum.count)); h.calls == before {
			continue
		}
		if !known && l.room <= 0 {
			l.hasGaps = true
			continue
		} else if !known {
			l.room--
		}
		changed = append(changed, h)
	}
	// Reports that add the same versions of files side by side do so in one order, and so never wait for each other in a circle.
	slices.SortFunc(changed, func(a, b hit) int {
		return cmp.Or(cmp.Compare(a.holder.ID, b.holder.ID), cmp.Compare(a.path, b.path), cmp.Compare(a.id.String(), b.id.String()))
	})
	for _, h := range changed {
		if err := put(h); err != nil {
			return err
		}
	}
	return nil
}

// locate returns what was delivered at a path of the workspace, or the zero Node.
func (l *accessLog) locate(path model.Path) (hit, object.Node, error) {
	d := l.given.holding(path)
	if d == nil || d.purged {
		l.hasGaps = l.hasGaps || d != nil
		return hit{}, object.Node{}, nil
	}
	reached, node, err := d.files.follow(d.node, below(d.at, path))
	return hit{delivery: d, path: join(d.from, reached), id: node.ID}, node, err
}

func (l *accessLog) resolveRead(path model.Path) ([]hit, error) {
	h, node, err := l.locate(path)
	if err != nil || node.IsZero() || node.IsDir() {
		return nil, err
	}
	return []hit{h}, nil
}

// resolveSearch counts a search of a directory above deliveries, such as a pack's, as a search of each of them. It leaves out
// skills and memory, which searches pass over because they are in a hidden directory.
func (l *accessLog) resolveSearch(path model.Path) (hits []hit, _ error) {
	if h, node, err := l.locate(path); err != nil {
		return nil, err
	} else if !node.IsZero() {
		return []hit{h}, nil
	}
	for _, d := range l.given {
		if d.at.Within(path) && !d.purged && !d.isIndex && !d.holder.Kind.Scoped() {
			hits = append(hits, hit{delivery: d, path: d.from})
		}
	}
	return hits, nil
}

func (l *accessLog) putRead(ctx context.Context, h hit) error {
	version, err := l.q.FindFileVersion(ctx, h.holder.ID, h.path, h.id.String())
	if db.IsMissing(err) {
		version, err = l.q.InsertFileVersion(ctx, h.holder.ID, h.path, h.id.String())
	}
	if db.IsMissing(err) {
		// Another person's report has just added it.
		version, err = l.q.FindFileVersion(ctx, h.holder.ID, h.path, h.id.String())
	}
	if err != nil {
		return err
	}
	return l.q.PutFileRead(ctx, db.PutFileReadParams{
		Seq: l.seq, Position: h.position, VersionID: version, LaunchedAt: l.launchedAt.UnixMilli(), Via: h.via, Calls: h.count, FirstAt: h.firstAt,
	})
}
