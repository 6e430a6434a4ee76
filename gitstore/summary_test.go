package gitstore

import (
	"os"
	"testing"
	"time"

	"mend/gitstore/object"
	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

// summarize asks ten times, and checks that the repository was read once and that the answer is a Reader's.
func summarize(t *testing.T, repo *Repo) Summary {
	t.Helper()
	var got Summary
	readings := map[*keptSummary]bool{}
	for range 10 {
		got = Must(repo.Summary())(t)
		readings[repo.summary.Load()] = true
	}
	Equal(t, len(readings), 1)
	Equal(t, readings[nil], false)
	reader := read(t, repo)
	head := Must(reader.Commit(reader.Head()))(t)
	Equal(t, got.Head.ID, reader.Head())
	Equal(t, got.Head.Author, head.Author)
	Equal(t, got.Totals, Must(reader.Totals(head.Tree))(t))
	return got
}

func TestSummaryReadsARepositoryOnceForEachChange(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	Equal(t, summarize(t, repo).Totals.Files, 0)
	first := Must(change(t, repo, files{"a": "one"}))(t)
	Equal(t, summarize(t, repo).Totals.Files, 1)
	Must(change(t, repo, files{"b": "two"}))(t)
	Equal(t, summarize(t, repo).Totals.Files, 2)

	byOperator := Git(t, repo.dir, "commit-tree", "-p", "main", "-m", "Go back", first.String()+"^{tree}")
	Git(t, repo.dir, "update-ref", branch, byOperator)
	head := summarize(t, repo).Head
	Equal(t, head.ID.String(), byOperator)
	Git(t, repo.dir, "pack-refs", "--all")
	summarize(t, repo)

	// A commit that an operator took off the branch can be pushed again, by someone else.
	Check(t, repo.recordPush(&pushRecord{Pusher{Author: "bo"}, []object.ID{head.ID}}))
	Equal(t, summarize(t, repo).Head.Author, "bo")

	stage, root := Must(repo.Begin())(t), commitBy("Purge")
	root.Tree = head.Tree
	Check(t, stage.Lock(t.Context()))
	purged := Must(stage.CommitRoot(t.Context(), root))(t)
	stage.Close()
	Equal(t, summarize(t, repo).Head.ID, purged)
	Check(t, repo.Erase(t.Context()))
	summarize(t, repo)

	Check(t, repo.Delete(t.Context()))
	Refused(t, Err(repo.Summary()), model.Damaged, "missing")
	Check(t, repo.Create(t.Context(), commitBy("Create")))
	Equal(t, summarize(t, repo).Totals.Files, 0)
}

func TestSummarySeesDamageAndItsRepair(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(path string, size int) error{
		"removed":     func(path string, _ int) error { return os.Remove(path) },
		"cut short":   func(path string, _ int) error { return os.Truncate(path, 5) },
		"overwritten": func(path string, size int) error { return os.WriteFile(path, make([]byte, size), 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newTestRepo(t)
			base := read(t, repo).packfiles[0].base
			for _, path := range []string{base + ".pack", base + ".idx", repo.branchFile()} {
				sound := Must(os.ReadFile(path))(t)
				Check(t, os.Chmod(path, 0o600))
				Check(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
				summarize(t, repo)
				Check(t, damage(path, len(sound)))
				Refused(t, Err(repo.Summary()), model.Damaged, "damaged")
				Check(t, os.WriteFile(path, sound, 0o600))
				summarize(t, repo)
			}
		})
	}
}
