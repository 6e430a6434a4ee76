package search

import (
	"bytes"
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// A clue is something that every matching line has, once it has been through fold. It is much quicker to look for than a
// pattern, and a filter can show that a file lacks it. Any text has the zero clue.
type clue struct {
	// A text has the clue if it holds text, has each clue of all, and has one clue of any, if there are some.
	text     []byte
	all, any []clue
	// trigrams and longGrams are those of text.
	trigrams, longGrams []probe
}

// A pattern that ignores case takes these for k and s, but fold leaves them as they are, because they are longer.
const kelvinSign, longS = '\u212a', '\u017f'

// defeatsClues reports whether a pattern may match text although that lacks the pattern's clue.
func defeatsClues(text []byte) bool {
	return bytes.Contains(text, []byte(string(kelvinSign))) || bytes.Contains(text, []byte(string(longS)))
}

// clue serves when case must match too, because fold treats a character alike wherever it stands.
func (q Query) clue() clue {
	if q.Pattern == nil {
		return textClue(string(q.Text))
	}
	parsed, err := syntax.Parse(q.Pattern.String(), syntax.Perl)
	if err != nil {
		return clue{}
	}
	return patternClue(parsed)
}

func folded(text string) []byte {
	lower := make([]byte, len(text))
	fold(lower, []byte(text))
	return lower
}

func textClue(text string) clue {
	lower := folded(text)
	return clue{text: lower, trigrams: probesOf(lower, trigramBytes), longGrams: probesOf(lower, longGramBytes)}
}

func patternClue(re *syntax.Regexp) (c clue) {
	switch re.Op {
	case syntax.OpLiteral:
		start := 0
		for i, r := range re.Rune {
			// In a pattern, the replacement character also matches any byte that is not UTF-8.
			if r == utf8.RuneError || re.Flags&syntax.FoldCase != 0 && !casesFoldAlike(r) {
				c.all, start = append(c.all, textClue(string(re.Rune[start:i]))), i+1
			}
		}
		c.all = append(c.all, textClue(string(re.Rune[start:])))
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			c.all = append(c.all, patternClue(sub))
		}
	case syntax.OpRepeat:
		if re.Min > 0 {
			return patternClue(re.Sub[0])
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			c.any = append(c.any, patternClue(sub))
		}
	}
	return c
}

// casesFoldAlike reports whether fold gives one result for all the cases of r, apart from those that defeat clues.
func casesFoldAlike(r rune) bool {
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		if other != kelvinSign && other != longS && !bytes.Equal(folded(string(other)), folded(string(r))) {
			return false
		}
	}
	return true
}

// holds reports whether c holds, given a test for the text of c and of each clue in it.
func (c *clue) holds(hasText func(*clue) bool) bool {
	if len(c.text) > 0 && !hasText(c) {
		return false
	}
	for i := range c.all {
		if !c.all[i].holds(hasText) {
			return false
		}
	}
	for i := range c.any {
		if c.any[i].holds(hasText) {
			return true
		}
	}
	return len(c.any) == 0
}

// isIn takes text that has been through fold.
func (c *clue) isIn(folded []byte) bool {
	return c.holds(func(c *clue) bool { return bytes.Contains(folded, c.text) })
}

func (c *clue) mayBeIn(f filters) bool {
	return c.holds(func(c *clue) bool {
		return f.trigrams.mayHold(c.trigrams) && (f.longGrams == nil || f.longGrams.mayHold(c.longGrams))
	})
}
