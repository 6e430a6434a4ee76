package postgres

import (
	"database/sql/driver"
	"strings"
	"time"
	"unicode/utf8"
)

// PostgreSQL's text takes neither NUL nor bytes that are not UTF-8, and a file's name or a commit's subject may have them.
// They are stored in a form that reads back the same:
//   - The bytes 0 and 1 become lowEscape and then 1 or 2. That keeps their order.
//   - A stray byte b becomes the private character highEscapes+b, and so does each byte of a character in that range.
//     Those sort after all other characters, so "\xff" and the highest character still work as upper bounds.
const (
	lowEscape   = '\x01'
	highEscapes = 0x10FF00
)

func isPlain(text string) bool {
	const startOfHighEscape = 0xF4
	return strings.IndexByte(text, 0) < 0 && strings.IndexByte(text, lowEscape) < 0 && strings.IndexByte(text, startOfHighEscape) < 0 && utf8.ValidString(text)
}

func encodeText(text string) string {
	if isPlain(text) {
		return text
	}
	var out []byte
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r <= lowEscape:
			out = append(out, lowEscape, byte(r)+1)
		case r >= highEscapes || r == utf8.RuneError && size == 1:
			for _, b := range []byte(text[:size]) {
				out = utf8.AppendRune(out, highEscapes+rune(b))
			}
		default:
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(out)
}

func decodeText(text string) string {
	if isPlain(text) {
		return text
	}
	var out []byte
	escaped := false
	for _, r := range text {
		switch {
		case escaped:
			out, escaped = append(out, byte(r)-1), false
		case r == lowEscape:
			escaped = true
		case r >= highEscapes:
			out = append(out, byte(r-highEscapes))
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

func encodeArgs(args []driver.NamedValue) []driver.NamedValue {
	for i, arg := range args {
		if text, ok := arg.Value.(string); ok {
			args[i].Value = encodeText(text)
		}
	}
	return args
}

func decodeValues(values []driver.Value) {
	for i, value := range values {
		switch value := value.(type) {
		case string:
			values[i] = decodeText(value)
		case time.Time:
			values[i] = value.UTC()
		}
	}
}
