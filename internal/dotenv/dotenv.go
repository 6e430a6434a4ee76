// Package dotenv reads .env files. Unlike the usual libraries it expands no $NAME, which would corrupt
// passwords, reads on after a bad line, and never repeats a value in an error.
package dotenv

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mend/internal/model"
	"mend/internal/redact"
)

const (
	blanks = " \t\u00a0"
	quotes = "\"'`"
	// curlyQuotes are what a word processor makes of quotes.
	curlyQuotes = "“”„‘’"
)

// Parse returns the settings in text, as secrets where they look like ones, and an error for each bad line.
// Of two with one name, the later wins.
func Parse(text string) (settings []model.SettingValue, bad []error, err error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for number := 1; text != ""; {
		line, rest, _ := strings.Cut(text, "\n")
		if line = strings.Trim(line, blanks); line != "" && line[0] != '#' {
			var setting model.SettingValue
			if setting, rest, err = assignment(text); err != nil {
				bad = append(bad, fmt.Errorf("line %d: %w", number, err))
			} else {
				settings = append(slices.DeleteFunc(settings, func(s model.SettingValue) bool { return s.Name == setting.Name }), setting)
			}
		}
		if len(settings) > model.MaxVariables || len(bad) > model.MaxVariables {
			return nil, bad, model.OverLimit.Errorf("by line %d the file is over the limit of %d entries, so nothing was set", number, model.MaxVariables)
		}
		number += strings.Count(text[:len(text)-len(rest)], "\n")
		text = rest
	}
	return settings, bad, nil
}

// assignment reads the one that starts text, and returns the lines after it.
func assignment(text string) (setting model.SettingValue, rest string, err error) {
	line, rest, _ := strings.Cut(text, "\n")
	name, value, found := strings.Cut(line, "=")
	if !found || value == "=" { // the end of a key in base64 is no assignment
		return setting, rest, errors.New("it is not NAME=VALUE; a value of several lines needs quotes")
	}
	if start := strings.TrimLeft(value, blanks); start != "" && strings.IndexByte(quotes, start[0]) >= 0 {
		var after string
		if value, after, err = quoted(text[len(line)-len(start):]); err != nil {
			return setting, rest, err
		}
		rest = after
	} else if strings.IndexAny(start, curlyQuotes) == 0 {
		return setting, rest, errors.New("its value starts with a curly quote; put it in straight ones")
	} else {
		value, _, _ = strings.Cut(value, " #")
		value, _, _ = strings.Cut(value, "\t#")
		value = strings.Trim(value, blanks)
	}
	if words := strings.Fields(name); len(words) == 2 && words[0] == "export" {
		name = words[1]
	}
	name = strings.Trim(name, blanks)
	setting = model.SettingValue{SettingRef: model.SettingRef{Kind: model.Variable, Name: model.SettingName(name)}, Value: []byte(value)}
	if redact.LooksSecret(name, value) {
		setting.Kind = model.Secret
	}
	return setting, rest, setting.Check()
}

// quoted reads the value whose quote starts text. Only double quotes have escapes.
func quoted(text string) (value, rest string, err error) {
	const escapes, meanings = `nrt"\$`, "\n\r\t\"\\$"
	var out strings.Builder
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == text[0] {
			tail, rest, _ := strings.Cut(text[i+1:], "\n")
			if tail = strings.Trim(tail, blanks); tail != "" && tail[0] != '#' {
				return "", "", errors.New("its quote is not closed, or text follows the closing one")
			}
			return out.String(), rest, nil
		}
		if c == '\\' && text[0] == '"' && i+1 < len(text) {
			if at := strings.IndexByte(escapes, text[i+1]); at >= 0 {
				c, i = meanings[at], i+1
			}
		}
		out.WriteByte(c)
	}
	return "", "", errors.New("its quote is not closed")
}
