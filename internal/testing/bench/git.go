package main

import (
	"os"
	"path/filepath"
	"strings"
)

// local and remote name the repositories between which git pushes a corpus.
func (c *corpus) local() string  { return c.name + "-local.git" }
func (c *corpus) remote() string { return c.name + "-remote.git" }

func (c *corpus) git(words string) []string {
	return append([]string{"git", "--git-dir=" + c.local(), "--work-tree=" + c.name}, strings.Fields(words)...)
}

// gitPush returns git's commands for a push: add, commit and push.
func (l *lab) gitPush(c *corpus) [][]string {
	return [][]string{c.git("add --all --force"), c.git("commit -q --allow-empty -m push"), c.git("push -q peer:" + l.path(c.remote()) + " main")}
}

// needGit gives git its repositories of a corpus. They may lack the latest edits.
func (l *lab) needGit(c *corpus) {
	if exists(l.path(c.remote())) {
		return
	}
	kept := filepath.Join(l.keep, c.name)
	if l.keep != "" && exists(kept) {
		// git never changes a file in place, apart from logs that a bare repository does not keep.
		l.run("cp", "-al", filepath.Join(kept, c.local()), filepath.Join(kept, c.remote()), ".")
		return
	}
	l.run("git", "init", "-q", "--bare", c.local())
	l.run("git", "init", "-q", "--bare", c.remote())
	l.time(&c.gitPush, l.gitPush(c)...)
	if l.keep != "" {
		check(os.MkdirAll(l.keep, 0o700))
		partial := must(os.MkdirTemp(l.keep, "partial"))
		l.run("cp", "-a", c.local(), c.remote(), partial)
		check(os.Rename(partial, kept))
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// updateGit pushes the edits that git lacks.
func (l *lab) updateGit(c *corpus) {
	l.needGit(c)
	for _, words := range l.gitPush(c) {
		l.run(words...)
	}
}

func (l *lab) cloneOnce(c *corpus) {
	l.needGit(c)
	l.discard("clone")
	l.time(&c.clone, strings.Fields("git clone -q --depth 1 peer:"+l.path(c.remote())+" clone"))
}

// clones returns the times of a shallow clone. All launches are compared with the same ones.
func (l *lab) clones(c *corpus) series {
	for len(c.clone.wall) < l.rounds {
		l.cloneOnce(c)
	}
	return c.clone
}
