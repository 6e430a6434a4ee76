package pack

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/server/source"
)

// A Naming is the name and title that an item is to have after a purge.
type Naming struct {
	Name  model.Name
	Title model.Line
	// Gone holds the earlier headings of a note that its present text no longer has.
	Gone []model.Line
}

// NamingAfterPurge returns a live source's name and title. For a note, it replaces each that came from a heading which is gone.
func NamingAfterPurge(ctx context.Context, q *db.Queries, src source.Source) (Naming, error) {
	n := Naming{Name: src.Name, Title: src.Description}
	if src.Kind != model.Item {
		return n, nil
	}
	row, err := q.ItemByID(ctx, src.OrgID, src.ID)
	if err != nil || row.Item.Origin.V.Type != model.ItemNote {
		return n, err
	}
	var heading model.Line
	if heading, n.Gone, err = noteHeadings(src); err != nil {
		return n, err
	}
	if slices.Contains(n.Gone, n.Title) {
		n.Title = cmp.Or(heading, "Note")
	}
	stem := cmp.Or(model.NameFrom(string(heading)), "note")
	if madeFrom(n.Name, stem) || !slices.ContainsFunc(n.Gone, func(gone model.Line) bool { return madeFrom(n.Name, model.NameFrom(string(gone))) }) {
		return n, nil
	}
	rows, err := q.AllItems(ctx, src.OrgID)
	taken := map[model.Name]bool{}
	for _, row := range rows {
		taken[row.Source.Name] = true
	}
	n.Name = freeName(stem, taken)
	return n, err
}

// madeFrom reports whether freeName can make name from stem.
func madeFrom(name, stem model.Name) bool {
	rest, found := strings.CutPrefix(string(name), string(shortStem(stem)))
	return found && stem != "" && (rest == "" || strings.TrimRight(rest, "0123456789") == "-")
}

// noteHeadings returns a note's present heading, and the earlier ones that are nowhere in its present text.
// A damaged earlier text is skipped, because a purge is how people get rid of one.
func noteHeadings(src source.Source) (heading model.Line, gone []model.Line, _ error) {
	reader, head, err := src.Open()
	if err != nil {
		return "", nil, err
	}
	defer reader.Close()
	textAt := func(step gitstore.Step) (model.Markdown, error) {
		node, err := reader.Lookup(step.Tree, noteFile)
		if err != nil || node.IsZero() {
			return "", err
		}
		text, err := reader.Blob(node.ID)
		return model.Markdown(text), err
	}
	present, err := textAt(head)
	heading, _ = present.Cut()
	for step := range reader.History(head.Parent) {
		text, _ := textAt(step)
		if earlier, _ := text.Cut(); earlier != heading && !strings.Contains(string(present), string(earlier)) {
			gone = append(gone, earlier)
		}
	}
	return heading, gone, err
}

// EverListed reports whether any version of a pack lists an item. It skips what is damaged.
func EverListed(pack source.Source, id model.SourceID) (bool, error) {
	reader, err := pack.Repo.Read()
	if err != nil {
		return false, source.UnlessDamaged(err)
	}
	defer reader.Close()
	for step := range reader.History(reader.Head()) {
		m, _ := readManifest(reader, pack, step.Tree)
		if slices.ContainsFunc(m, func(listed listedItem) bool { return listed.id == id }) {
			return true, nil
		}
	}
	return false, nil
}

// RenameInHistory rewrites a pack's versions so that they call each item by its present name. Their numbers, authors and times
// stay. The caller holds the stage's lock, and afterwards erases the old objects. A repeat changes nothing.
func RenameInHistory(ctx context.Context, q *db.Queries, pack source.Source, stage *gitstore.Stage) error {
	rows, err := q.AllItems(ctx, pack.OrgID)
	if err != nil {
		return err
	}
	names := map[model.SourceID]model.Name{}
	for _, row := range rows {
		names[row.Source.ID] = row.Source.Name
	}
	var chain []object.Commit
	for step, err := range stage.History(stage.Head()) {
		if err != nil {
			return err
		}
		chain = append(chain, step.Commit)
	}
	slices.Reverse(chain)
	renamed := map[model.Name]model.Name{}
	for i := range chain {
		m, err := readManifest(stage.Reader, pack, chain[i].Tree)
		if model.KindOf(err) == model.Damaged {
			continue
		} else if err != nil {
			return err
		}
		for at, listed := range m {
			if name := cmp.Or(names[listed.id], listed.name); name != listed.name {
				renamed[listed.name], m[at].name = name, name
				if chain[i].Tree, err = m.put(stage); err != nil {
					return err
				}
			}
		}
		subject, rest, _ := strings.Cut(chain[i].Message, "\n")
		for from, to := range renamed {
			chain[i].Message, subject = RenameInSubject(subject, from, to)+"\n"+rest, RenameInSubject(subject, from, to)
		}
	}
	if len(renamed) > 0 {
		_, err = stage.ReplaceHistory(ctx, chain)
	}
	return err
}

// RenameInSubject replaces an item's name in the first line of a pack's commit message, such as "Move NAME to position 2".
func RenameInSubject(subject string, from, to model.Name) string {
	words := strings.Split(subject, " ")
	if len(words) > 1 && words[1] == string(from) && slices.Contains([]string{"Add", "Drop", "Move"}, words[0]) {
		words[1] = string(to)
	}
	return strings.Join(words, " ")
}
