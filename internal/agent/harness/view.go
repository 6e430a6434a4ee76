package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"mend/internal/content/disk"
	"mend/internal/content/note"
	"mend/internal/model"
)

// skillsDir is where every harness looks for skills.
const skillsDir = "skills"

// A View makes the harnesses' directories in a Home show the user's own. It links every entry, whatever its name,
// except those that Mend adds to, which it copies, and those that belong to one session, which it leaves out.
// A harness may write through the links. Mend never does: [View.End] takes the command's other changes to the user's files.
type View struct {
	Home     Home
	UserHome string
	// RecordFile lists what the view made, so that the next launch can tell that from what a session made.
	RecordFile string
	record     viewRecord
}

// The keys of a viewRecord are paths from the Home.
type viewRecord struct {
	// Links holds each link's target.
	Links map[string]string `json:"links"`
	// Copies holds the text that each file which stands in for one of the user's had when the command started.
	Copies map[string]string `json:"copies"`
	// Earlier holds the same for those that the view found in place, which Clear leaves.
	Earlier map[string]string `json:"earlier"`
	// Entries lists what else was there then, such as Mend's skills and a connected login.
	Entries []string `json:"entries"`
	// Unmerged lists the copies of settings with a change that End could not make in the user's file.
	Unmerged []string `json:"unmerged"`
	// Seen is the Home as the command sees it.
	Seen Home `json:"seen"`
	// Running is set from Begin until End.
	Running bool `json:"running"`
}

// OwnDirs returns the user's own directory of each harness.
func OwnDirs(userHome string) (dirs []string) {
	for _, each := range all {
		dirs = append(dirs, each.own(userHome))
	}
	return dirs
}

// Load reads what the last launch's view made, so that End can finish for a supervisor that was killed. A private home has no view.
func (v *View) Load() error {
	text, err := os.ReadFile(v.RecordFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		err = json.Unmarshal(text, &v.record)
	}
	v.record.Running = v.record.Running && err == nil && v.UserHome != "" && v.record.Links != nil
	return err
}

// Clear removes what the last launch's view made, apart from changes that the user's own files lack.
// If that launch was killed, Clear first does the work of End.
func (v *View) Clear() (problems []error) {
	defer func() { v.record = viewRecord{Unmerged: v.record.Unmerged} }()
	if _, err := os.Lstat(v.RecordFile); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := v.Load()
	_, problems = v.End()
	for name, target := range v.record.Links {
		if v.Home.linkTarget(name) == target {
			err = errors.Join(err, v.Home.remove(name))
		}
	}
	for name, given := range v.record.Copies {
		if now, isFile := v.Home.read(name); isFile && note.Outside(now) == note.Outside(given) {
			err = errors.Join(err, v.Home.remove(name))
		}
	}
	if err = errors.Join(err, os.Remove(v.RecordFile)); err != nil {
		problems = append(problems, fmt.Errorf("some links to your agents' settings are left from the last launch: %w", err))
	}
	return problems
}

// Fill adds the user's entries to the Home, and keeps whatever is there already. It returns what it could not carry.
func (v *View) Fill() (problems []error) {
	v.record.Links, v.record.Copies = map[string]string{}, map[string]string{}
	for _, each := range all {
		if err := v.fillDir(each); err != nil {
			problems = append(problems, fmt.Errorf("%s goes without some of your own files: %w", each.program, err))
		}
	}
	if err := v.save(); err != nil {
		problems = append(problems, err)
	}
	return problems
}

func (v *View) fillDir(of harness) error {
	own, err := filepath.Abs(of.own(v.UserHome))
	if err != nil || disk.SameFile(own, v.Home.path(of, "")) {
		return err
	}
	if err := v.Home.checkDir(of); err != nil {
		return err
	}
	targets := map[string]string{}
	entries, err := os.ReadDir(own)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	} else {
		// Through a dangling link, the harness creates the file in the user's directory, where it outlasts the session.
		for _, name := range of.createdLater {
			targets[name] = filepath.Join(own, name)
		}
	}
	for _, entry := range entries {
		targets[entry.Name()] = filepath.Join(own, entry.Name())
	}
	if of.inUserHome != "" {
		targets[of.inUserHome] = v.stateFile(of, own)
	}
	for _, name := range []string{of.settings, of.instructions, of.override} {
		// One that is there already is a dotfile, or has changes that a resume must keep.
		if _, missing := os.Lstat(v.Home.path(of, name)); missing != nil {
			v.record.Copies[filepath.Join(of.dir, name)] = ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		err = errors.Join(err, v.addEntry(of, name, targets[name]))
	}
	return errors.Join(err, v.anchorFiles(of, own))
}

// stateFile returns where the user has the harness's inUserHome.
func (v *View) stateFile(of harness, own string) string {
	if os.Getenv(of.variable) != "" {
		return filepath.Join(own, of.inUserHome)
	}
	return filepath.Join(v.UserHome, of.inUserHome)
}

func (of harness) isInstructions(name string) bool {
	return name == of.instructions || name == of.override
}

func (v *View) addEntry(of harness, name, target string) error {
	place := v.Home.path(of, name)
	present, missing := os.Lstat(place)
	switch {
	case of.belongsToSession(name):
		return nil
	case of.isInstructions(name), slices.Contains(of.copied, name):
		if missing == nil {
			return nil
		}
		if err := disk.Copy(target, place); err != nil || name != of.instructions || of.fixImports == nil {
			return err
		}
		return of.fixImports(target, place)
	case name == skillsDir && missing != nil, missing == nil && present.IsDir():
		return v.linkChildren(filepath.Join(of.dir, name), target)
	default:
		return v.link(filepath.Join(of.dir, name), target)
	}
}

