package postgres

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	. "mend/internal/testing/testenv"
)

func textOf(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(parts []string) string { return strings.Join(parts, "") })
}

func TestAnyBytesAreStoredAsValidTextAndReadBack(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := textOf("\x00", "\x01", "\x02", "a", "é", "\xc3", "\xa9", "\xf4", "\xff", "\uFFFD", "\U0010FEFF", "\U0010FF00", "\U0010FFFF").Draw(t, "text")
		stored := encodeText(text)
		if !utf8.ValidString(stored) || strings.Contains(stored, "\x00") || decodeText(stored) != text {
			t.Fatalf("%q is stored as %q and read as %q", text, stored, decodeText(stored))
		}
	})
}

func TestValidTextKeepsItsOrder(t *testing.T) {
	t.Parallel()
	texts := textOf("\x00", "\x01", "\x02", "a", "é", "\U0010FEFF", "\U0010FF00", "\U0010FFFF")
	rapid.Check(t, func(t *rapid.T) {
		a, b := texts.Draw(t, "a"), texts.Draw(t, "b")
		if strings.Compare(a, b) != strings.Compare(encodeText(a), encodeText(b)) {
			t.Fatalf("%q and %q change places", a, b)
		}
	})
}

func TestPlaceholdersAreNumberedAsSQLiteReadsThem(t *testing.T) {
	t.Parallel()
	for query, want := range map[string]string{
		"a = ? AND b = ?":                   "a = $1 AND b = $2",
		"a = ?2 OR ?2 = ?1 OR b IN (?,?)":   "a = $2 OR $2 = $1 OR b IN ($3,$4)",
		"?10, ?":                            "$10, $11",
		`'it''s ?' || "?" || ?`:             `'it''s ?' || "?" || $1`,
		"-- who's there?\n? /* why? */ - ?": "-- who's there?\n$1 /* why? */ - $2",
		"? -- the end?":                     "$1 -- the end?",
	} {
		Equal(t, numberPlaceholders(query), want)
	}
}
