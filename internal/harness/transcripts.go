package harness

import (
	"io/fs"
	"path/filepath"
	"strings"
)

// A Program is a harness, by the name of its command.
type Program string

// The programs. Mend reads the transcripts of the first two.
const (
	Claude Program = "claude"
	Codex  Program = "codex"
	Pi     Program = "pi"
)

// A Transcript is a file in which a program records one conversation.
type Transcript struct {
	Program Program
	Path    string
}

// Transcripts returns those that can be found.
func (h Home) Transcripts() (found []Transcript) {
	for _, root := range []Transcript{{Claude, h.path(claude, "projects")}, {Codex, h.path(codex, "sessions")}, {Codex, h.path(codex, "archived_sessions")}} {
		_ = filepath.WalkDir(root.Path, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.HasSuffix(strings.TrimSuffix(path, ".zst"), ".jsonl") {
				found = append(found, Transcript{root.Program, path})
			}
			return nil
		})
	}
	return found
}
