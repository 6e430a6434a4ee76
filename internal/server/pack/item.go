package pack

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/fault"
	"mend/internal/server/handoff"
	"mend/internal/server/schedule"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// Items makes, finds and refreshes the things that packs list.
type Items struct {
	DB      *db.Queries
	Fetches *semaphore.Weighted
	Log     *slog.Logger
	Now     func() time.Time

	Commits  *source.Commits
	Gate     *access.Gate
	Handoffs *handoff.Handoffs
	Sources  *source.Sources
}

// An item is a source with the row that says where it comes from.
type item struct {
	source.Source
	Row db.Item
}

func (it item) origin() model.ItemOrigin { return it.Row.Origin.V }

func (it item) save(ctx context.Context, q *db.Queries) error {
	it.Row.SourceID = it.ID
	return q.PutItem(ctx, db.PutItemParams(it.Row))
}

// update applies change to the item's row.
// It reads the row again in the transaction, because a refresh or a purge may have changed it since it.Row was read.
func (it item) update(ctx context.Context, q *db.Queries, change func(*db.Item)) error {
	if err := source.RequireSameState(ctx, q, it.Source); err != nil {
		return err
	}
	current, err := q.ItemByID(ctx, it.OrgID, it.ID)
	if err != nil {
		return err
	}
	change(&current.Item)
	return item{it.Source, current.Item}.save(ctx, q)
}

// ItemRef returns the SourceRef of the item with that name.
func ItemRef(name model.Name) model.SourceRef { return model.SourceRef{Kind: model.Item, Name: name} }

// ItemByID returns an item, removed or not.
func (s *Items) ItemByID(ctx context.Context, who access.Actor, id model.SourceID) (item, error) {
	row, err := s.DB.ItemByID(ctx, who.OrgID, id)
	return item{s.Sources.Of(who.Org, row.Source), row.Item}, db.OrElse(err, model.NotFound.Errorf("the item was not found"))
}

func (s *Items) findItem(ctx context.Context, who access.Actor, name model.Name) (item, error) {
	src, err := s.Sources.Find(ctx, s.DB, who, ItemRef(name))
	if err != nil {
		return item{}, err
	}
	return s.ItemByID(ctx, who, src.ID)
}

func (s *Items) findWritableItem(ctx context.Context, who access.Actor, name model.Name, to string) (item, error) {
	it, err := s.findItem(ctx, who, name)
	if err != nil {
		return it, err
	}
	return it, s.Sources.RequireWriter(ctx, who, it.Source, to)
}

// ListItems returns the organization's items.
func (s *Items) ListItems(ctx context.Context, who access.Actor, _ wire.None) ([]model.ItemRecord, error) {
	rows, err := s.DB.AllItems(ctx, who.OrgID)
	if err != nil {
		return nil, err
	}
	holding, err := s.packsHolding(ctx, who)
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row db.AllItemsRow) bool { return row.Source.State != db.Live })
	return db.Convert(rows, func(row db.AllItemsRow) (model.ItemRecord, error) {
		return s.describeItem(ctx, who, item{s.Sources.Of(who.Org, row.Source), row.Item}, holding[row.Source.ID])
	})
}

// ShowItem returns one item's description. To read the item's content, use Catalog.OpenContent.
func (s *Items) ShowItem(ctx context.Context, who access.Actor, req wire.ItemRef) (model.ItemRecord, error) {
	it, err := s.findItem(ctx, who, req.Item)
	if err != nil {
		return model.ItemRecord{}, err
	}
	holding, err := s.packsHolding(ctx, who)
	if err != nil {
		return model.ItemRecord{}, err
	}
	return s.describeItem(ctx, who, it, holding[it.ID])
}

func (s *Items) describeItem(ctx context.Context, who access.Actor, it item, packs []model.Name) (model.ItemRecord, error) {
	p, err := s.resolveItem(ctx, who, it)
	out := model.ItemRecord{PackedItem: p.PackedItem, ID: it.ID, Packs: append([]model.Name{}, packs...), MayChange: it.KeptBy(who)}
	if err == nil {
		out.Creator, err = s.Sources.CreatorOf(ctx, it.Source)
	}
	return out, err
}

// EditItem replaces the content of a note or a document, in every pack that has it.
func (s *Items) EditItem(ctx context.Context, who access.Actor, req wire.ItemEdit) (model.ItemRecord, error) {
	it, err := s.findWritableItem(ctx, who, req.Item, "change")
	if err != nil {
		return model.ItemRecord{}, err
	}
	name := it.origin().Path
	if req.File != "" && !strings.EqualFold(path.Ext(req.File.Base()), path.Ext(name.Base())) {
		name = model.Path(req.File.Base())
	}
	return s.replaceContent(ctx, who, it, name, req.Content, source.Change{Verb: "edit", Summary: "Edit the content", Base: req.Base})
}

