package webpage

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"mend/internal/model"
)

const (
	// A page with no more text than shortPage is kept whole.
	shortPage = 1000
	// maxScoredElements is the largest page in which an article is sought. A larger one is kept whole.
	maxScoredElements = 30_000
)

// markdown returns an HTML page's title, and its text under that title.
func (a answer) markdown(ctx context.Context) (model.Line, []byte, error) {
	doc, err := a.parse()
	if err != nil {
		return "", nil, model.Invalid.Errorf("the page cannot be read as HTML: %v", err).WithHint(byHand)
	}
	if err := checkShape(doc); err != nil {
		return "", nil, err
	}
	if href := dom.GetAttributeOr(first(doc, "base"), "href", ""); href != "" {
		if at, err := a.at.Parse(href); err == nil {
			a.at = at
		}
	}
	title := oneLine(dom.CollectText(first(doc, "title")))
	for _, node := range dom.FindAllNodes(doc, isClutter) {
		dom.RemoveNode(node)
	}
	title = cmp.Or(title, oneLine(dom.CollectText(first(doc, "h1"))))

	convert := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal))))
	text, err := convert.ConvertNode(a.article(doc), converter.WithDomain(a.at.String()))
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return "", nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return "", nil, model.Invalid.Errorf("the page has no text; it may be one that a script draws").WithHint("save it from a browser, and add that as a file")
	}
	if title != "" && !bytes.HasPrefix(text, []byte("# ")) {
		heading, err := convert.ConvertString("<h1>" + html.EscapeString(string(title)) + "</h1>")
		if err != nil {
			return "", nil, err
		}
		text = slices.Concat([]byte(heading+"\n\n"), text)
	}
	if text = append(text, '\n'); model.Size(len(text)) > model.MaxItemSize {
		return "", nil, errTooLarge()
	}
	return title, text, nil
}

func (a answer) parse() (*html.Node, error) {
	decoded, err := charset.NewReader(bytes.NewReader(a.body), a.contentType)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(decoded)
	if err != nil {
		return nil, err
	}
	return html.Parse(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
}

// article returns the part of a page that is worth reading. Readability is tuned for news, and drops code,
// tables and short sections of a manual, so its choice stands only if it has all of those and most of the text.
func (a answer) article(doc *html.Node) *html.Node {
	whole := doc
	if mains := dom.FindAllNodes(doc, isMain); len(mains) == 1 && measure(mains[0]).text > 0 {
		whole = mains[0]
	}
	had := measure(whole)
	if had.text <= shortPage {
		return whole
	}
	parser := readability.NewParser()
	// A class names the language of a code block.
	parser.KeepClasses, parser.MaxElemsToParse = true, maxScoredElements
	article, err := parser.ParseDocument(doc, a.at)
	if err != nil || article.Node == nil {
		return whole
	}
	if has := measure(article.Node); has.code < had.code || has.tables < had.tables || has.text < had.text/2 {
		return whole
	}
	return article.Node
}

// substance is how much a part of a page says. Text and code are in bytes.
type substance struct{ text, code, tables int }

func measure(root *html.Node) (s substance) {
	length := func(node *html.Node) int { return len(strings.Join(strings.Fields(dom.CollectText(node)), "")) }
	for node := range root.Descendants() {
		switch dom.NodeName(node) {
		case "pre":
			s.code += length(node)
		case "th":
			s.tables++
		}
	}
	s.text = length(root)
	return s
}

// first returns an empty node if the page has no such element.
func first(doc *html.Node, name string) *html.Node {
	return cmp.Or(dom.FindFirstNode(doc, func(node *html.Node) bool { return dom.NodeName(node) == name }), &html.Node{})
}

func isMain(node *html.Node) bool {
	return dom.NodeName(node) == "main" || dom.GetAttributeOr(node, "role", "") == "main"
}

func isClutter(node *html.Node) bool {
	switch dom.NodeName(node) {
	case "script", "style", "noscript", "template", "svg", "nav", "select", "dialog":
		return true
	case "img":
		return strings.HasPrefix(dom.GetAttributeOr(node, "src", ""), "data:")
	default:
		return dom.GetAttributeOr(node, "role", "") == "navigation"
	}
}
