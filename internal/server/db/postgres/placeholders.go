package postgres

import (
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

// numbered is bounded, because a query with a list has a text for each length. New fails only for a size below 1.
var numbered, _ = lru.New[string, string](1024)

// numberPlaceholders turns SQLite's ? and ?N into $N. As in SQLite, a bare ? takes the number after the highest so far.
func numberPlaceholders(query string) string {
	if known, ok := numbered.Get(query); ok {
		return known
	}
	var out strings.Builder
	highest := 0
	for rest := query; rest != ""; {
		if rest[0] != '?' {
			n := tokenLength(rest)
			out.WriteString(rest[:n])
			rest = rest[n:]
			continue
		}
		after := strings.TrimLeft(rest[1:], "0123456789")
		number, err := strconv.Atoi(rest[1 : len(rest)-len(after)])
		if err != nil {
			number = highest + 1
		}
		out.WriteString("$" + strconv.Itoa(number))
		highest, rest = max(highest, number), after
	}
	numbered.Add(query, out.String())
	return out.String()
}

// tokenLength returns the length of the quotation or comment that text starts with, or else 1.
func tokenLength(text string) int {
	for _, marks := range [...][2]string{{"'", "'"}, {`"`, `"`}, {"--", "\n"}, {"/*", "*/"}} {
		if inside, ok := strings.CutPrefix(text, marks[0]); ok {
			_, after, _ := strings.Cut(inside, marks[1])
			return len(text) - len(after)
		}
	}
	return 1
}
