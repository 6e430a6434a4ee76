package webui

import (
	"strings"

	textsearch "mend/internal/content/search"
	"mend/internal/model"
	"mend/internal/wire"
	"mend/webui/internal/render"
)

func inquiryRoutes() []route {
	return []route{
		{"GET /search", signedIn, search, 0},
		{"GET /snapshots/diff", signedIn, compareLaunches, 0},
	}
}

// search serves the search page. An error is shown above the form, which keeps the typed values.
func search(v *visit) error {
	if strings.TrimSpace(v.query("q")) == "" {
		return v.render(searchPage(v, nil))
	}
	if commit, ok := knownCommit(v); ok {
		return v.redirect(commitPath(commit))
	}
	req := wire.SearchRequest{Text: model.SearchText(v.query("q")), Kind: model.Kind(v.query("kind")), MatchCase: v.query("case") != ""}
	op := wire.Search
	if v.query("regex") != "" {
		op = wire.SearchRegex
	}
	var found model.Found
	err := v.parse(fields{"in": &req.In})
	if err == nil {
		found, err = call(v, op, req)
	}
	if v.failure = v.explain(err); err != nil {
		return v.render(searchPage(v, nil))
	}
	return v.render(searchPage(v, &found))
}

// onlyText reports whether a search is narrowed, or asks with the parameter "text" not to be taken as a commit's id.
func onlyText(v *visit) bool {
	return v.query("text")+v.query("kind")+v.query("in")+v.query("case")+v.query("regex") != ""
}

// knownCommit returns the commit that the search box names, if a session made it.
// An id that starts several commits counts as known, so that its page can say so.
func knownCommit(v *visit) (model.CodeID, bool) {
	id, err := model.ParseCodePrefix(v.query("q"))
	if err != nil || onlyText(v) {
		return "", false
	}
	found, err := call(v, wire.TraceCommit, wire.CommitRef{Commit: id})
	if err != nil {
		return id, model.KindOf(err) == model.Invalid
	}
	return found.Commit, len(found.Sessions) > 0
}

// looksLikeCommit reports whether text is an id at least as long as Git prints one.
func looksLikeCommit(text string) bool {
	id, err := model.ParseCodePrefix(text)
	return err == nil && len(id) >= 7
}

// foundLink returns the URL of a search result.
func foundLink(file model.FoundFile) string {
	p := place{SourceRef: file.SourceRef}
	if file.Kind.Titled() {
		return p.home()
	}
	return p.tree(file.Path)
}

// searchedFor returns what the search page's URL asks for.
func searchedFor(v *visit) sought {
	s := sought{text: v.query("q"), matchCase: v.query("case") != ""}
	if v.query("regex") != "" {
		s.pattern, _ = textsearch.Compile(model.SearchText(s.text), s.matchCase) // the search has refused a bad one
	}
	return s
}

// highlight returns a path or a title as HTML, with every match marked.
func (s sought) highlight(text string) string { return render.Marked(text, s.in(text)) }

// onLine returns what to mark on a line that the search found. For a pattern that is the text of its first match: the line
// may have been cut, and the page that it leads to should not run a pattern from a URL on a line of any length.
func (s sought) onLine(line model.FoundLine) sought {
	if s.pattern == nil {
		return s
	}
	return sought{text: line.Text[line.Start:line.End], matchCase: true}
}

// highlightLine is highlight for a line that the search found. It falls back on the search's own match, which a long line may cut short.
func (s sought) highlightLine(line model.FoundLine) string {
	text := strings.TrimLeft(line.Text[:line.Start], " \t") + line.Text[line.Start:]
	var spans []render.Span
	if s.pattern == nil {
		spans = s.in(text)
	}
	if indent := len(line.Text) - len(text); len(spans) == 0 && line.Start < line.End {
		spans = []render.Span{{Start: line.Start - indent, End: line.End - indent}}
	}
	return render.Marked(text, spans)
}
