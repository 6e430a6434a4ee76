package usage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// Reports answers questions about how sources are used.
type Reports struct {
	DB  *db.Queries
	Now func() time.Time

	Gate    *access.Gate
	Sources *source.Sources
}

// A period picks the launches of a project, or of all, from a day on.
type period struct {
	project model.ProjectID
	since   int64
}

// ShowUsage counts how often the shared sources, or one source and its files, were given and read.
func (s *Reports) ShowUsage(ctx context.Context, who access.Actor, req wire.UsageRequest) (model.Usage, error) {
	if req.Since.IsZero() {
		req.Since = s.Now().AddDate(0, 0, -model.DefaultUsageDays)
	}
	in := period{since: dayOf(req.Since)}
	if req.Project != "" {
		p, err := access.FindProject(ctx, s.DB, who, req.Project)
		if err != nil {
			return model.Usage{}, err
		}
		in.project = p.Project.ID
	}
	var src source.Source // its id is anySource unless one is asked for
	records, err := s.DB.RecordsReads(ctx, who.OrgID)
	if err == nil && req.Source != (model.SourceRef{}) {
		req.Source.Project = cmp.Or(req.Source.Project, req.Project)
		src, err = s.find(ctx, who, req.Source)
	}
	if err != nil {
		return model.Usage{}, err
	}
	days, err := s.DB.UsageByDay(ctx, db.UsageByDayParams{OrgID: who.OrgID, ProjectID: in.project, Since: in.since, SourceID: src.ID})
	if err != nil {
		return model.Usage{}, err
	}
	out := model.Usage{Since: startOf(in.since), Days: []model.DayUsage{}, ReadsOff: !records}
	var total counts
	for _, day := range days {
		c := counts{day.Given, day.Observed, day.Opened, day.LastRead}
		total, out.Days = total.plus(c), append(out.Days, model.DayUsage{Day: startOf(day.Day), Uses: c.uses()})
	}
	if out.Launches = total.uses(); src.ID == anySource {
		out.Sources, err = s.sharedSources(ctx, who, in)
		return out, err
	}
	whole, err := s.describe(ctx, who, src, total)
	if out.Sources = []model.SourceUsage{whole}; err != nil || src.Policy().Assembled {
		return out, err
	}
	holdings, err := loadHoldings(ctx, s.DB, db.UsageByHoldingParams{SourceID: src.ID, ProjectID: in.project, Since: in.since, Until: math.MaxInt32})
	if err != nil {
		return out, err
	}
	if src.Purge != "" {
		lost := total.given
		for _, h := range holdings {
			lost -= h.given
		}
		out.Purged = int(max(lost, 0))
	}
	out.Files, out.Truncated, err = s.files(ctx, src, in, holdings)
	return out, err
}

// sharedSources lists the sources that were given, without the personal ones and those that have been removed.
func (s *Reports) sharedSources(ctx context.Context, who access.Actor, in period) ([]model.SourceUsage, error) {
	rows, err := s.DB.UsageBySource(ctx, who.OrgID, in.project, in.since)
	if err != nil {
		return nil, err
	}
	out := []model.SourceUsage{}
	for _, row := range rows {
		src, err := s.Sources.ByID(ctx, who, row.SourceID)
		if err != nil {
			return nil, err
		}
		if src.State != db.Live || src.Policy().Scope.Personal() {
			continue
		}
		if src.ScopeProject != "" {
			if src.Project.Project.Name, err = s.DB.ProjectNameByID(ctx, src.ScopeProject); err != nil {
				return nil, err
			}
		}
		described, err := s.describe(ctx, who, src, counts{row.Given, row.Observed, row.Opened, row.LastRead})
		if err != nil {
			return nil, err
		}
		out = append(out, described)
	}
	slices.SortFunc(out, func(a, b model.SourceUsage) int {
		return cmp.Or(mostReadFirst(a.Uses, b.Uses), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Project, b.Project))
	})
	return out, nil
}

func mostReadFirst(a, b model.Uses) int { return cmp.Or(b.Read-a.Read, b.Given-a.Given) }

func (s *Reports) describe(ctx context.Context, who access.Actor, src source.Source, c counts) (model.SourceUsage, error) {
	holder, _, err := s.holder(ctx, who, src)
	if err != nil {
		return model.SourceUsage{}, err
	}
	out := model.SourceUsage{SourceRef: src.Ref(), UsageRow: c.row()}
	// A damaged repository has no age, and must not hide the other sources.
	if head, err := holder.Head(); err == nil {
		out.ChangedAt = head.Time
	} else if model.KindOf(err) == model.Unavailable {
		return out, err
	}
	out.Finding = out.Judge(src.Kind, s.Now())
	return out, nil
}

// uses keeps the counts in their order, which a purge upsets by erasing what some launches were given.
func (c counts) uses() model.Uses {
	observed := max(c.observed, c.opened)
	return model.Uses{Given: int(max(c.given, observed)), Observed: int(observed), Read: int(c.opened)}
}

func (c counts) row() model.UsageRow {
	row := model.UsageRow{Uses: c.uses()}
	if c.opened > 0 {
		row.LastRead = new(time.UnixMilli(c.lastRead).UTC())
	}
	return row
}

// Opened says what a launch opened of one delivery, which may be an item of its pack.
func Opened(ctx context.Context, q *db.Queries, launch model.SnapshotID, key model.ArchiveKey) (model.Opened, error) {
	row, err := q.DeliveryReads(ctx, key, launch)
	if db.IsMissing(err) {
		return model.Opened{Coverage: model.CoverageUnknown}, nil
	}
	return model.Opened{Coverage: row.Coverage, FilesRead: int(row.Files)}, err
}
