// Package model is the vocabulary that the client and the server share: names, paths, skip rules,
// limits, errors, and the records that commands report. Its JSON field names are a public contract.
package model

import (
	"errors"
	"fmt"
	"strings"
)

// ErrorKind classifies a failure. It survives the wire, and decides the HTTP status.
type ErrorKind string

// The kinds of failure.
const (
	Invalid     ErrorKind = "invalid"
	NotFound    ErrorKind = "not_found"
	Forbidden   ErrorKind = "forbidden"
	Conflict    ErrorKind = "conflict"
	OverLimit   ErrorKind = "over_limit"
	Unavailable ErrorKind = "unavailable"
	Damaged     ErrorKind = "damaged"
	Internal    ErrorKind = "internal"
)

// An Error is a failure that a person can act on: what happened, and what to do next.
type Error struct {
	Kind    ErrorKind `json:"kind"`
	Message string    `json:"message"`
	Hint    string    `json:"hint,omitempty"`
}

// Errorf returns an error of this kind.
func (k ErrorKind) Errorf(format string, args ...any) *Error {
	return &Error{Kind: k, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns e with the next step, most often a command to run.
func (e *Error) WithHint(format string, args ...any) *Error {
	return &Error{Kind: e.Kind, Message: e.Message, Hint: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// KindOf returns the kind of err: Internal for an error that Mend did not foresee, and "" for nil.
func KindOf(err error) ErrorKind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	if err == nil {
		return ""
	}
	return Internal
}

// HintOf returns the next step that err suggests, if any.
func HintOf(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Hint
	}
	return ""
}

// AsError returns err with all of its text, for a listener who may know everything. It keeps nil.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	return &Error{Kind: KindOf(err), Message: err.Error(), Hint: HintOf(err)}
}

// And lists items as a sentence does: "a", "a and b", "a, b and c".
func And[S ~string](items []S) string {
	var out strings.Builder
	for i, item := range items {
		switch {
		case i > 0 && i == len(items)-1:
			out.WriteString(" and ")
		case i > 0:
			out.WriteString(", ")
		}
		out.WriteString(string(item))
	}
	return out.String()
}
