package search

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mend/internal/model"
)

func mustCompile(t rapid.TB, text model.SearchText, matchCase bool) *regexp.Regexp {
	pattern, err := Compile(text, matchCase)
	if err != nil {
		t.Fatal(err)
	}
	return pattern
}

func TestAPatternMatchesEachLineAndPathByItself(t *testing.T) {
	t.Parallel()
	store := storeOf(map[model.Path]string{"a.md": "\ufeffOne\r\n\r\ntwo one\r\n", "b": "caf\xe9", "c": ""})
	for text, want := range map[model.SearchText][]string{
		`^one$`: {"a.md:1:One"}, `one$`: {"a.md:1:One", "a.md:3:one"}, `^$`: {"a.md:2:"}, `one\s+two`: nil,
		`(?-i)O.e`: {"a.md:1:One"}, `\.md$|É`: {"a.md", "b:1:é"},
	} {
		var found model.Found
		err := Query{Pattern: mustCompile(t, text, false), Limit: 10}.Run(t.Context(), Tree{Store: store}, &found)
		var got []string
		for _, file := range found.Files {
			if file.NameMatches {
				got = append(got, string(file.Path))
			}
			for _, line := range file.Lines {
				got = append(got, fmt.Sprintf("%s:%d:%s", file.Path, line.Number, line.Text[line.Start:line.End]))
			}
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestALongMatchIsCut(t *testing.T) {
	t.Parallel()
	got := newMatcher(Query{Pattern: mustCompile(t, `世+$`, true)}).patternLines(t.Context(), []byte("a"+strings.Repeat("世", 5000)), 1)
	if len(got) != 1 || got[0].Start != 1 || len(got[0].Text) > 2*maxShownMatch || !utf8.ValidString(got[0].Text) || !strings.HasSuffix(got[0].Text, "世…") {
		t.Errorf("got %+v", got)
	}
}

func TestAStopIsNotTheEndOfALine(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if at := findPattern(ctx, mustCompile(t, `^a*$`, true), []byte(strings.Repeat("a", longLine)+"b")); at != nil {
		t.Errorf("got a match at %v", at)
	}
}

func TestABadPatternIsQuotedAsItWasTyped(t *testing.T) {
	t.Parallel()
	for text, want := range map[model.SearchText]string{`a(`: "missing closing ): `a(`", `*.go`: "`*`", `(a)\1`: "`\\1`", `a(?=b)`: "`(?=`"} {
		if _, err := Compile(text, false); model.KindOf(err) != model.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
