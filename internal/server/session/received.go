package session

import (
	"cmp"
	"context"
	"path"
	"slices"

	"mend/gitstore/object"
	"mend/internal/content/note"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/pack"
	"mend/internal/server/source"
	"mend/plan"
)

// freeze writes a row for each choice, and for each part of the pack, numbered from position.
func (sel selection) freeze(ctx context.Context, q *db.Queries, launch model.SnapshotID, position int64) error {
	var rows []db.InsertLaunchSourceParams
	for _, choice := range sel.choices {
		row := db.InsertLaunchSourceParams{ArchiveKey: choice.Key, SourceID: choice.Source, Revision: db.Revision{V: choice.Revision}, Reason: choice.LeftOut}
		if choice.Revision.Kind.Policy().Assembled && !sel.pack.Held.IsZero() {
			row.Packing.V = db.Packed{Node: object.Node{Mode: object.ModeDir, ID: sel.pack.Held}, Index: sel.pack.Index}
			rows = append(append(rows, row), partRows(sel.pack, choice)...)
		} else {
			rows = append(rows, row)
		}
	}
	for i, row := range rows {
		if row.LaunchID, row.Position, row.Delivery = launch, position+int64(i), model.DeliveryPlanned; row.Reason != "" {
			row.Delivery = model.DeliveryLeftOut
		}
		if err := q.InsertLaunchSource(ctx, row); err != nil {
			return err
		}
	}
	return nil
}

// partRows returns a row for each item of a pack.
func partRows(b pack.Bundle, whole plan.Choice) (rows []db.InsertLaunchSourceParams) {
	for _, p := range b.Parts {
		row := db.InsertLaunchSourceParams{
			ArchiveKey: model.NewID[model.ArchiveKey](), PartOf: whole.Key, SourceID: p.Holder.ID, ItemID: p.Item, Reason: p.Missing,
			Packing: db.Packing{V: db.Packed{From: p.From, Node: p.Node, Item: &p.PackedItem}},
			Revision: db.Revision{V: model.Revision{
				Name: p.Name, Kind: p.Holder.Kind, Source: p.Holder.Name, Path: path.Join(whole.Revision.Path, string(p.Path)), ReadOnly: true, Commit: p.Commit,
			}},
		}
		// A part without content must not keep the source that it points at from being erased.
		if p.Missing != "" {
			row.SourceID = cmp.Or(p.Item, whole.Source)
		}
		rows = append(rows, row)
	}
	return rows
}

// A received is one source of one launch, with what purges have done to it since.
type received struct {
	model.Received
	src source.Source
	// pack is set if the source is a pack.
	pack pack.Bundle
}

// loadReceived is the only way to read a launch's row, so it is where another person's personal source is withheld.
func (s *Snapshots) loadReceived(ctx context.Context, who access.Actor, row db.LaunchSource) (f received, err error) {
	if f.src, err = s.Sources.ByID(ctx, who, row.SourceID); err != nil {
		return f, err
	}
	f.Received = model.Received{Revision: row.Revision.V, Key: row.ArchiveKey, Delivery: row.Delivery, Reason: row.Reason}
	if f.Delivery == model.DeliveryFailed && f.Reason != "" {
		f.Delivery = model.Arrival{Failure: f.Reason}.Delivery() // older servers stored every report as a failure
	}
	if f.src.PrivateFrom(who) {
		f.Received = f.Withheld()
		return f, nil
	}
	own := cmp.Or(row.Packing.V.Node, object.Node{Mode: object.ModeDir, ID: f.Tree})
	if f.Purged, err = f.src.LostInPurge(f.Commit, f.Part, own); err != nil || !f.Kind.Policy().Assembled {
		return f, err
	}
	f.pack = pack.Bundle{Holder: f.src, Held: own.ID, Revision: f.Revision, Index: row.Packing.V.Index}
	parts, err := s.DB.LaunchParts(ctx, row.ArchiveKey)
	if err == nil {
		f.pack.Parts, err = db.Convert(parts, func(row db.LaunchSource) (pack.Part, error) { return s.loadPart(ctx, who, row) })
	}
	if f.Items = f.pack.Items(); slices.ContainsFunc(f.Items, func(it model.PackedItem) bool { return it.Purged }) {
		f.pack.Index = note.Index(f.Revision, f.Items)
	}
	return f, err
}

func (s *Snapshots) loadPart(ctx context.Context, who access.Actor, row db.LaunchSource) (p pack.Part, err error) {
	packed := row.Packing.V
	p = pack.Part{PackedItem: *packed.Item, Item: row.ItemID, From: packed.From, Node: packed.Node}
	if p.Holder, err = s.Sources.ByID(ctx, who, row.SourceID); err != nil || p.Missing != "" || p.Purged {
		return p, err
	}
	it, err := s.Sources.ByID(ctx, who, cmp.Or(p.Item, p.Holder.ID))
	if p.Purged = it.State == db.Erased; err == nil && !p.Purged {
		p.Purged, err = p.Holder.LostInPurge(p.Commit, p.From, p.Node)
	}
	if p.Purged {
		p.Title = model.PurgedTitle
	}
	return p, err
}

// content returns what purges have left of the source.
func (f received) content(ctx context.Context) (plan.Content, error) {
	if f.Kind.Policy().Assembled {
		return f.pack.Content(ctx)
	}
	return f.src.Content(f.Tree), nil
}
