package pack

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/fetch/webpage"
	"mend/internal/server/peers"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// A newItem holds the checked data from which an item will be created.
type newItem struct {
	row db.Item
	// stem and title are the defaults for the item's name and title.
	stem  string
	title model.Line
	// file is empty for an item without content of its own.
	file    model.Path
	content []byte
}

// itemFor returns the item that a request names. If the request gives an origin instead, it reuses a matching item or creates one.
func (s *Items) itemFor(ctx context.Context, who access.Actor, req wire.PackAddition) (item, error) {
	if req.Item != "" {
		if req.Origin != (model.ItemOrigin{}) || req.Pin || req.Name != "" || req.Title != "" {
			return item{}, model.Invalid.Errorf("an item that exists is added as it is, without an origin, a name, a title or a pin")
		}
		return s.findItem(ctx, who, req.Item)
	}
	wanted, err := s.checkOrigin(ctx, who, req)
	if err != nil {
		return item{}, err
	}
	if req.Origin.Type == model.ItemURL {
		if it, _, err := s.sameItem(ctx, who, req, wanted); err != nil || it.ID != "" {
			return it, err
		}
		page, err := s.fetchPage(ctx, who, wanted.row.Origin.V.URL)
		if err != nil {
			return item{}, err
		}
		wanted.stem, wanted.title, wanted.file, wanted.content = string(page.Title), page.Title, model.Path(page.Name), page.Content
		wanted.row.FetchedAt = new(s.Now())
	}
	// The lock keeps two additions from choosing one free name, or from both making the same item.
	ctx, release, err := s.Gate.Peers.Lock(peers.Name("item names of " + who.OrgID)).Acquire(ctx)
	if err != nil {
		return item{}, err
	}
	defer release()
	it, taken, err := s.sameItem(ctx, who, req, wanted)
	if err != nil || it.ID != "" {
		return it, err
	}
	name := cmp.Or(req.Name, freeName(cmp.Or(model.NameFrom(string(req.Title)), model.NameFrom(wanted.stem), model.Name(req.Origin.Type)), taken))
	return s.createItem(ctx, who, wire.Description{SourceRef: ItemRef(name), Text: cmp.Or(req.Title, wanted.title)}, wanted)
}

func (s *Items) checkOrigin(ctx context.Context, who access.Actor, req wire.PackAddition) (n newItem, err error) {
	origin := model.ItemOrigin{Type: req.Origin.Type}
	if req.Pin && origin.Type != model.ItemFolder && origin.Type != model.ItemReference {
		return n, model.Invalid.Errorf("only a part of a folder or a reference can be pinned")
	}
	switch origin.Type {
	case model.ItemNote:
		var text model.Markdown
		text, err = model.ParseMarkdown(string(req.Content))
		n.file, n.content = noteFile, []byte(text)
		n.stem, n.title = s.noteTitle(who, text)
	case model.ItemDocument:
		origin.Path = model.Path(req.Origin.Path.Base())
		n.file, n.content, err = origin.Path, req.Content, origin.Path.Check()
		n.stem, n.title = stemOf(origin.Path), titleOf(string(origin.Path))
	case model.ItemRepoFile:
		origin.Path, err = req.Origin.Path, req.Origin.Path.Check()
		n.stem, n.title = stemOf(origin.Path), titleOf(string(origin.Path))
	case model.ItemURL:
		var address webpage.URL
		address, err = webpage.ParseURL(req.Origin.URL)
		origin.URL = string(address)
	case model.ItemFolder, model.ItemReference:
		return s.pointAt(ctx, who, req)
	case model.ItemHandoff:
		var handoff source.Source
		handoff, _, err = s.Handoffs.FindSaved(ctx, who, req.Origin.Source)
		origin.Source, n.row.TargetID = handoff.Name, handoff.ID
		n.stem = "handoff-" + string(handoff.Name)
	default:
		err = model.Invalid.Errorf("%q is not a type of item", model.Shorten(string(origin.Type), model.MaxNameLength))
	}
	n.row.Origin.V = origin
	return n, err
}