// belongsToSession includes locks, because a link to one that is then released would block the harness for good.
func (of harness) belongsToSession(name string) bool {
	return strings.HasSuffix(name, ".lock") ||
		slices.ContainsFunc(of.conversations, func(c conversationDir) bool { return c.dir == name }) ||
		slices.ContainsFunc(of.perSession, func(pattern string) bool {
			matches, _ := filepath.Match(pattern, name) // the patterns are valid
			return matches
		})
}

// linkChildren is for a directory that the user's entries share with Mend's or the session's.
func (v *View) linkChildren(dir, target string) error {
	if info, err := os.Stat(target); err != nil || !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(target)
	err = errors.Join(err, os.MkdirAll(filepath.Join(string(v.Home), dir), 0o700))
	for _, entry := range entries {
		err = errors.Join(err, v.link(filepath.Join(dir, entry.Name()), filepath.Join(target, entry.Name())))
	}
	return err
}

func (v *View) link(name, target string) error {
	err := os.Symlink(target, filepath.Join(string(v.Home), name))
	if err == nil {
		v.record.Links[name] = target
	} else if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Unlink makes room for a file of Mend's, if the view has a link at that path from the Home.
func (v *View) Unlink(name model.Path) error {
	if _, linked := v.record.Links[string(name)]; !linked {
		return nil
	}
	return v.Home.remove(string(name))
}

// Begin notes how the view stands once Mend has added all that it will. It returns what the session cannot share with
// the user's own setup. seen is the Home as the command sees it.
func (v *View) Begin(start Start, seen Home) (problems []error) {
	if v.record.Links == nil {
		return nil
	}
	of := start.Program().harness()
	if problems = v.unanchored(of); of.notCarried != nil {
		problems = append(problems, of.notCarried(v)...)
	}
	maps.DeleteFunc(v.record.Links, func(name, target string) bool { return v.Home.linkTarget(name) != target })
	maps.DeleteFunc(v.record.Copies, func(name, _ string) bool { return v.record.Links[name] != "" })
	for name := range v.record.Copies {
		v.record.Copies[name], _ = v.Home.read(name)
	}
	for _, each := range all {
		v.record.Entries = append(v.record.Entries, v.entries(each)...)
	}
	v.record.Earlier = map[string]string{}
	for _, each := range all {
		for _, base := range []string{each.settings, each.instructions, each.override} {
			name := filepath.Join(each.dir, base)
			_, isCopy := v.record.Copies[name]
			if text, isFile := v.Home.read(name); isFile && !isCopy {
				v.record.Earlier[name] = text
			}
		}
	}
	if _, isOld := v.record.Earlier[filepath.Join(of.dir, of.settings)]; isOld {
		problems = append(problems, model.Conflict.Errorf("%s has this session's earlier copy of %s, without your changes since", of.program, of.settings).
			WithHint("to take yours at the next resume, delete %s", v.Home.path(of, of.settings)))
	}
	v.record.Unmerged = slices.DeleteFunc(v.record.Unmerged, func(name string) bool { _, isFresh := v.record.Copies[name]; return isFresh })
	v.record.Seen, v.record.Running = seen, true
	if err := v.save(); err != nil {
		problems = append(problems, err)
	}
	return problems
}

// Env returns the variables that keep a harness's login and plugins in the user's own directory.
func (v *View) Env() (env []string) {
	for _, each := range all {
		if each.viewEnv != nil && v.record.Links != nil {
			env = append(env, each.viewEnv(v)...)
		}
	}
	return env
}

func (v *View) save() error {
	text, err := json.Marshal(v.record)
	if err == nil {
		err = replaceFile(v.RecordFile, text)
	}
	if err != nil {
		return fmt.Errorf("a resume may not see later changes to your agents' settings: %w", err)
	}
	return nil
}

// isDirect reports whether a path from the Home is reached without following a link.
func (h Home) isDirect(name string) bool {
	obstacle, _ := disk.Obstacle(string(h), filepath.Dir(name))
	return obstacle == "" && filepath.IsLocal(name)
}

// linkTarget returns "" for anything but a link.
func (h Home) linkTarget(name string) string {
	if !h.isDirect(name) {
		return ""
	}
	target, _ := os.Readlink(filepath.Join(string(h), name))
	return target
}

// read follows no link.
func (h Home) read(name string) (text string, isFile bool) {
	path := filepath.Join(string(h), name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || !h.isDirect(name) {
		return "", false
	}
	content, err := os.ReadFile(path)
	return string(content), err == nil
}

// checkDir fails if a write in the harness's directory would go through a link.
func (h Home) checkDir(of harness) error {
	if obstacle, _ := disk.Obstacle(string(h), of.dir); obstacle != "" {
		return fmt.Errorf("%s is a symlink or a file", filepath.Join(string(h), obstacle))
	}
	return nil
}

// write puts a new file in the harness's directory, and writes through no link.
func (h Home) write(of harness, name string, content []byte) error {
	if err := h.checkDir(of); err != nil {
		return err
	}
	return replaceFile(h.path(of, name), content)
}

func (h Home) remove(name string) error {
	root, err := os.OpenRoot(string(h))
	if err != nil {
		return err
	}
	return cmp.Or(root.Remove(name), root.Close())
}

// replaceFile puts a new file at path. If a link was there, its target stays as it is.
func replaceFile(path string, content []byte) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // it has nothing to do after the rename
	if _, err := file.Write(content); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
