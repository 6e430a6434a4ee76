package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"mend/internal/agent/harness/settings"
	"mend/internal/content/disk"
	"mend/internal/content/note"
	"mend/internal/content/shell"
	"mend/internal/model"
)

// End gives the user's own directories what the command would have written there without Mend: its changes to the
// view's copies of settings, and the entries that it made. Nothing of Mend's goes with them, and nothing newer is overwritten.
// It returns the user's files that it changed, and a problem for each change that stays in the workspace.
func (v *View) End() (changed []string, problems []error) {
	if !v.record.Running {
		return nil, nil
	}
	v.record.Running = false
	for _, of := range all {
		own, err := filepath.Abs(of.own(v.UserHome))
		if err != nil || disk.SameFile(own, v.Home.path(of, "")) {
			continue
		}
		e := ending{View: v, of: of, own: own}
		e.mergeCopies(v.record.Copies)
		e.mergeCopies(v.record.Earlier)
		e.moveNewEntries()
		e.nameLostLinks()
		changed, problems = append(changed, e.changed...), append(problems, e.problems...)
	}
	if err := v.save(); err != nil {
		problems = append(problems, err)
	}
	return changed, problems
}

// Unmerged returns, from the Home, the settings whose changes End had to leave there.
func (v *View) Unmerged() []string {
	var last viewRecord
	text, _ := os.ReadFile(v.RecordFile) // a private home has none
	if json.Unmarshal(text, &last) != nil {
		return nil
	}
	return slices.DeleteFunc(last.Unmerged, func(name string) bool { _, isFile := v.Home.read(name); return !isFile })
}

// An ending is the work of End for one harness. Its methods take paths from the Home.
type ending struct {
	*View
	of       harness
	own      string
	changed  []string
	problems []error
}

func (e *ending) inDir(name string) (below string, inside bool) {
	return strings.CutPrefix(name, e.of.dir+"/")
}

func (e *ending) paths(name string) (inSession, own string) {
	below, _ := e.inDir(name)
	if below == e.of.inUserHome {
		return e.Home.path(e.of, below), e.stateFile(e.of, e.own)
	}
	return e.Home.path(e.of, below), filepath.Join(e.own, below)
}

func (e *ending) stays(name, why, hint string) {
	inSession, own := e.paths(name)
	e.problems = append(e.problems, model.Conflict.Errorf("the session's change to %s stays in %s: %s", own, inSession, why).WithHint("%s", hint))
}

const copyByHand = "to keep it, copy what you want from there before you remove the session"

func (e *ending) mergeCopies(copies map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		before := copies[name]
		after, isFile := e.Home.read(name)
		if _, inside := e.inDir(name); !inside || !isFile || after == before {
			continue
		}
		if !e.of.isInstructions(filepath.Base(name)) {
			if e.mergeCopy(name, before, after) {
				copies[name] = after
			} else if !slices.Contains(e.record.Unmerged, name) {
				e.record.Unmerged = append(e.record.Unmerged, name)
			}
		} else if note.Outside(after) != note.Outside(before) {
			e.stays(name, "what is written beside Mend's note is for this session", copyByHand)
		}
	}
}

// mergeCopy reports whether the user's file now has all the changes.
func (e *ending) mergeCopy(name, before, after string) bool {
	inSession, own := e.paths(name)
	text, err := os.ReadFile(own)
	var merged string
	var clashes []string
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		merged, clashes, err = e.mergeSettings(name, before, after, string(text))
	}
	switch _, notLink := os.Readlink(own); {
	case err != nil, merged == string(text):
	case notLink == nil:
		ready := inSession + ".merged"
		if err = replaceFile(ready, []byte(merged)); err == nil {
			e.record.Entries = append(e.record.Entries, name+".merged")
			e.stays(name, "yours is a link, and Mend writes through none", "to keep it, before you edit yours again: "+shell.Join("cp", ready, own))
		}
	default:
		if err = os.MkdirAll(e.own, 0o700); err == nil {
			err = renameio.WriteFile(own, []byte(merged), 0o600, renameio.WithExistingPermissions(), renameio.WithTempDir(e.own))
		}
		if err == nil {
			e.changed = append(e.changed, own)
		}
	}
	if err != nil {
		e.stays(name, err.Error(), copyByHand)
	} else if len(clashes) > 0 {
		e.stays(name, "yours now differs at "+model.And(clashes), copyByHand)
	}
	return err == nil && len(clashes) == 0 && (merged == string(text) || slices.Contains(e.changed, own))
}

