package search

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"

	"mend/internal/model"
)

const (
	// maxShownMatch is the most bytes of a pattern's match that are marked, because one may span a huge line.
	maxShownMatch = 400
	// longLine is the length from which a line is matched in a slower way that can be stopped.
	longLine = 1024
)

// Compile reads text as a regular expression, for a Query's Pattern.
func Compile(text model.SearchText, matchCase bool) (*regexp.Regexp, error) {
	// The text is first compiled alone, so that an error quotes only what was typed.
	pattern, err := regexp.Compile(string(text))
	if err == nil && !matchCase {
		pattern, err = regexp.Compile("(?i)" + string(text))
	}
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, model.Invalid.Errorf("the regular expression is not valid: %s: `%s`", bad.Code, bad.Expr).
			WithHint(`the syntax is RE2, without lookaround or backreferences; put \ before punctuation to match it as it is`)
	}
	return pattern, err
}

// patternLines returns the first lines that match. A line's ending is no part of it.
func (m *matcher) patternLines(ctx context.Context, text []byte, limit int) (found []model.FoundLine) {
	needed, rest := &m.clue, m.fold(text)
	if defeatsClues(text) {
		needed = &clue{}
	}
	if !needed.isIn(rest) {
		return nil
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; len(found) >= limit || ctx.Err() != nil {
			break
		}
		foldedLine := rest[:len(line)]
		if rest = rest[len(line):]; !needed.isIn(foldedLine) {
			continue
		}
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if at := findPattern(ctx, m.pattern, line); at != nil {
			end := min(at[1], at[0]+maxShownMatch)
			for end < at[1] && !utf8.RuneStart(line[end]) {
				end++
			}
			found = append(found, excerpt(number, line[:at[0]], line[at[0]:end], line[end:]))
		}
	}
	return found
}

// findPattern returns the offsets of the first match, or nil. A large pattern can take minutes on one long line, so
// it gives up when ctx ends.
func findPattern(ctx context.Context, pattern *regexp.Regexp, line []byte) []int {
	if len(line) < longLine {
		return pattern.FindIndex(line)
	}
	at := pattern.FindReaderIndex(stoppableReader{ctx, bytes.NewReader(line)})
	if ctx.Err() != nil {
		return nil // the pattern took the stop for the end of the line
	}
	return at
}

type stoppableReader struct {
	ctx  context.Context
	line *bytes.Reader
}

func (r stoppableReader) ReadRune() (rune, int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return r.line.ReadRune()
}
