package search

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mend/internal/model"
)

func TestAClueHidesNoMatchOfAPattern(t *testing.T) {
	t.Parallel()
	letters := rapid.RuneFrom([]rune("abAkKsS\u017f\u212aß\u1e9eåÅ\u212bΣσςİıi世\ufffd"))
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SampledFrom(rapid.SliceOfN(rapid.StringOfN(letters, 1, 4, -1), 1, 4).Draw(t, "words"))
		word := rapid.Custom(func(t *rapid.T) string {
			return rapid.SampledFrom([]func(string) string{strings.Clone, strings.ToUpper, strings.ToLower}).Draw(t, "case")(words.Draw(t, "word"))
		})
		forms := rapid.SampledFrom([]string{"1", "12", "(1|2)", "(1|)", "(1)?", "(1)*", "(1)+", "(1){0,2}", "(1){1,2}", "[1]", "[^1]", "(?i:1)", "(?-i:1)", "1.2", "|1", "^1", "1$"})
		var text string
		for _, form := range rapid.SliceOfN(forms, 1, 3).Draw(t, "forms") {
			text += strings.NewReplacer("{1,2}", "{1,2}", "{0,2}", "{0,2}", "1", word.Draw(t, "1"), "2", word.Draw(t, "2")).Replace(form)
		}
		q := Query{Pattern: mustCompile(t, model.SearchText(text), rapid.Bool().Draw(t, "match case")), Limit: 100}

		line := rapid.Map(rapid.SliceOfN(word, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
		// The padding gives a filter the room to rule a file out.
		lines := append(rapid.SliceOfN(line, 1, 5).Draw(t, "lines"), strings.Repeat("-", 500))
		var want []int
		for i, line := range lines {
			if q.Pattern.MatchString(line) {
				want = append(want, i+1)
			}
		}
		store := storeOf(map[model.Path]string{"-": strings.Join(lines, "\n")})
		for _, summary := range []Summary{{}, summarize(t.Context(), store, store.id(), Summary{}, MaxIndexSize)} {
			var found model.Found
			err := q.Run(t.Context(), Tree{Store: store, ID: store.id(), Summary: summary}, &found)
			var got []int
			for _, file := range found.Files {
				for _, line := range file.Lines {
					got = append(got, line.Number)
				}
			}
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s: got lines %v, %v; want %v", q.Pattern, got, err, want)
			}
		}
	})
}

func TestAnIndexSavesReadingForAPattern(t *testing.T) {
	t.Parallel()
	store := notes(50)
	summary := summarize(t.Context(), store, store.id(), Summary{}, MaxIndexSize)
	for text, want := range map[model.SearchText]int{`sinks? \d+ ships`: 0, `OWN007w.rd$`: 1, `(own007|n023word)+`: 2} {
		store.reads.Store(0)
		var found model.Found
		err := Query{Pattern: mustCompile(t, text, false), Limit: 10}.Run(t.Context(), Tree{Store: store, ID: store.id(), Summary: summary}, &found)
		if err != nil || found.Results != want || store.reads.Load() > int64(3*want) {
			t.Errorf("%q: %d results after %d reads, %v", text, found.Results, store.reads.Load(), err)
		}
	}
}
