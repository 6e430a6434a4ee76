package webui

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"mend/internal/model"
	"mend/webui/internal/render"
)

const maxMarkdownSize model.Size = 256 << 10

// A sought is the text of a search, which the results and the pages that they lead to highlight.
type sought struct {
	text      string
	matchCase bool
	// pattern is set if text is a regular expression.
	pattern *regexp.Regexp
}

// in returns where line has the text.
func (s sought) in(line string) (spans []render.Span) {
	pattern := regexp.QuoteMeta(s.text)
	if !s.matchCase {
		pattern = "(?i)" + pattern
	}
	if s.pattern != nil {
		pattern = s.pattern.String()
	}
	compiled, err := regexp.Compile(pattern) // it fails for text that is not UTF-8
	if err != nil || s.text == "" || len(s.text) > 4*model.MaxLineLength {
		return nil
	}
	for _, match := range compiled.FindAllStringIndex(line, -1) {
		if match[0] < match[1] {
			spans = append(spans, render.Span{Start: match[0], End: match[1]})
		}
	}
	return spans
}

// atLine returns the URL that opens a page's text at a line, with the matches on it highlighted.
func (s sought) atLine(page string, line int) string {
	link := withQuery(page, "line", strconv.Itoa(line)) + "&mark=" + url.QueryEscape(s.text)
	if s.matchCase {
		link += "&case=on"
	}
	return link + "#line"
}

// markedLine returns the line that the URL points at, or 0.
func (v *visit) markedLine() int {
	line, _ := strconv.Atoi(v.query("line")) // a missing or invalid number highlights no line
	return line
}

// wantsSource reports whether the URL asks for a text as it was typed, and not rendered.
func (v *visit) wantsSource() bool { return v.query("view") == "source" || v.markedLine() != 0 }

func sourceLink(page string) string { return withQuery(page, "view", "source") }

// numberedText is a text and its line numbers, each as HTML. The line that the URL points at has the anchor #line.
type numberedText struct{ numbers, text string }

// numberLines prepares text, whose lines end with \n. name chooses its colours.
func numberLines(v *visit, name, text string) numberedText {
	text = strings.TrimSuffix(text, "\n")
	var numbers strings.Builder
	var marks []render.Span
	marked, offset := v.markedLine(), 0
	for i, line := range strings.Split(text, "\n") {
		number := strconv.Itoa(i + 1)
		if i+1 == marked {
			for _, span := range (sought{text: v.query("mark"), matchCase: v.query("case") != ""}).in(line) {
				marks = append(marks, render.Span{Start: offset + span.Start, End: offset + span.End})
			}
			// The first match is the better anchor, because the browser then also scrolls along a long line.
			if len(marks) > 0 {
				number = "<mark>" + number + "</mark>"
			} else {
				number = `<mark id="line">` + number + "</mark>"
			}
		}
		numbers.WriteString(number + "\n")
		offset += len(line) + 1
	}
	return numberedText{numbers.String(), render.Code(name, text, marks...)}
}
