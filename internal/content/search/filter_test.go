package search

import (
	"fmt"
	"testing"
)

func TestFiltersOfALongTextRuleOutWhatItsTrigramsCannot(t *testing.T) {
	t.Parallel()
	text := []byte("abcd bcde cdef defg efgh ")
	for i := 0; len(text) < minLongText; i++ {
		text = fmt.Appendf(text, "line %d é\n", i%100)
	}
	f := newFilters(text)
	for start := range 400 {
		for length := 1; length < 12; length++ {
			if c := textClue(string(text[start : start+length])); !c.mayBeIn(f) {
				t.Fatalf("%q is in the text, but was ruled out", c.text)
			}
		}
	}
	absent := textClue("abcdefgh")
	if !f.trigrams.mayHold(absent.trigrams) || absent.mayBeIn(f) {
		t.Error("only the long grams should rule out a text whose trigrams are all there")
	}
	if f.size() > len(text)/4+16 {
		t.Errorf("the filters of %d bytes take %d", len(text), f.size())
	}
}
