// Package usage says how often sources are given to agents and read, and which sessions read a version of a file.
// Reports come from daily counts. Whatever seals a launch calls Count, and whatever records its reads does so inside Recount.
package usage

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"mend/internal/model"
	"mend/internal/server/db"
)

const (
	// allProjects, anySource and allDays name the rows that hold totals.
	allProjects model.ProjectID = ""
	anySource   model.SourceID  = ""
	allDays     int64           = -1

	secondsPerDay = 24 * 60 * 60
	// launchesPerBatch bounds a transaction of CountBacklog.
	launchesPerBatch = 2000
)

func dayOf(t time.Time) int64 { return max(t.Unix(), 0) / secondsPerDay }

func startOf(day int64) time.Time { return time.Unix(day*secondsPerDay, 0).UTC() }

// Recount runs change, which records reads of a launch, and adds the difference to the counts.
func Recount(ctx context.Context, q *db.Queries, launch model.SnapshotID, change func() error) error {
	t := newTally()
	if err := t.add(ctx, q, launch, -1); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	if err := t.add(ctx, q, launch, +1); err != nil {
		return err
	}
	return t.save(ctx, q)
}

// Count adds launches that have just been sealed, with any reads that they have. It must be called once for each.
func Count(ctx context.Context, q *db.Queries, launches ...model.SnapshotID) error {
	t := newTally()
	for _, launch := range launches {
		if err := t.add(ctx, q, launch, +1); err != nil {
			return err
		}
	}
	return t.save(ctx, q)
}

// CountBacklog counts the launches that are older than the counts. It must finish before the server takes requests.
func (s *Reports) CountBacklog(ctx context.Context) error {
	for {
		if waiting, err := s.DB.UncountedLaunches(ctx, 1); err != nil || len(waiting) == 0 {
			return err
		}
		err := s.Gate.WriteAsServer(ctx, func(q *db.Queries) error {
			// The batch is read in the transaction, so that nodes which start together count no launch twice.
			launches, err := q.UncountedLaunches(ctx, launchesPerBatch)
			if err != nil || len(launches) == 0 {
				return err
			}
			return errors.Join(Count(ctx, q, launches...), q.DeleteUncountedLaunches(ctx, launches[len(launches)-1]))
		})
		if err != nil {
			return err
		}
	}
}

// counts are the numbers of one row, or a change to them. lastRead is in Unix milliseconds.
type counts struct{ given, observed, opened, lastRead int64 }

func (c counts) plus(other counts) counts {
	return counts{c.given + other.given, c.observed + other.observed, c.opened + other.opened, max(c.lastRead, other.lastRead)}
}

// A cell picks a row of one of the tables. what is a holding or a path, and empty in the row of a source.
type cell struct {
	org     model.OrgID
	project model.ProjectID
	day     int64
	source  model.SourceID
	what    string
}

// A tally gathers changes to the tables, so that each row is written once.
type tally struct{ sources, holdings, files map[cell]counts }

func newTally() tally { return tally{map[cell]counts{}, map[cell]counts{}, map[cell]counts{}} }

// add counts a launch as it stands. A sign of -1 takes it out.
func (t tally) add(ctx context.Context, q *db.Queries, id model.SnapshotID, sign int64) error {
	launch, err := q.LaunchToCount(ctx, id)
	// Attaching a checkout makes a launch only to download, and starts no agent.
	if err != nil || launch.SealedAt == nil || slices.Equal(launch.Command.V, []string{"mend", "attach"}) {
		return err
	}
	use, err := loadUse(ctx, q, id)
	if err != nil {
		return err
	}
	count := func(yes bool) int64 {
		if yes {
			return sign
		}
		return 0
	}
	day := dayOf(launch.CreatedAt)
	put := func(table map[cell]counts, source model.SourceID, what string, c counts) {
		for _, project := range []model.ProjectID{launch.ProjectID, allProjects} {
			at := cell{launch.OrgID, project, day, source, what}
			table[at] = table[at].plus(c)
		}
	}
	for source, last := range use.sources {
		put(t.sources, source, "", counts{sign, count(use.complete || last > 0), count(last > 0), last})
	}
	for source, held := range use.holdings {
		text, err := held.encode()
		if err != nil {
			return err
		}
		c, ever := counts{given: sign, observed: count(use.complete)}, cell{launch.OrgID, allProjects, allDays, source, text}
		put(t.holdings, source, text, c)
		t.holdings[ever] = t.holdings[ever].plus(c)
	}
	for file, last := range use.files {
		put(t.files, file.source, string(file.path), counts{0, count(!use.complete), sign, last})
	}
	return nil
}

