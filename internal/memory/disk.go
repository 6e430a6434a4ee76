package memory

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"mend/internal/model"
)

// A Place is where one harness keeps its part of a memory.
type Place struct {
	// Name is that part's directory in the memory, and Dir its directory under a home.
	Name model.Path
	Dir  string
	// Own are the names at the top of Dir that are the harness's working files, and not memory.
	Own []string
}

func (p Place) onDisk(at model.Path) string { return path.Join(p.Dir, string(at[len(p.Name):])) }

// Lay writes a memory that arrived in a directory to its places, and returns the files that are now there.
func Lay(arrived fs.FS, home *os.Root, places []Place) (laid Files, problems []error) {
	laid = Files{}
	for _, place := range places {
		err := fs.WalkDir(arrived, string(place.Name), func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(arrived, name)
			if to := place.onDisk(model.Path(name)); err == nil {
				err = errors.Join(home.MkdirAll(path.Dir(to), 0o700), home.WriteFile(to, content, 0o600))
			}
			if err == nil {
				laid[model.Path(name)] = string(content)
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, fmt.Errorf("some of the memory of %s is missing from this session: %w", place.Name, err))
		}
	}
	return laid, problems
}

// Collect reads the memory at its places. What it cannot take is a problem, and stays as it is in base.
// It redacts the files on disk too, because a later launch in the workspace may not know the same secrets.
func Collect(home *os.Root, places []Place, base Files, redact func(string) string) (Files, []error) {
	c := collector{home: home, redact: redact, files: Files{}}
	maps.Copy(c.files, base)
	for _, place := range places {
		if c.reaches(place) {
			c.collectDir(place, place.Name)
		}
	}
	return c.files, c.problems
}

type collector struct {
	home     *os.Root
	redact   func(string) string
	files    Files
	problems []error
}

var errLink = errors.New("it is a symbolic link")

func (c *collector) skip(at model.Path, why error) {
	c.problems = append(c.problems, fmt.Errorf("memory %q is not saved: %s", c.redact(string(at)), c.redact(why.Error())))
}

// reaches reports whether a place can be read without following a link. With its parent gone, more than
// memory was deleted, and that is no wish to forget.
func (c *collector) reaches(place Place) bool {
	dir := ""
	for name := range strings.SplitSeq(place.Dir, "/") {
		dir = path.Join(dir, name)
		info, err := c.home.Lstat(dir)
		if err != nil {
			return dir == place.Dir
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			c.skip(place.Name, errLink)
			return false
		}
	}
	return true
}

func (c *collector) collectDir(place Place, dir model.Path) {
	entries, err := fs.ReadDir(c.home.FS(), place.onDisk(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.skip(dir, err)
		return
	}
	c.forgetMissing(dir, entries)
	for _, entry := range entries {
		switch at := dir.Join(entry.Name()); {
		case entry.Name() == ".git", dir == place.Name && slices.Contains(place.Own, entry.Name()):
		case c.redact(entry.Name()) != entry.Name():
			c.skip(at, errors.New("its name holds a secret"))
		case at.Check() != nil:
			c.skip(at, at.Check())
		case entry.Type()&fs.ModeSymlink != 0:
			c.skip(at, errLink)
		case entry.IsDir():
			c.collectDir(place, at)
		case !entry.Type().IsRegular():
			c.skip(at, errors.New("it is a special file"))
		default:
			if err := c.collectFile(place.onDisk(at), at); err != nil {
				c.skip(at, err)
			}
		}
	}
}

// forgetMissing drops what a directory no longer has, and what has turned from file to directory or back.
func (c *collector) forgetMissing(dir model.Path, entries []fs.DirEntry) {
	types := map[string]fs.FileMode{}
	for _, entry := range entries {
		types[entry.Name()] = entry.Type()
	}
	maps.DeleteFunc(c.files, func(at model.Path, _ string) bool {
		rest, within := strings.CutPrefix(string(at), string(dir)+"/")
		name, _, wasDir := strings.Cut(rest, "/")
		now, there := types[name]
		return within && (!there || wasDir && now.IsRegular() || !wasDir && now.IsDir())
	})
}

func (c *collector) collectFile(name string, at model.Path) error {
	// A process that outlives the agent could have put a pipe here by now.
	file, err := c.home.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(model.MaxMemoryFileSize)+1))
	if err != nil || c.files.has(at) && c.files[at] == string(content) {
		return err
	}
	if err := CheckFile(at, content); err != nil {
		return err
	}
	text := c.redact(string(content))
	if text != string(content) {
		// A new file, so that any hard link to the old one keeps its text.
		if err := errors.Join(c.home.Remove(name), c.home.WriteFile(name, []byte(text), 0o600), CheckFile(at, []byte(text))); err != nil {
			return err
		}
	}
	return c.files.put(at, text)
}
