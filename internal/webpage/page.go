package webpage

import (
	"cmp"
	"context"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"

	"mend/internal/model"
)

// page decides, by its type, what is kept of an answer.
func (a answer) page(ctx context.Context) (Page, error) {
	if len(a.body) == 0 {
		return Page{}, model.Invalid.Errorf("%s sent an empty page", a.at.Host).WithHint("check the URL")
	}
	name := path.Base("/" + a.at.Path)
	if !model.SafeName(name+".html") || !model.SafeName(name) {
		name = ""
	}
	page := Page{Title: cmp.Or(oneLine(name), oneLine(a.at.Hostname())), Content: a.body}
	stem := cmp.Or(name, "index")
	switch kind := a.mediaType(); {
	case kind == "text/html", kind == "application/xhtml+xml":
		title, content, err := a.markdown(ctx)
		if slices.Contains([]string{".html", ".htm", ".xhtml", ".php", ".aspx"}, path.Ext(stem)) {
			stem = strings.TrimSuffix(stem, path.Ext(stem))
		}
		return Page{cmp.Or(title, page.Title), withExtension(stem, ".md"), content}, err
	case kind == "text/markdown":
		page.Name = withExtension(stem, ".md")
	case kind == "application/pdf":
		page.Name = withExtension(stem, ".pdf")
	case kind == "application/json", strings.HasSuffix(kind, "+json"):
		page.Name = withExtension(stem, ".json")
	case strings.HasPrefix(kind, "text/"):
		page.Name = withExtension(stem, cmp.Or(path.Ext(stem), ".txt"))
	default:
		return Page{}, model.Invalid.Errorf("%s sent %s, and only HTML, text, Markdown, JSON and PDF are fetched", a.at.Host, model.Shorten(kind, model.MaxNameLength)).
			WithHint(byHand)
	}
	return page, nil
}

// mediaType goes by the content where the declared type does not settle it, as with YAML or octet-stream.
func (a answer) mediaType() string {
	declared, _, _ := mime.ParseMediaType(a.contentType) // a malformed type is none
	if strings.HasPrefix(declared, "text/") || strings.HasSuffix(declared, "json") || declared == "application/xhtml+xml" || declared == "application/pdf" {
		return declared
	}
	sniffed, _, _ := strings.Cut(http.DetectContentType(a.body), ";")
	if sniffed == "application/octet-stream" {
		return cmp.Or(declared, sniffed)
	}
	return sniffed
}

func withExtension(name, extension string) string {
	if strings.EqualFold(path.Ext(name), extension) {
		return name
	}
	return name + extension
}

// oneLine makes a stranger's words fit for a title.
func oneLine(text string) model.Line {
	text = strings.Map(func(r rune) rune {
		if !model.Printable(string(r)) {
			return ' '
		}
		return r
	}, text)
	return model.Line(model.Shorten(strings.Join(strings.Fields(text), " "), model.MaxLineLength))
}
