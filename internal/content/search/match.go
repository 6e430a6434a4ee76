package search

import (
	"bytes"
	"context"
	"encoding/binary"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"

	"mend/internal/model"
)

// The bytes of a long line that are shown before and after its match.
const (
	shownBefore = 80
	shownAfter  = 160
)

// A matcher finds one text or pattern. It reuses buffers, so each goroutine has its own.
type matcher struct {
	needle    []byte
	matchCase bool
	pattern   *regexp.Regexp
	clue      clue
	// name holds the path or title that is being matched.
	name, folded []byte
}

func newMatcher(q Query) *matcher {
	m := &matcher{matchCase: q.MatchCase, pattern: q.Pattern, clue: q.clue()}
	m.needle = slices.Clone(m.comparable([]byte(q.Text)))
	return m
}

// comparable returns text in lower case, unless case must match. The result is valid until the next call.
func (m *matcher) comparable(text []byte) []byte {
	if m.matchCase {
		return text
	}
	return m.fold(text)
}

// fold returns text in lower case, which is valid until the next call.
func (m *matcher) fold(text []byte) []byte {
	m.folded = slices.Grow(m.folded[:0], len(text))[:len(text)]
	fold(m.folded, text)
	return m.folded
}

func (m *matcher) holds(ctx context.Context, text string) bool {
	m.name = append(m.name[:0], text...)
	if m.pattern != nil {
		return (m.clue.isIn(m.fold(m.name)) || defeatsClues(m.name)) && findPattern(ctx, m.pattern, m.name) != nil
	}
	return bytes.Contains(m.comparable(m.name), m.needle)
}

// lines returns the first lines that hold the text.
func (m *matcher) lines(text []byte, limit int) (found []model.FoundLine) {
	haystack, number := m.comparable(text), 1
	for done := 0; len(found) < limit; {
		at := bytes.Index(haystack[done:], m.needle)
		if at < 0 {
			break
		}
		at += done
		number += bytes.Count(text[done:at], []byte("\n"))
		before := text[bytes.LastIndexByte(text[:at], '\n')+1 : at]
		after, _, _ := bytes.Cut(text[at+len(m.needle):], []byte("\n"))
		done = at + len(m.needle) + len(after)
		found = append(found, excerpt(number, before, text[at:at+len(m.needle)], bytes.TrimSuffix(after, []byte("\r"))))
	}
	return found
}

func excerpt(number int, before, match, after []byte) model.FoundLine {
	valid := func(text []byte, mark string) string { return string(bytes.ToValidUTF8(text, []byte(mark))) }
	var head, tail string
	// A cut may split a character, whose remains are dropped.
	if len(before) > shownBefore && len(before)+len(after) > shownBefore+shownAfter {
		head = "…" + valid(before[len(before)-shownBefore:], "")
	} else {
		head = valid(before, "\ufffd")
	}
	if len(after) > shownAfter && len(before)+len(after) > shownBefore+shownAfter {
		tail = valid(after[:shownAfter], "") + "…"
	} else {
		tail = valid(after, "\ufffd")
	}
	return model.FoundLine{Number: number, Text: head + string(match) + tail, Start: len(head), End: len(head) + len(match)}
}

// fold writes src into dst in lower case, with every character at the offset that it had. The few whose
// other case has another length stay as they are. It takes ASCII eight bytes at a time, because every byte
// of every source passes through here.
func fold(dst, src []byte) {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for len(src) > 0 {
		for len(src) >= 8 {
			word := binary.LittleEndian.Uint64(src)
			if word&highBits != 0 {
				break
			}
			// The first sum sets a byte's high bit if the byte is at least 'A', and the second if it is above 'Z'.
			capitals := (word + (0x80-'A')*ones) &^ (word + (0x7f-'Z')*ones) & highBits
			binary.LittleEndian.PutUint64(dst, word|capitals>>2)
			dst, src = dst[8:], src[8:]
		}
		r, size := utf8.DecodeRune(src)
		// Converting to upper case first makes both of Greek's small sigmas compare equal.
		if lower := unicode.ToLower(unicode.ToUpper(r)); utf8.RuneLen(lower) == size {
			utf8.EncodeRune(dst, lower)
		} else {
			copy(dst, src[:size])
		}
		dst, src = dst[size:], src[size:]
	}
}