// inOrder yields the cells of a table in an order that is the same in every transaction.
func inOrder(table map[cell]counts) iter.Seq2[cell, counts] {
	cells := slices.SortedFunc(maps.Keys(table), func(a, b cell) int {
		return cmp.Or(cmp.Compare(a.org, b.org), cmp.Compare(a.project, b.project), cmp.Compare(a.day, b.day), cmp.Compare(a.source, b.source), cmp.Compare(a.what, b.what))
	})
	return func(yield func(cell, counts) bool) {
		for _, at := range cells {
			if !yield(at, table[at]) {
				return
			}
		}
	}
}

// save writes rows in one order, so that launches which are counted side by side never wait for each other in a circle.
func (t tally) save(ctx context.Context, q *db.Queries) error {
	var add db.UsageAdditions
	for at, c := range inOrder(t.sources) {
		add.Sources = append(add.Sources, db.AddSourceUsageParams{
			OrgID: at.org, ProjectID: at.project, Day: at.day, SourceID: at.source, Given: c.given, Observed: c.observed, Opened: c.opened, LastRead: c.lastRead,
		})
	}
	for at, c := range inOrder(t.holdings) {
		wanted := c.given != 0
		if !wanted && c.observed != 0 {
			// A late report must not bring back a row that a purge erased.
			rows, err := q.CountHoldingRows(ctx, db.CountHoldingRowsParams{SourceID: at.source, ProjectID: at.project, Day: at.day, Holding: at.what})
			if err != nil {
				return err
			}
			wanted = rows > 0
		}
		if wanted {
			add.Holdings = append(add.Holdings, db.AddHoldingUsageParams{SourceID: at.source, ProjectID: at.project, Day: at.day, Holding: at.what, Given: c.given, Observed: c.observed})
		}
	}
	for at, c := range inOrder(t.files) {
		if c.observed != 0 || c.opened != 0 {
			add.Files = append(add.Files, db.AddFileUsageParams{
				SourceID: at.source, ProjectID: at.project, Day: at.day, Path: at.what, Observed: c.observed, Opened: c.opened, LastRead: c.lastRead,
			})
		}
	}
	return q.AddUsage(ctx, add)
}

type fileOf struct {
	source model.SourceID
	path   model.Path
}

// A launchUse is what one launch was given and opened.
type launchUse struct {
	// complete is set if Mend saw all of the agent's calls.
	complete bool
	// sources has all that arrived, with the time of the latest read, or 0.
	sources  map[model.SourceID]int64
	holdings map[model.SourceID]holding
	files    map[fileOf]int64
}

func loadUse(ctx context.Context, q *db.Queries, launch model.SnapshotID) (launchUse, error) {
	use := launchUse{sources: map[model.SourceID]int64{}, holdings: map[model.SourceID]holding{}, files: map[fileOf]int64{}}
	rows, err := q.LaunchRows(ctx, launch)
	if err != nil {
		return use, err
	}
	// A read in a pack counts for the source that holds the file, for the item, and for the pack.
	countsFor, filesAt := map[int64][]model.SourceID{}, map[int64]bool{}
	arrived := map[model.ArchiveKey]model.SourceID{}
	for _, row := range rows {
		if row.PartOf == "" && row.Delivery == model.DeliveryArrived {
			arrived[row.ArchiveKey] = row.SourceID
		}
		whole, ok := arrived[cmp.Or(row.PartOf, row.ArchiveKey)]
		if !ok || row.Delivery == model.DeliveryLeftOut {
			continue
		}
		policy, sources := row.Revision.V.Kind.Policy(), []model.SourceID{whole, row.SourceID, cmp.Or(row.ItemID, row.SourceID)}
		if !policy.Scope.Personal() {
			sources = append(sources, anySource)
		}
		countsFor[row.Position] = sources
		for _, source := range sources {
			use.sources[source] = 0
		}
		if !policy.Assembled {
			use.holdings[row.SourceID], filesAt[row.Position] = append(use.holdings[row.SourceID], pieceOf(row)), true
		}
	}
	seen, err := q.LaunchObservation(ctx, launch)
	if db.IsMissing(err) {
		return use, nil
	} else if err != nil {
		return use, err
	}
	use.complete = seen.Coverage == model.CoverageFull
	reads, err := q.LaunchReads(ctx, seen.Seq)
	for _, read := range reads {
		at := max(read.FileRead.FirstAt, 1)
		for _, source := range countsFor[read.FileRead.Position] {
			use.sources[source] = max(use.sources[source], at)
		}
		if file := (fileOf{read.FileVersion.SourceID, read.FileVersion.Path}); filesAt[read.FileRead.Position] {
			use.files[file] = max(use.files[file], at)
		}
	}
	return use, err
}
