package gitstore

import (
	"bytes"
	"fmt"
	"testing"

	"mend/gitstore/object"
	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

func TestImportTakesObjectsFromItsBaseAndNoOthers(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	// unsent makes entries whose objects are in no packfile that the test imports.
	var unsent foreignPack
	file := func(content string) object.TreeEntry { return unsent.blob("f", object.ModeFile, content) }
	for _, content := range []string{"old", "one"} {
		var p foreignPack
		pack, commit := p.finish(p.dir("d", p.blob("f", object.ModeFile, content)))
		_, _, err := importPack(t, repo, pack, commit)
		Check(t, err)
	}
	head := unsent.dir("", unsent.dir("d", file("one"))).ID
	try := func(base object.ID, deltaOn string, entry object.TreeEntry) error {
		var p foreignPack
		if deltaOn != "" {
			p.delta(deltaOn+"two", 9, "\x90\x06\x03six")
			p.delta(deltaOn, 6, "\x90\x03\x03two")
		}
		pack, commit := p.finish(entry)
		stage := Must(repo.Begin())(t)
		defer stage.Close()
		tree, _, err := stage.Import(t.Context(), Import{Pack: bytes.NewReader(pack), Commit: commit, Base: base, Progress: func(string) {}})
		if err == nil {
			Equal(t, tree, unsent.dir("", entry).ID)
		}
		return err
	}
	Check(t, try(head, "", file("one")))
	Check(t, try(head, "", unsent.dir("moved", file("one"))))
	Check(t, try(head, "one", file("onetwosix")))

	Refused(t, try(object.ID{}, "", file("one")), model.Invalid, "is missing")
	Refused(t, try(head, "", file("old")), model.Invalid, "is missing")
	Refused(t, try(head, "", unsent.dir("d", file("old"))), model.Invalid, "is missing")
	Refused(t, try(head, "old", file("oldtwosix")), model.Invalid, "is missing")
	Refused(t, try(head, "", object.TreeEntry{Name: "f", Node: object.Node{Mode: object.ModeFile, ID: head}}), model.Invalid, "is a tree, not a blob")
}

func TestImportCountsAndReportsWhatDidNotChange(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
	dirs := func(p *foreignPack) (plain, lfs object.TreeEntry) {
		return p.dir("d", p.dir("e", p.blob("f", object.ModeFile, "one"))), p.dir("l", p.blob("video", object.ModeFile, pointer))
	}
	var first, second, unsent foreignPack
	pack, commit := first.finish(dirs(&first))
	_, _, err := importPack(t, repo, pack, commit)
	Check(t, err)

	plain, lfs := dirs(&unsent)
	pack, commit = second.finish(plain, lfs, second.blob("new", object.ModeFile, "two"))
	refresh := func() (model.Gaps, error) {
		stage := Must(repo.Begin())(t)
		defer stage.Close()
		_, gaps, err := stage.Import(t.Context(), Import{Pack: bytes.NewReader(pack), Commit: commit, Base: unsent.dir("", plain, lfs).ID, Progress: func(string) {}})
		return gaps, err
	}
	Equal(t, fmt.Sprint(Must(refresh())(t)), "[{lfs_pointer 1 [l/video]}]")

	key := totalsKey{repo.id, plain.ID}
	counted, _ := repo.store.plainDirs.Get(key)
	Equal(t, counted, tally{entries: 2, files: 1, size: 3})
	repo.store.plainDirs.Add(key, tally{files: model.Reference.Policy().MaxFiles})
	_, err = refresh()
	Equal(t, model.KindOf(err), model.OverLimit)
}
