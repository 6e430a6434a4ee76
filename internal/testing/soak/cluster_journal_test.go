package soak

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"mend/gitstore/object"
	"mend/internal/model"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// A journal has each push that was sent to one folder, and its answer. A push gives two files of its writer the same new
// content, which is also its message, so the folder's history can be played again.
type journal struct {
	folder model.Name

	mu     sync.Mutex // guards pushes
	pushes map[string]answer
}

type answer struct {
	writer int
	commit object.ID
	err    error
}

// isRefusal reports whether an error promises that the change was not made.
func isRefusal(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "nothing was changed") || strings.Contains(err.Error(), "bucket is unavailable"))
}

// newJournal makes an empty folder, and a project of the same name that selects it.
func newJournal(t *testing.T, u user, folder model.Name) *journal {
	Must(u.fill(folder, Files{}))(t)
	u.project(t, folder)
	return &journal{folder: folder, pushes: map[string]answer{}}
}

func pairOf(writer int, content string) Files {
	return Files{model.Path(fmt.Sprint("left/", writer)): content, model.Path(fmt.Sprint("right/", writer)): content}
}

func (j *journal) push(u user, writer int) error {
	j.mu.Lock()
	text := fmt.Sprint("change ", len(j.pushes))
	j.pushes[text] = answer{}
	j.mu.Unlock()
	out, err := u.push(wire.PushRequest{SourceRef: Folder(j.folder), Message: model.Message(text)}, Edits(pairOf(writer, text))...)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pushes[text] = answer{writer, out.Commit, err}
	return err
}

// history returns all of a folder's commits, the oldest first.
func (u user) history(t *testing.T, folder model.Name) (commits []model.Commit) {
	t.Helper()
	for req := (wire.LogRequest{SourcePath: wire.SourcePath{SourceRef: Folder(folder)}}); ; {
		commits = append(commits, Must(call(u, wire.Log, req))(t).Commits...)
		parent := commits[len(commits)-1].Parent
		if parent.IsZero() {
			slices.Reverse(commits)
			return commits
		}
		req.Rev = model.Rev(parent.String())
	}
}

// audited counts a folder's rows in the audit log, by the short id of the commit that each names.
func (u user) audited(t *testing.T, folder model.Name) map[string]int {
	t.Helper()
	rows := map[string]int{}
	for filter := (wire.AuditFilter{Subject: folder, Action: "folder."}); ; {
		page := Must(call(u, wire.Audit, filter))(t)
		for _, event := range page.Events {
			commit, _, _ := strings.Cut(event.Detail, " ")
			rows[commit]++
		}
		if filter.Before = page.Next; page.Next == 0 {
			return rows
		}
	}
}

// verify checks that each commit is one whole push on top of its parent, with one audit row, that each acknowledged push is
// among them, and that no refused one is. No push may be on its way.
func (j *journal) verify(t *testing.T, u user) {
	t.Helper()
	// A node may still be saving a push whose client has gone. This one comes after it.
	onceServed(t, func() error { return j.push(u, 0) })
	files, missing, rows := Files{}, maps.Clone(j.pushes), u.audited(t, j.folder)
	for _, commit := range u.history(t, j.folder) {
		if rows[commit.ID.Short()] != 1 {
			t.Errorf("%s: commit %s has %d audit rows", j.folder, commit.ID, rows[commit.ID.Short()])
		}
		if delete(rows, commit.ID.Short()); commit.Parent.IsZero() {
			continue
		}
		text, _, _ := strings.Cut(commit.Message, "\n")
		sent, once := missing[text]
		delete(missing, text)
		maps.Copy(files, pairOf(sent.writer, text))
		switch {
		case !once:
			t.Fatalf("%s: %q is there twice, or was never sent", j.folder, text)
		case commit.Tree != TreeID(files):
			t.Fatalf("%s: the tree of %q is not its parent's with that whole change", j.folder, text)
		case sent.err == nil && sent.commit != commit.ID:
			t.Errorf("%s: %q was acknowledged as %s, and is %s", j.folder, text, sent.commit, commit.ID)
		case isRefusal(sent.err):
			t.Errorf("%s: %q is there, though its answer was: %v", j.folder, text, sent.err)
		}
	}
	for text, sent := range missing {
		if sent.err == nil {
			t.Errorf("%s lost %q, which was acknowledged as %s", j.folder, text, sent.commit)
		}
	}
	if len(rows) > 0 {
		t.Errorf("%s: the audit log has commits that the history lacks: %v", j.folder, rows)
	}
	if got := Must(u.launchFiles(j.folder))(t); !maps.Equal(got, files) {
		t.Errorf("%s: a launch gets %q, and the history gives %q", j.folder, got, files)
	}
}
