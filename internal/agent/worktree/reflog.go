package worktree

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"mend/internal/model"
)

// maxReflog is how many of a repository's newest reflog entries are looked at. A commit usually has two.
const maxReflog = 5 * model.MaxCommits

// fileClockLag is how far a file's time, or git's, can be behind the clock: the kernel takes it from its last tick.
const fileClockLag = 12 * time.Millisecond

// An Origin is the way in which a commit came to be.
type Origin string

// The origins. The first three are also the names of the git commands.
const (
	Committed Origin = "commit"
	Merged    Origin = "merge"
	Reverted  Origin = "revert"
	// Copied is for a commit that a rebase, a cherry-pick or git am made from another.
	Copied Origin = "copy"
	// Unlogged is for one that HEAD has gained, of whose making the reflog says nothing. Most often it was fetched.
	Unlogged Origin = "unlogged"
)

// origins match the reflog's messages. The first that matches counts.
var origins = []struct {
	message *regexp.Regexp
	origin  Origin
}{
	{regexp.MustCompile(`^commit( \((initial|amend|merge)\))?:`), Committed},
	{regexp.MustCompile(`^revert:`), Reverted},
	{regexp.MustCompile(`^(cherry-pick|commit \(cherry-pick\)|am):|^(rebase|pull)\b.*? \((pick|reword|edit|squash|fixup|continue|amend|merge)\):`), Copied},
	{regexp.MustCompile(`^(merge|pull)\b.*: Merge made by `), Merged},
}

// A NewCommit is one that appeared in a repository, whoever made it.
type NewCommit struct {
	Commit
	Origin Origin
	// Branch is the one that it was made on, if that still exists.
	Branch string
	// It was made between Earliest and Latest.
	Earliest, Latest time.Time
	// Here is set if it was made in the worktree that was asked, and Elsewhere if in another that still exists.
	Here, Elsewhere bool
}

// During reports whether c may have been made in a span of time.
func (c NewCommit) During(from, to time.Time) bool {
	return !c.Latest.Before(from) && !c.Earliest.After(to)
}

// NewCommits returns what has appeared since a time in the repository that holds dir, on any branch and in any of its
// worktrees, oldest first. head is the commit that dir had then, or empty.
func NewCommits(ctx context.Context, dir, head string, since time.Time) ([]NewCommit, error) {
	gained := []string{"--ignore-missing", "--max-count=" + strconv.Itoa(model.MaxCommits), "HEAD"}
	if head != "" {
		gained = append(gained, "^"+head)
	}
	// Every launch ends with these git processes, so they run side by side.
	var (
		asking  errgroup.Group
		objects string
		all     []NewCommit
		entries [][]string
	)
	asking.Go(func() (err error) {
		if objects, err = git(ctx, dir, "rev-parse", "--path-format=absolute", "--git-path", "objects"); err == nil {
			all, err = loggedCommits(ctx, dir, objects)
		}
		return err
	})
	asking.Go(func() (err error) {
		entries, err = gitLog(ctx, dir, nil, gained...)
		return err
	})
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	for _, fields := range slices.Backward(entries) {
		c := NewCommit{Commit: parseCommit(fields), Origin: Unlogged, Here: true}
		if !slices.ContainsFunc(all, func(logged NewCommit) bool { return logged.ID == c.ID }) {
			c.Earliest, c.Latest = madeBetween(objects, c.ID, c.CommittedAt)
			all = append(all, c)
		}
	}
	all = slices.DeleteFunc(all, func(c NewCommit) bool { return c.Latest.Before(since) || string(c.ID) == head })
	slices.SortStableFunc(all, func(a, b NewCommit) int { return a.Earliest.Compare(b.Earliest) })
	return all, nil
}

// loggedCommits reads the reflogs of branches as well as of each HEAD, because a worktree's goes when that is removed.
func loggedCommits(ctx context.Context, dir, objects string) (all []NewCommit, err error) {
	entries, err := gitLog(ctx, dir, []string{"%gD", "%gs"}, "--walk-reflogs", "--max-count="+strconv.Itoa(maxReflog),
		"--exclude=refs/remotes/*", "--exclude=refs/tags/*", "--exclude=refs/stash", "--all")
	index := map[model.CodeID]int{}
	for _, fields := range slices.Backward(entries) {
		c := NewCommit{Commit: parseCommit(fields), Origin: originOf(fields[commitFields+1])}
		if c.Origin == "" {
			continue
		}
		ref, when, _ := strings.Cut(strings.TrimSuffix(fields[commitFields], "}"), "@{")
		if _, known := index[c.ID]; !known {
			c.Earliest, c.Latest = madeBetween(objects, c.ID, unixTime(when))
			index[c.ID], all = len(all), append(all, c)
		}
		known := &all[index[c.ID]]
		if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
			known.Branch = branch
		} else if ref == "HEAD" {
			known.Here = true
		} else {
			known.Elsewhere = true
		}
	}
	return all, err
}

func originOf(message string) Origin {
	for _, known := range origins {
		if known.message.MatchString(message) {
			return known.origin
		}
	}
	return ""
}

// madeBetween prefers the time of the commit's own file. Git's times are whole seconds, and a command can set them.
func madeBetween(objects string, id model.CodeID, logged time.Time) (earliest, latest time.Time) {
	info, err := os.Stat(filepath.Join(objects, string(id[:2]), string(id[2:])))
	if err != nil {
		return logged, logged.Add(time.Second + fileClockLag)
	}
	written := info.ModTime()
	if written.Nanosecond() == 0 {
		return written, written.Add(time.Second + fileClockLag)
	}
	return written, written.Add(fileClockLag)
}

// Tops returns the real paths of all worktrees of the repository that holds dir.
func Tops(ctx context.Context, dir string) (tops []string, err error) {
	own, _ := git(ctx, dir, "rev-parse", "--show-toplevel") // the list below names a submodule by its git directory
	out, err := git(ctx, dir, "worktree", "list", "--porcelain")
	for line := range strings.SplitSeq("worktree "+own+"\n"+out, "\n") {
		if top, ok := strings.CutPrefix(line, "worktree "); ok && top != "" {
			tops = append(tops, top)
		}
	}
	return tops, err
}
