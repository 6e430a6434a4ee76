package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A shelf is a directory in which a harness keeps conversations, and what goes with them.
type shelf struct {
	program Program
	dir     string
	// project names the directory in it for one worktree. It is nil if there are none such.
	project func(worktree string) string
}

func (h Home) shelves() []shelf {
	return []shelf{
		{Claude, h.path(claude, "projects"), func(worktree string) string { return filepath.Base(filepath.Dir(claudeMemory(worktree))) }},
		{Codex, h.path(codex, "sessions"), nil},
		{Pi, h.path(pi, "sessions"), func(worktree string) string {
			return "--" + strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimPrefix(worktree, "/")) + "--"
		}},
	}
}

// A StateFile is a file that a harness needs to resume a conversation.
type StateFile struct {
	Program Program
	Path    string
	// Name is the same in any workspace: the program, then the file's path without its worktree's directory.
	Name string
	Info fs.FileInfo
}

// State returns the conversations' files. It follows no link, which could lead to a login.
func (h Home) State() (files []StateFile) {
	for _, s := range h.shelves() {
		_ = filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return nil
			}
			name := strings.TrimPrefix(path, s.dir+"/")
			if s.project != nil {
				_, name, _ = strings.Cut(name, "/")
			}
			if info, err := entry.Info(); err == nil && name != "" && !strings.HasPrefix(name, "memory/") {
				files = append(files, StateFile{s.program, path, string(s.program) + "/" + name, info})
			}
			return nil
		})
	}
	return files
}

// Adopt moves the files in dir, which stand under their Names, to where the harnesses look from worktree.
func (h Home) Adopt(dir, worktree string) error {
	home, err := os.OpenRoot(string(h))
	if err != nil {
		return err
	}
	defer home.Close()
	for _, s := range h.shelves() {
		from, to := filepath.Join(dir, string(s.program)), strings.TrimPrefix(s.dir, string(h)+"/")
		if s.project != nil {
			to = filepath.Join(to, s.project(worktree))
		}
		err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			target := to + strings.TrimPrefix(path, from)
			if entry.IsDir() {
				return home.MkdirAll(target, 0o700)
			}
			if s.program == Pi && filepath.Ext(path) == ".jsonl" {
				if err := movePiSession(path, worktree); err != nil {
					return err
				}
			}
			return os.Rename(path, filepath.Join(string(h), target))
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// movePiSession changes the directory in a transcript's first line. pi would go back to it, or stop if it is gone.
func movePiSession(file, worktree string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	line, rest, _ := bytes.Cut(text, []byte("\n"))
	var header map[string]json.RawMessage
	if understood := json.Unmarshal(line, &header) == nil && header["cwd"] != nil; !understood {
		return nil
	}
	header["cwd"], _ = json.Marshal(worktree) // a string always encodes
	if line, err = json.Marshal(header); err != nil {
		return err
	}
	return os.WriteFile(file, slices.Concat(line, []byte("\n"), rest), 0o600)
}
