// Package worktree finds, makes and inspects a project's checkout, with the user's own git.
package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"mend/internal/content/disk"
	"mend/internal/model"
)

// Find returns the top of the checkout that holds dir if it is one of repo, and otherwise "".
func Find(ctx context.Context, dir string, repo model.RepoURL) string {
	if repo == "" {
		return ""
	}
	top, err := git(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return ""
	}
	// Remotes count both as they are written and as insteadOf rewrites them. Having none is no failure.
	written, _ := git(ctx, top, "config", "--get-regexp", `^remote\..*\.url$`)
	rewritten, _ := git(ctx, top, "remote", "--verbose")
	addresses := []string{top}
	for line := range strings.SplitSeq(written+"\n"+rewritten, "\n") {
		if i := strings.IndexAny(line, " \t"); i >= 0 {
			address, _, _ := strings.Cut(line[i+1:], " (")
			addresses = append(addresses, address)
		}
	}
	if slices.ContainsFunc(addresses, func(address string) bool { return identity(address) == identity(string(repo)) }) {
		return top
	}
	return ""
}

// Same reports whether two addresses are of one repository.
func Same(a, b model.RepoURL) bool { return identity(string(a)) == identity(string(b)) }

// identity is the same for the HTTPS, SSH and scp-style addresses of one repository.
func identity(address string) string {
	host, path := "", address
	if u, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		host, path = u.Hostname(), u.Path
	} else if before, after, found := strings.Cut(address, ":"); found && !strings.Contains(before, "/") {
		host, path = before[strings.LastIndex(before, "@")+1:], after
	}
	if host == "" {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		// On a disk, api and api.git are two repositories.
		return strings.TrimSuffix(filepath.Clean(path), "/.git")
	}
	return strings.ToLower(host) + ":" + strings.TrimSuffix(strings.Trim(path, "/"), ".git")
}

// Branch names the branch of a clone that Mend makes for a session.
func Branch(session model.SessionID) string { return "mend/" + string(session) }

// Create makes dir a clone of repo, or an empty repository if there is none, on a new branch.
func Create(ctx context.Context, dir string, repo model.RepoURL, branch string) error {
	args := []string{"init", "--quiet", "--initial-branch", branch, "--", dir}
	if repo != "" {
		args = []string{"clone", "--quiet", "--", string(repo), dir}
	}
	if _, err := git(ctx, filepath.Dir(dir), args...); err != nil {
		return model.Unavailable.Errorf("cannot make the worktree: %v", err).
			WithHint("check the project's repository and your access to it, or use a directory as it is with --worktree DIR")
	}
	if repo == "" {
		return os.WriteFile(filepath.Join(dir, clonedTagsFile), nil, 0o666)
	}
	if _, err := git(ctx, dir, "checkout", "--quiet", "-b", branch); err != nil {
		return err
	}
	return recordClonedTags(ctx, dir)
}

// Recreate is Create, but carries on with the branch if repo has it.
func Recreate(ctx context.Context, dir string, repo model.RepoURL, branch string) error {
	if err := Create(ctx, dir, repo, branch); err != nil {
		return err
	}
	return continuePushed(ctx, git, dir, branch)
}

// continuePushed moves a new branch to where it was pushed, if it was.
func continuePushed(ctx context.Context, git func(context.Context, string, ...string) (string, error), dir, branch string) error {
	pushed, err := git(ctx, dir, "for-each-ref", "--count=1", "--format=%(refname)", "refs/remotes/*/"+branch)
	if err == nil && pushed != "" {
		_, err = git(ctx, dir, "checkout", "--quiet", "--track", "-B", branch, pushed)
	}
	return err
}

// Inspect reports how dir stands, and writes nothing in it. A directory that is no checkout has only a path.
func Inspect(ctx context.Context, dir string) (model.Worktree, error) {
	mark, err := status(ctx, dir, "normal")
	state := model.Worktree{Path: dir, Commit: mark.commit, Branch: mark.branch, Dirty: len(mark.uncommitted) > 0}
	if err != nil {
		if _, outside := git(ctx, dir, "rev-parse", "--git-dir"); outside != nil && ctx.Err() == nil {
			return state, nil
		}
	}
	return state, err
}

// Open returns the real path of a directory that the user named as the worktree.
func Open(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", model.Invalid.Errorf("the worktree %s is not a directory", dir)
	}
	return disk.Real(dir)
}

// RepositoryVariables tie git to one repository whatever its directory. A hook's environment has them.
var RepositoryVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	return output(gitCommand(ctx, dir, args...))
}

func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(RepositoryVariables, name)
	})
	// Asked this way, git stops its helpers and clears up. An SSH master may keep the pipes open after it.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", model.Unavailable.Errorf("git: %s", cmp.Or(strings.TrimSpace(strings.ReplaceAll(stderr.String(), "\r", "")), err.Error()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
