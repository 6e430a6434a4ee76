package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mend/internal/model"
)

// A corpus is a directory of files to push, inside the benchmark's scratch directory.
type corpus struct {
	name  string
	files int
	bytes model.Size
	// edited is the file that changes when one file does.
	edited string
	// gitPush is the time of git's first push, if this run made one. clone is that of its shallow clones.
	gitPush, clone series
}

func (c *corpus) String() string { return fmt.Sprintf("%s, %s", model.Count(c.files, "file"), c.bytes) }

func (l *lab) add(c *corpus, path, content string) {
	l.write(filepath.Join(c.name, path), content)
	c.files, c.bytes = c.files+1, c.bytes+model.Size(len(content))
}

// eachFile visits the regular files under dir that a folder can hold.
func eachFile(dir string, visit func(path, content string)) {
	check(fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && model.Size(must(entry.Info()).Size()) <= model.MaxFolderFileSize {
			visit(path, string(must(os.ReadFile(filepath.Join(dir, path)))))
		}
		return err
	}))
}

// corpus returns the corpus of a name, and makes it the first time.
func (l *lab) corpus(name, edited string, fill func(*corpus)) *corpus {
	if l.corpora[name] == nil {
		l.corpora[name] = &corpus{name: name, edited: edited}
		fill(l.corpora[name])
	}
	return l.corpora[name]
}

// editOneFile adds a line to one file, and returns the line.
func (l *lab) editOneFile(c *corpus) string {
	l.edits++
	line, name := fmt.Sprintf("// edit %d.", l.edits), filepath.Join(c.name, c.edited)
	l.write(name, string(must(os.ReadFile(l.path(name))))+line+"\n")
	return line
}

// typicalFile is a file of Go's source that is of about the mean size, and two directories down.
const typicalFile = "net/http/cookie.go"

func (l *lab) goSource() *corpus {
	return l.corpus("source", typicalFile, func(c *corpus) {
		root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
		eachFile(filepath.Join(root, "src"), func(path, content string) { l.add(c, path, content) })
	})
}

func (l *lab) smallFiles() *corpus {
	return l.corpus("small", "0/0.json", func(c *corpus) {
		for i := range 400 {
			l.add(c, fmt.Sprintf("%d/%d.json", i%20, i), strings.Repeat(fmt.Sprintf("{\"order\": %d, \"state\": \"paid\"}\n", i), 30))
		}
	})
}

func (l *lab) randomFiles() *corpus {
	return l.corpus("random", "notes.txt", func(c *corpus) {
		noise, content := rand.NewChaCha8([32]byte{}), make([]byte, 500_000)
		for i := range 120 {
			must(noise.Read(content))
			l.add(c, fmt.Sprint(i), string(content))
		}
		l.add(c, c.edited, "The other files are random bytes.\n")
	})
}

// tenth is every tenth file of a corpus, and the one that is edited.
func (l *lab) tenth(source *corpus) *corpus {
	return l.corpus("tenth", source.edited, func(c *corpus) {
		seen := 0
		eachFile(l.path(source.name), func(path, content string) {
			if seen++; seen%10 == 0 || path == c.edited {
				l.add(c, path, content)
			}
		})
	})
}

// tenfold is ten copies of a corpus, no two of which share a file's content.
func (l *lab) tenfold(source *corpus) *corpus {
	return l.corpus("tenfold", "0/"+source.edited, func(c *corpus) {
		eachFile(l.path(source.name), func(path, content string) {
			for i := range 10 {
				l.add(c, fmt.Sprintf("%d/%s", i, path), fmt.Sprint(i, content[:min(len(content), int(model.MaxFolderFileSize)-2)]))
			}
		})
	})
}
