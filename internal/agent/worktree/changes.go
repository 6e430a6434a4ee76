package worktree

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mend/internal/model"
)

// maxCommits is how many of the newest commits Changes names.
const maxCommits = 50

// A Mark is how a checkout stood at one time.
type Mark struct {
	dir string
	at  time.Time
	// commit is empty before the first.
	commit, branch string
	uncommitted    map[string]uncommitted
}

// uncommitted is a file's state as a word, and enough of its inode to tell that it has not been touched.
type uncommitted struct {
	state          string
	size, modified int64
}

// Changes are what has become of a checkout since a Mark.
type Changes struct {
	// From and To are commits, and either is empty before the first.
	From, To, Branch string
	// Commits are the newest that the session made and kept, newest first.
	Commits []model.CodeCommit
	Files   []FileChange
	// WasDirty reports that there were uncommitted changes at the Mark.
	WasDirty bool
}

// A FileChange has words such as "added" for what commits did to a file, and for what is not committed.
type FileChange struct {
	Path                   string
	Committed, Uncommitted string
	// Earlier reports that the file had this change at the Mark, and has not been touched since.
	Earlier bool
}

// Any reports whether the session may have changed anything since the Mark.
func (c Changes) Any() bool {
	return len(c.Commits) > 0 || slices.ContainsFunc(c.Files, func(f FileChange) bool { return !f.Earlier })
}

// MarkNow returns how the checkout that holds dir stands. Like Changes, it writes nothing there, which rules
// out git diff: that refreshes the index.
func MarkNow(ctx context.Context, dir string) (Mark, error) {
	mark, err := status(ctx, dir, "all")
	if err != nil || len(mark.uncommitted) == 0 {
		return mark, err
	}
	top, err := git(ctx, dir, "rev-parse", "--show-toplevel")
	for path, file := range mark.uncommitted {
		if info, err := os.Lstat(filepath.Join(top, path)); err == nil {
			mark.uncommitted[path] = uncommitted{file.state, info.Size(), info.ModTime().UnixNano()}
		}
	}
	return mark, err
}

// status returns a Mark without inodes. untracked is a mode of git status, and options are git's own.
func status(ctx context.Context, dir, untracked string, options ...string) (Mark, error) {
	mark := Mark{dir: dir, at: time.Now(), uncommitted: map[string]uncommitted{}}
	out, err := git(ctx, dir, append(options, "--no-optional-locks", "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files="+untracked)...)
	for entry := range strings.SplitSeq(out, "\x00") {
		if commit, ok := strings.CutPrefix(entry, "# branch.oid "); ok && commit != "(initial)" {
			mark.commit = commit
		} else if branch, ok := strings.CutPrefix(entry, "# branch.head "); ok && branch != "(detached)" {
			mark.branch = branch
		} else if path, state := parseStatus(entry); path != "" && mark.uncommitted[path].state == "" {
			mark.uncommitted[path] = uncommitted{state: state}
		}
	}
	return mark, err
}

func parseStatus(entry string) (path, state string) {
	if path, ok := strings.CutPrefix(entry, "? "); ok {
		return path, "untracked"
	}
	if fields := strings.SplitN(entry, " ", 9); fields[0] == "1" && len(fields) == 9 {
		return fields[8], describeStatus(fields[1])
	}
	if fields := strings.SplitN(entry, " ", 11); fields[0] == "u" && len(fields) == 11 {
		return fields[10], "in conflict"
	}
	return "", ""
}

func describeStatus(letters string) string {
	switch {
	case strings.Contains(letters, "D"):
		return "deleted"
	case strings.Contains(letters, "A"):
		return "added"
	default:
		return "modified"
	}
}

// ChangesUntil compares the checkout at now with how it stood at m. Of commits it counts only those that are given, oldest first: the
// session's own, and those that possibly are.
func (m Mark) ChangesUntil(ctx context.Context, now Mark, made []model.CodeCommit) (_ Changes, err error) {
	changes := Changes{From: m.commit, To: now.commit, Branch: now.branch, WasDirty: len(m.uncommitted) > 0}
	if made, err = surviving(ctx, m.dir, made); err != nil {
		return Changes{}, err
	}
	var own []string
	for _, c := range made {
		if !c.Possible {
			own = append(own, string(c.ID))
		}
	}
	changes.Commits = slices.Clone(made[max(0, len(made)-maxCommits):])
	slices.Reverse(changes.Commits)
	files, err := committed(ctx, m.dir, own)
	if err != nil {
		return Changes{}, err
	}
	for path, file := range now.uncommitted {
		before := files[path].Committed
		files[path] = FileChange{Path: path, Committed: before, Uncommitted: file.state, Earlier: before == "" && m.uncommitted[path] == file}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		changes.Files = append(changes.Files, files[path])
	}
	return changes, nil
}

// surviving leaves out the commits that no branch and no worktree leads to, such as those that were amended.
func surviving(ctx context.Context, dir string, commits []model.CodeCommit) ([]model.CodeCommit, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	var ids []string
	for _, c := range commits {
		ids = append(ids, string(c.ID))
	}
	gone, err := gitFed(ctx, dir, ids, "rev-list", "--stdin", "--not", "--exclude=refs/stash", "--all")
	return slices.DeleteFunc(slices.Clone(commits), func(c model.CodeCommit) bool { return strings.Contains(gone, string(c.ID)) }), err
}

// committed returns what some commits, oldest first, did to files between them. A merge counts for nothing.
func committed(ctx context.Context, dir string, commits []string) (map[string]FileChange, error) {
	files := map[string]FileChange{}
	if len(commits) == 0 {
		return files, nil
	}
	diff, err := gitFed(ctx, dir, commits, "diff-tree", "--stdin", "--root", "--no-commit-id", "-r", "-z", "--name-status", "--no-renames")
	for fields := strings.Split(diff, "\x00"); len(fields) >= 2; fields = fields[2:] {
		path, state := fields[1], describeStatus(fields[0])
		switch before := files[path].Committed; {
		case before == "added" && state == "deleted":
			delete(files, path)
		case before == "deleted":
			files[path] = FileChange{Path: path, Committed: "modified"}
		case before != "added":
			files[path] = FileChange{Path: path, Committed: state}
		}
	}
	return files, err
}

// Dir returns the directory that was marked.
func (m Mark) Dir() string { return m.dir }

// Head returns the commit that the checkout had, or "".
func (m Mark) Head() string { return m.commit }

// Time returns when the mark was made.
func (m Mark) Time() time.Time { return m.at }