// pointAt describes an item that points into another source. A pin is always to the present head, because members may read
// no other commit.
func (s *Items) pointAt(ctx context.Context, who access.Actor, req wire.PackAddition) (n newItem, err error) {
	origin := model.ItemOrigin{Type: req.Origin.Type, Source: req.Origin.Source, Path: req.Origin.Path}
	target, err := s.Sources.Find(ctx, s.DB, who, model.SourceRef{Kind: origin.Type.Target(), Name: origin.Source})
	if err != nil {
		return n, err
	}
	head, node, err := presentPart(target, origin.Path)
	if req.Pin {
		origin.Pinned, n.row.Pinned.V = head, node
	}
	n.row.Origin.V, n.row.TargetID = origin, target.ID
	n.stem, n.title = string(target.Name), cmp.Or(target.Description, model.Line(target.Name))
	if origin.Path != "" {
		n.stem, n.title = n.stem+"-"+stemOf(origin.Path), titleOf(fmt.Sprintf("%s in %s", origin.Path, target.Name))
	}
	return n, err
}

func (s *Items) fetchPage(ctx context.Context, who access.Actor, address string) (webpage.Page, error) {
	if err := s.Fetches.Acquire(ctx, 1); err != nil {
		return webpage.Page{}, err
	}
	defer s.Fetches.Release(1)
	return webpage.Fetch(ctx, s.Gate.FetchGuard(who), webpage.URL(address))
}

// sameItem returns an existing item that matches the request, or the zero item.
// taken holds the names of all items, including removed ones.
func (s *Items) sameItem(ctx context.Context, who access.Actor, req wire.PackAddition, wanted newItem) (same item, taken map[model.Name]bool, err error) {
	rows, err := s.DB.AllItems(ctx, who.OrgID)
	taken = map[model.Name]bool{}
	uploaded := req.Origin.Type == model.ItemNote || req.Origin.Type == model.ItemDocument
	for _, row := range rows {
		src := row.Source
		taken[src.Name] = true
		if !uploaded && src.State == db.Live && row.Item.Origin == wanted.row.Origin && row.Item.TargetID == wanted.row.TargetID &&
			cmp.Or(req.Name, src.Name) == src.Name && cmp.Or(req.Title, src.Description) == src.Description {
			same = item{s.Sources.Of(who.Org, src), row.Item}
		}
	}
	return same, taken, err
}

// maxStem keeps a name that Mend chooses short enough to type.
const maxStem = 40

func shortStem(stem model.Name) model.Name {
	return model.Name(strings.TrimRight(string(stem[:min(len(stem), maxStem)]), "._-"))
}

// freeName returns a name that no item has or had. It skips those of removed items too, because a purge erases every item
// that ever had the name.
func freeName(stem model.Name, taken map[model.Name]bool) model.Name {
	stem = shortStem(stem)
	name := stem
	for n := 2; taken[name] || reservedInPack(name); n++ {
		name = model.Name(fmt.Sprintf("%s-%d", stem, n))
	}
	return name
}

// reservedInPack reports whether name would collide with the pack's index or handoff file on a case-insensitive file system.
func reservedInPack(name model.Name) bool {
	return strings.EqualFold(string(name), string(model.PackIndex)) || strings.EqualFold(string(name), string(model.PackHandoff))
}

func (s *Items) createItem(ctx context.Context, who access.Actor, req wire.Description, wanted newItem) (item, error) {
	if reservedInPack(req.Name) {
		return item{}, model.Invalid.Errorf("%q is the name of a file that a pack has of its own", req.Name).WithCode(model.CodeItemNameReserved)
	}
	src, err := s.Commits.CreatePending(ctx, who, req)
	if err != nil {
		return item{}, err
	}
	defer s.Commits.AbandonIfPending(ctx, src)
	save := func(q *db.Queries) error { return item{src, wanted.row}.save(ctx, q) }
	if wanted.file == "" {
		err = s.Commits.RecordEmpty(ctx, who, src, save)
	} else {
		_, err = s.Commits.ReplaceWithFile(ctx, who, src, wanted.file, wanted.content, source.Change{Verb: "edit", Summary: "Add the content", Also: save})
	}
	if err != nil {
		return item{}, err
	}
	return s.ItemByID(ctx, who, src.ID)
}

// noteTitle returns the default name and title of a note. It uses only an opening heading, never the body, because a title goes
// into the agent's instructions.
func (s *Items) noteTitle(who access.Actor, text model.Markdown) (stem string, title model.Line) {
	if title, _ = text.Cut(); title != "" {
		return string(title), title
	}
	return "note", titleOf(fmt.Sprintf("Note by %s, %s", who.Name, s.Now().Format("2006-01-02")))
}

func titleOf(text string) model.Line {
	return model.Line(model.Shorten(model.Escape(strings.TrimSpace(text)), model.MaxLineLength))
}

func stemOf(file model.Path) string {
	return cmp.Or(strings.TrimSuffix(file.Base(), path.Ext(file.Base())), file.Base())
}
