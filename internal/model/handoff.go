package model

import (
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// HandoffFile is the one file of a saved handoff.
const HandoffFile Path = "handoff.md"

// HandoffState says who can see a handoff.
type HandoffState string

// The states of a handoff.
const (
	// HandoffDraft is seen by its author alone.
	HandoffDraft HandoffState = "draft"
	HandoffSaved HandoffState = "saved"
)

// A HandoffVersion stands for one text of a handoff. An edit names the version that it started from.
type HandoffVersion string

// A HandoffRecord is what one launch leaves for later work. Its id is that of the launch's snapshot.
type HandoffRecord struct {
	ID        Name           `json:"id"`
	Title     Line           `json:"title"`
	State     HandoffState   `json:"state"`
	Session   SessionID      `json:"session"`
	Project   Name           `json:"project"`
	Author    Name           `json:"author"`
	UpdatedAt time.Time      `json:"updated_at"`
	Version   HandoffVersion `json:"version"`
	// Editable reports whether whoever asked may change it.
	Editable bool `json:"editable"`
	// Text is left out of lists.
	Text HandoffText `json:"text,omitempty"`
	// Problem is set when what is stored cannot be read.
	Problem string `json:"problem,omitempty"`
}

// Ref returns the source that h is, once it is saved.
func (h HandoffRecord) Ref() SourceRef { return SourceRef{Handoff, h.ID} }

// HandoffText is a handoff's Markdown.
type HandoffText string

// ParseHandoffText ends each line with LF, the last one too, and checks that the text can be a handoff.
func ParseHandoffText(text string) (HandoffText, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	text = strings.TrimRight(text, "\n") + "\n"
	switch {
	case Size(len(text)) > MaxHandoffSize:
		return "", OverLimit.Errorf("the handoff is over the limit of %s", MaxHandoffSize).WithHint("shorten it, and keep long material in a folder")
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", Invalid.Errorf("the text is not UTF-8").WithHint("save it as UTF-8")
	case strings.TrimSpace(text) == "":
		return "", Invalid.Errorf("the text is empty, so nothing was changed")
	}
	return HandoffText(text), nil
}

// Cut parts the heading with which a text starts from the rest. A text that has none is all body.
func (t HandoffText) Cut() (title Line, body string) {
	first, rest, _ := strings.Cut(strings.TrimLeft(string(t), "\n"), "\n")
	heading, found := strings.CutPrefix(first, "# ")
	if !found {
		return "", string(t)
	}
	heading = regexp.MustCompile(`\\([[:punct:]])`).ReplaceAllString(strings.Join(strings.Fields(heading), " "), "$1")
	return Line(Shorten(Escape(heading), MaxLineLength)), rest
}
