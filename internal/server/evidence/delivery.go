package evidence

import (
	"context"
	"strings"

	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/source"
)

// A delivery is a file or a directory that a launch got from one source: a whole source, an item of its pack, or the pack's index.
type delivery struct {
	// position is that of its row in the snapshot, and key that of the archive in which it came.
	position int64
	key      model.ArchiveKey
	// at is where it landed, from the root of the workspace.
	at model.Path
	// holder had node at the path from, in commit.
	holder source.Source
	source model.SourceRef
	commit object.ID
	from   model.Path
	node   object.Node
	// droppedLinks counts the symbolic links under node that the launch did not get.
	droppedLinks int
	// isIndex marks a pack's index, which is written for the launch and is in no repository.
	isIndex bool
	purged  bool
	files   *files
}

// inHolder turns a path of the workspace that lies within d into the holder's path.
func (d *delivery) inHolder(path model.Path) model.Path { return join(d.from, below(d.at, path)) }

// inWorkspace is the reverse of inHolder.
func (d *delivery) inWorkspace(path model.Path) model.Path { return join(d.at, below(d.from, path)) }

// below returns the rest of a path that lies within dir.
func below(dir, path model.Path) model.Path {
	return model.Path(strings.TrimPrefix(strings.TrimPrefix(string(path), string(dir)), "/"))
}

func join(dir, rest model.Path) model.Path {
	if rest == "" {
		return dir
	}
	return dir.Join(string(rest))
}

// deliveries are in the order of the snapshot. They must be closed.
type deliveries []*delivery

// openDeliveries returns what a launch got, except for the personal sources of people other than who.
func (s *Records) openDeliveries(ctx context.Context, q *db.Queries, who access.Actor, launch db.FindLaunchesRow) (all deliveries, _ error) {
	rows, err := q.LaunchRows(ctx, launch.Launch.ID)
	if err != nil {
		return nil, err
	}
	arrived, opened := map[model.ArchiveKey]bool{}, map[model.SourceID]*files{}
	for _, row := range rows {
		if !(&model.Received{Revision: row.Revision.V, Delivery: row.Delivery}).HasContent() || row.PartOf != "" && !arrived[row.PartOf] {
			continue
		}
		arrived[row.ArchiveKey] = true
		holder, err := q.SourceByID(ctx, row.SourceID)
		if err != nil {
			return nil, err
		}
		d, err := newDelivery(row, s.Sources.Of(who.Org, holder))
		if err != nil {
			return nil, err
		}
		if d.holder.PrivateFrom(who) || d.node.ID.IsZero() {
			continue
		}
		if d.holder.Policy().Scope.PerProject() {
			d.source.Project = launch.Project
		}
		if opened[holder.ID] == nil {
			opened[holder.ID] = &files{source: d.holder}
		}
		d.files = opened[holder.ID]
		all = append(all, d)
	}
	return all, nil
}

func newDelivery(row db.LaunchSource, holder source.Source) (_ *delivery, err error) {
	revision, packed := row.Revision.V, row.Packing.V
	d := &delivery{
		position: row.Position, key: row.ArchiveKey, at: model.Path(strings.TrimPrefix(revision.Path, model.WorkspaceRoot+"/")),
		holder: holder, source: holder.Ref(), commit: revision.Commit, from: revision.Part, node: object.Node{Mode: object.ModeDir, ID: revision.Tree},
	}
	switch {
	case packed.Item != nil:
		d.key, d.from, d.node, d.droppedLinks = row.PartOf, packed.From, packed.Node, packed.Item.DroppedLinks
		if d.purged = packed.Item.Purged; !d.purged {
			d.purged, err = holder.LostInPurge(d.commit, d.from, d.node)
		}
	case revision.Kind.Policy().Assembled:
		d.isIndex, d.at, d.from = true, join(d.at, model.PackIndex), model.PackIndex
		d.node = object.Node{Mode: object.ModeFile, ID: object.Hash(object.TypeBlob, []byte(packed.Index))}
		d.purged, err = holder.LostInPurge(d.commit, "", packed.Node)
	default:
		d.purged, err = holder.LostInPurge(d.commit, d.from, d.node)
	}
	return d, err
}

func (all deliveries) close() {
	for _, d := range all {
		d.files.close()
	}
}

// holding returns the delivery within which a path of the workspace lies, or nil.
func (all deliveries) holding(path model.Path) *delivery {
	for _, d := range all {
		if path.Within(d.at) {
			return d
		}
	}
	return nil
}

// at returns the delivery at a position if it came from that source, or nil.
func (all deliveries) at(position int64, holder model.SourceID) *delivery {
	for _, d := range all {
		if d.position == position && d.holder.ID == holder {
			return d
		}
	}
	return nil
}

// unreadable reports whether err says that a source is damaged or has just been erased. The other sources of a launch
// are still worth an answer then.
func unreadable(err error) bool {
	kind := model.KindOf(err)
	return kind == model.Damaged || kind == model.NotFound
}