func (e *ending) mergeSettings(name, before, after, own string) (merged string, clashes []string, err error) {
	var tables [2]settings.Table
	for i, text := range []string{before, after} {
		if tables[i], err = formatOf(name).Decode(text); err != nil {
			return "", nil, err
		}
		// A path into the view, as of a hook that was trusted there, must outlast the workspace.
		tables[i] = settings.Replace(tables[i], e.record.Seen.path(e.of, "")+"/", e.own+"/")
	}
	return formatOf(name).Merge(own, tables[0], tables[1])
}

// entries returns, from the Home, what is in a harness's directory and in those directly below, apart from links and
// what belongs to the session.
func (v *View) entries(of harness) (names []string) {
	for _, name := range matches(v.Home.path(of, ""), "*") {
		if of.belongsToSession(name) {
			continue
		}
		names = append(names, filepath.Join(of.dir, name))
		if v.Home.linkTarget(filepath.Join(of.dir, name)) != "" {
			continue
		}
		for _, child := range matches(v.Home.path(of, name), "*") {
			names = append(names, filepath.Join(of.dir, name, child))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !v.Home.isDirect(name) || v.Home.linkTarget(name) != "" })
}

// isDisposable reports whether a harness makes an entry again by itself, so that nobody misses it.
func isDisposable(name string) bool {
	base := filepath.Base(name)
	return holdsCopies(name) || strings.Contains(base, "cache") || among("tmp .tmp", base) || strings.HasSuffix(base, ".lock")
}

func (e *ending) moveNewEntries() {
	var handled []string
	for _, name := range e.entries(e.of) {
		inSession, own := e.paths(name)
		_, isCopy := e.record.Copies[name]
		if isCopy || slices.Contains(e.record.Entries, name) || slices.Contains(handled, filepath.Dir(name)) || isDisposable(filepath.Dir(name)) || isDisposable(name) {
			continue
		}
		_, missing := os.Lstat(own)
		if missing == nil && (e.record.Links[name] != "" || isDir(own) && isDir(inSession) && filepath.Dir(name) == e.of.dir) {
			continue // it took a link's place, or the two directories can be joined
		}
		if handled = append(handled, name); isDir(inSession) && !e.Home.hasFileWritten(name, func(time.Time) bool { return true }) {
			continue
		}
		below, _ := e.inDir(name)
		if obstacle, _ := disk.Obstacle(e.own, filepath.Dir(below)); missing == nil {
			e.stays(name, "you have made one of that name since", copyByHand)
		} else if obstacle != "" && obstacle != "." {
			e.stays(name, "your "+obstacle+" is a link, and Mend writes through none", "to keep it: "+shell.Join("cp", "-R", inSession, own))
		} else if err := errors.Join(os.MkdirAll(filepath.Dir(own), 0o700), move(inSession, own)); err != nil {
			e.stays(name, err.Error(), copyByHand)
		} else if err := e.link(name, own); err != nil {
			e.problems = append(e.problems, err)
		}
	}
}

// nameLostLinks is for a link that the command deleted or replaced. Mend deletes nothing of the user's.
func (e *ending) nameLostLinks() {
	for _, name := range slices.Sorted(maps.Keys(e.record.Links)) {
		if _, inside := e.inDir(name); !inside || isDisposable(name) || e.Home.linkTarget(name) == e.record.Links[name] {
			continue
		}
		inSession, own := e.paths(name)
		if _, gone := os.Lstat(inSession); gone == nil {
			e.stays(name, "it replaced the link to yours", copyByHand)
		} else if _, missing := os.Lstat(own); missing == nil {
			e.problems = append(e.problems, fmt.Errorf("the session deleted only its link to %s, which is still there", own))
		}
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// move follows no link, and leaves from as it is if it fails.
func move(from, to string) error {
	if os.Rename(from, to) == nil {
		return nil
	}
	// They may be on different filesystems.
	waiting, err := os.MkdirTemp(filepath.Dir(to), ".mend-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(waiting) }() // at worst it is left over
	copied := filepath.Join(waiting, "entry")
	err = filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		place := copied + strings.TrimPrefix(path, from)
		if err != nil {
			return err
		} else if target, notLink := os.Readlink(path); notLink == nil {
			return os.Symlink(target, place)
		} else if entry.IsDir() {
			return os.Mkdir(place, 0o700)
		}
		return disk.Copy(path, place)
	})
	if err == nil {
		err = os.Rename(copied, to)
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(from)
}
