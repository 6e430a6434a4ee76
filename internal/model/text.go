package model

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// unsafeRune reports whether r can move a terminal's cursor, break a line or reorder the text near it.
func unsafeRune(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.IsControl(r) || '\u2028' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// Printable reports whether text is one line of UTF-8 that a terminal shows as it is.
func Printable(text string) bool {
	// Most text is plain ASCII, which needs no decoding.
	for len(text) > 0 && ' ' <= text[0] && text[0] <= '~' {
		text = text[1:]
	}
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unsafeRune)
}

// Escape returns printable text as it is, and anything else as a quoted Go string, which loses no byte.
func Escape(text string) string {
	if Printable(text) {
		return text
	}
	return strconv.Quote(text)
}

// Shorten cuts text to at most n characters, the last of them an ellipsis.
func Shorten(text string, n int) string {
	if utf8.RuneCountInString(text) <= n {
		return text
	}
	return string([]rune(text)[:n-1]) + "…"
}

// A Line is one short line of a person's text, such as a description.
type Line string

// ParseLine trims text and checks that it is one printable line.
func ParseLine(text string) (Line, error) {
	text = strings.TrimSpace(text)
	if n := utf8.RuneCountInString(text); n > MaxLineLength {
		return "", OverLimit.Errorf("the text has %d characters, and the limit is %d", n, MaxLineLength)
	}
	if !Printable(text) {
		return "", Invalid.Errorf("the text must be one line of UTF-8, without control characters")
	}
	return Line(text), nil
}

// UnmarshalText is ParseLine.
func (l *Line) UnmarshalText(text []byte) (err error) {
	*l, err = ParseLine(string(text))
	return err
}

// A Message is a person's words about a change. It may span lines.
type Message string

// ParseMessage trims text, ends its lines with LF, and checks that each is printable.
func ParseMessage(text string) (Message, error) {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	if len(text) > MaxMessageSize {
		return "", OverLimit.Errorf("the message is over the limit of %s", Size(MaxMessageSize))
	}
	if !Printable(strings.NewReplacer("\n", "", "\t", "").Replace(text)) {
		return "", Invalid.Errorf("the message must be UTF-8, without control characters")
	}
	return Message(text), nil
}

// UnmarshalText is ParseMessage.
func (m *Message) UnmarshalText(text []byte) (err error) {
	*m, err = ParseMessage(string(text))
	return err
}

// Size is a number of bytes. It prints for people, and is a plain number in JSON.
type Size int64

func (s Size) String() string {
	bytes := uint64(max(s, 0))
	text := humanize.IBytes(bytes)
	// humanize picks the unit before it rounds. A thousandth more is enough to reach the next unit, and too little to show.
	if strings.HasPrefix(text, "1024 ") {
		text = humanize.IBytes(bytes + bytes/1000)
	}
	return strings.Replace(text, ".0 ", " ", 1)
}

// Count writes n with its noun, as in "1 file" and "1,200 files".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%s %s", humanize.Comma(int64(n)), noun)
}
