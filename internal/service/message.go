package service

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
)

// A trailerKey names a line in the last paragraph of a commit's message. That paragraph is always Mend's,
// so a person's words cannot pass for one.
type trailerKey string

const (
	actionTrailer trailerKey = "Mend-Action"
	doorTrailer   trailerKey = "Mend-Door"
	// sessionTrailer names a session that could write in the checkout which a commit saves.
	sessionTrailer trailerKey = "Mend-Session"
	// versionTrailer numbers the commits of a versioned kind. A purge carries it over to the new root.
	versionTrailer trailerKey = "Version"
)

// A trailerLine is a key with a value of one line.
type trailerLine struct {
	key   trailerKey
	value string
}

// newCommit returns a commit by who, which says what was done and through which door.
func newCommit(who Actor, action model.Action, text string, more ...trailerLine) object.Commit {
	var message strings.Builder
	message.WriteString(text + "\n")
	for _, line := range append(more, trailerLine{actionTrailer, string(action)}, trailerLine{doorTrailer, string(who.credential.door())}) {
		fmt.Fprintf(&message, "\n%s: %s", line.key, model.Escape(line.value))
	}
	return object.Commit{
		Author: string(who.Name), Email: fmt.Sprintf("%s@%s", who.Name, who.Org), Time: now().Truncate(time.Second), Message: message.String(),
	}
}

// splitMessage parts a commit's text from its trailers.
func splitMessage(message string) (text, trailers string) {
	if at := strings.LastIndex(message, "\n\n"); at >= 0 && strings.Contains(message[at:], "\n"+string(actionTrailer)+": ") {
		return message[:at], message[at+2:]
	}
	return message, ""
}

func trailer(message string, key trailerKey) string {
	_, trailers := splitMessage(message)
	for line := range strings.SplitSeq(trailers, "\n") {
		if value, ok := strings.CutPrefix(line, string(key)+": "); ok {
			return value
		}
	}
	return ""
}

// contentTrailers returns those of a commit's trailers that describe its tree, rather than its making.
func contentTrailers(message string) (lines []trailerLine) {
	_, trailers := splitMessage(message)
	for line := range strings.SplitSeq(trailers, "\n") {
		if key, value, ok := strings.Cut(line, ": "); ok && trailerKey(key) != actionTrailer && trailerKey(key) != doorTrailer {
			lines = append(lines, trailerLine{trailerKey(key), value})
		}
	}
	return lines
}

// versionOf reports false for a commit without a number.
func versionOf(step gitstore.Step) (int, bool) {
	version, err := strconv.Atoi(trailer(step.Message, versionTrailer))
	return version, err == nil
}

// versionAt returns the latest number up to a commit, so that an operator's own does not restart the count.
func versionAt(reader *gitstore.Reader, commit object.ID) int {
	for step := range reader.History(commit) {
		if version, ok := versionOf(step); ok {
			return version
		}
	}
	return 0
}