// replaceContent commits a note's text, or a document's file under name. A title that is the file's name follows it.
func (s *Items) replaceContent(ctx context.Context, who access.Actor, it item, name model.Path, content []byte, c source.Change) (_ model.ItemRecord, err error) {
	switch before := it.origin().Path; it.origin().Type {
	case model.ItemDocument:
		if err = name.Check(); name == before {
			break
		}
		c.Also = func(q *db.Queries) error {
			ctx := context.WithoutCancel(ctx)
			if err := it.update(ctx, q, func(row *db.Item) { row.Origin.V.Path = name }); err != nil || it.Description != titleOf(string(before)) {
				return err
			}
			return q.SetSourceDescription(ctx, titleOf(string(name)), it.ID)
		}
	case model.ItemNote:
		var text model.Markdown
		text, err = model.ParseMarkdown(string(content))
		name, content = noteFile, []byte(text)
	default:
		err = model.Invalid.Errorf("only notes and documents can be edited, and %s comes from %s", it.Ref(), it.origin()).WithCode(model.CodeItemNotEditable)
	}
	if err == nil {
		_, err = s.Commits.ReplaceWithFile(ctx, who, it.Source, name, content, c)
	}
	if err != nil {
		return model.ItemRecord{}, err
	}
	return s.ShowItem(ctx, who, wire.ItemRef{Item: it.Name})
}

const noteFile model.Path = "note.md"

// RefreshItem fetches a URL item again, or pins a pinned item to the current head of the source that it points at.
func (s *Items) RefreshItem(ctx context.Context, who access.Actor, req wire.ItemRef) (model.ItemRecord, error) {
	it, err := s.findWritableItem(ctx, who, req.Item, "refresh")
	switch {
	case err != nil:
	case it.origin().Type == model.ItemURL:
		err = s.refetch(ctx, who, it)
	case !it.origin().Pinned.IsZero():
		err = s.repin(ctx, who, it)
	default:
		err = model.Invalid.Errorf("only a URL or a pinned item can be refreshed, and %s is neither", it.Ref()).WithFields(model.CodeItemNotRefreshable, model.ErrorFields{Name: it.Name})
	}
	if err != nil {
		return model.ItemRecord{}, err
	}
	return s.ShowItem(ctx, who, req)
}

// refetch fetches an item's URL again. If that fails, the item keeps its last good page and records the error.
func (s *Items) refetch(ctx context.Context, who access.Actor, it item) error {
	page, err := s.fetchPage(ctx, who, it.origin().URL)
	if err != nil {
		failure := fault.Explain(ctx, s.Log, "item.refresh", err).Message
		return cmp.Or(s.Gate.Write(ctx, who, func(q *db.Queries) error {
			return it.update(ctx, q, func(row *db.Item) { row.Failure = failure })
		}), err)
	}
	_, err = s.Commits.ReplaceWithFile(ctx, who, it.Source, model.Path(page.Name), page.Content, source.Change{
		Verb: "refresh", Summary: "Refresh",
		Also: func(q *db.Queries) error {
			ctx, now := context.WithoutCancel(ctx), s.Now()
			return errors.Join(it.update(ctx, q, func(row *db.Item) { row.FetchedAt, row.Failure = &now, "" }), schedule.Fetched(ctx, q, it.ID, now))
		},
	})
	return err
}

func (s *Items) repin(ctx context.Context, who access.Actor, it item) error {
	target, err := s.Sources.ByID(ctx, who, it.Row.TargetID)
	if err != nil {
		return err
	}
	if target.State != db.Live {
		return source.ErrRemoved(target.Ref())
	}
	if it.Row.Origin.V.Pinned, it.Row.Pinned.V, err = presentPart(target, it.origin().Path); err != nil {
		return err
	}
	return s.Gate.Write(ctx, who, func(q *db.Queries) error {
		if err := it.update(ctx, q, func(row *db.Item) { row.Origin, row.Pinned = it.Row.Origin, it.Row.Pinned }); err != nil {
			return err
		}
		return s.Gate.Audit(ctx, q, who, "item.refresh", it.Name, it.origin().String())
	})
}

// packsHolding returns the packs that each item is in. It skips a pack that is damaged.
func (s *Items) packsHolding(ctx context.Context, who access.Actor) (map[model.SourceID][]model.Name, error) {
	rows, err := s.DB.LiveSources(ctx, who.OrgID, model.Pack)
	holding := map[model.SourceID][]model.Name{}
	for _, row := range rows {
		_, m, err := currentManifest(s.Sources.Of(who.Org, row))
		if err != nil && model.KindOf(err) != model.Damaged {
			return nil, err
		}
		for _, listed := range m {
			holding[listed.id] = append(holding[listed.id], row.Name)
		}
	}
	return holding, err
}

// RequireUnpacked refuses an item that is still in a pack.
func (s *Items) RequireUnpacked(ctx context.Context, who access.Actor, src source.Source) error {
	if !src.Policy().Packable {
		return nil
	}
	holding, err := s.packsHolding(ctx, who)
	if packs := holding[src.ID]; len(packs) > 0 {
		return model.Conflict.Errorf("%s is still in %s: %s", src.Ref(), model.Count(len(packs), "pack"), model.And(packs)).
			WithFields(model.CodeItemInPack, model.ErrorFields{Pack: packs[0], Name: src.Name})
	}
	return err
}
