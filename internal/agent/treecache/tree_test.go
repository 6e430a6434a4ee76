package treecache

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mend/internal/model"
	. "mend/internal/testing/testenv"
	"mend/internal/testing/treetest"
	"mend/internal/wire"
)

// A history is a folder in which one file changes from version to version, and a large one does not.
type history struct {
	*fixture
	server treetest.Server
}

func newHistory(t *testing.T) *history {
	t.Parallel()
	return &history{fixture: newFixture(t, DefaultLimit)}
}

func filesOf(version string) treetest.Files {
	return treetest.Files{"version": version, "dir/large": strings.Repeat("true", 1<<18)}
}

func (h *history) source(version string) Source {
	return Source{Tree: h.server.Tree(filesOf(version)), Project: "api", Revision: model.Revision{Kind: model.Folder, Source: "docs"}}
}

// launch gets a version, checks its files, and returns its directory.
func (h *history) launch(version string) string {
	h.Helper()
	tree := Must(h.Get(h.Context(), h.source(version), h.newHolder()))(h.T)
	treetest.Holds(h.T, tree, filesOf(version))
	treetest.LetTheClockTick(h.T)
	return tree
}

func TestNextVersionIsBuiltOnTheOneUsedLast(t *testing.T) {
	h := newHistory(t)
	one, two := h.launch("1"), h.launch("2")
	Equal(t, h.server.Sent(), 1)
	again := h.source("1")
	Equal(t, Must(h.Get(t.Context(), again, h.newHolder()))(t), one)
	three := h.source("3")
	Must(h.Expecting([]model.PlanSource{{Revision: model.Revision{Tree: again.ID}}}).Get(t.Context(), three, h.newHolder()))(t)
	Equal(t, len(h.server.Asked()), 3)
	Equal(t, h.server.Asked()[2], wire.TreeWanted{Key: three.Key, Base: again.ID, BaseKey: again.Key})
	Equal(t, h.Intact(one) && h.Intact(two), true)
}

func TestBaseIsOfTheSameSourceAndProjectIfThereIsOne(t *testing.T) {
	h := newHistory(t)
	get := func(version string, project, name model.Name) (Source, wire.TreeWanted) {
		source := h.source(version)
		source.Project, source.Revision.Source = project, name
		Must(h.Get(t.Context(), source, h.newHolder()))(t)
		treetest.LetTheClockTick(t)
		asked := h.server.Asked()
		return source, asked[len(asked)-1]
	}
	first, _ := get("1", "api", "docs")
	_, asked := get("2", "api", "other")
	Equal(t, asked.Base.IsZero(), true)
	_, asked = get("3", "web", "docs")
	Equal(t, asked.Base, first.ID)
	_, asked = get("4", "api", "docs")
	Equal(t, asked.Base, first.ID)
}

func TestWriteThroughAnyVersionReachesNoLaterLaunch(t *testing.T) {
	for _, next := range []string{"1", "2", "3"} {
		t.Run(next, func(t *testing.T) {
			h := newHistory(t)
			one, two := h.launch("1"), h.launch("2")
			treetest.Forge(t, filepath.Join(one, "dir/large"), "fake")
			h.launch(next)
			Equal(t, h.server.Sent(), 2)
			Equal(t, h.Intact(one) || h.Intact(two), false)
		})
	}
}

func TestWhatAPowerLossLeavesIsDownloadedAgain(t *testing.T) {
	for _, emptied := range []string{"listing", "seal", "tree/dir/large"} {
		for _, next := range []string{"1", "2"} {
			t.Run(emptied+" "+next, func(t *testing.T) {
				h := newHistory(t)
				file := filepath.Join(h.launch("1"), "..", emptied)
				h.must(os.Chmod(file, 0o600), os.Truncate(file, 0))
				h.launch(next)
				Equal(t, h.server.Sent(), 2)
			})
		}
	}
}

func TestCutDifferenceLeavesItsBaseForTheNextTry(t *testing.T) {
	h := newHistory(t)
	one := h.launch("1")
	h.server.Spoil = func(stream []byte) []byte { return stream[:len(stream)-1] }
	Equal(t, errors.Is(Err(h.Get(t.Context(), h.source("2"), h.newHolder())), wire.ErrCut), true)
	Equal(t, len(Must(h.entries())(t)), 1)
	Equal(t, len(Must(os.ReadDir(entry(filepath.Dir(one)).holders()))(t)), 1)
	h.server.Spoil = nil
	h.launch("2")
	Equal(t, h.server.Sent(), 1)
}

func TestSharedFilesCountOnceAndOutliveTheirFirstTree(t *testing.T) {
	h := newHistory(t)
	var trees []string
	for _, version := range []string{"1", "2", "3"} {
		tree := h.launch(version)
		h.must(os.RemoveAll(entry(filepath.Dir(tree)).holders()))
		trees = append(trees, tree)
	}
	h.Limit = 3 << 19 // room for one and a half
	h.must(h.Trim())
	Equal(t, len(Must(h.entries())(t)), 3)

	Equal(t, h.launch("3"), trees[2])
	h.Limit = 0
	h.must(h.Trim())
	Equal(t, len(Must(h.entries())(t)), 1)
	Equal(t, h.launch("3"), trees[2])
	Equal(t, len(h.server.Asked()), 3)
}
