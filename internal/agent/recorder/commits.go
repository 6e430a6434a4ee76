package recorder

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"mend/internal/agent/commits"
	"mend/internal/agent/workspace"
	"mend/internal/agent/worktree"
	"mend/internal/model"
)

// TraceFile is where git traces the commands of a launch, from the root of its workspace.
func TraceFile(launch model.SnapshotID) string {
	return filepath.Join(workspace.OwnDir, "git-trace-"+string(launch))
}

// A ledger has the commits of each launch of a session, so that a squash or a rebase can span a resume.
type ledger map[model.SnapshotID][]commits.Made

const ledgerFile = workspace.OwnDir + "/commits.json"

// rootOf returns the root of the launch's workspace.
func (r *Recorder) rootOf(traces Traces) string {
	if r.Space != nil {
		return r.Space.Root
	}
	return traces.Root
}

// findCommits adds the launch's commits to the report, and what they and its other work changed to the findings.
func (r *Recorder) findCommits(ctx context.Context, found *findings) {
	mark, root := found.Checkout, r.rootOf(found.Traces)
	var began time.Time
	switch {
	case mark != nil:
		began = mark.Time()
	case r.Space != nil && r.Space.Last.Program != MCPProgram:
		began = r.Space.Last.StartedAt
	default:
		return
	}
	// It has time of its own, which a long transcript cannot use up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), evidenceTimeout)
	defer cancel()
	known := ledger{}
	if text, err := os.ReadFile(filepath.Join(root, ledgerFile)); err != nil || json.Unmarshal(text, &known) != nil || known == nil {
		known = ledger{}
	}
	delete(known, r.Snapshot)
	launch := commits.Launch{
		Began: began, Ended: found.Ended, Trace: filepath.Join(root, TraceFile(r.Snapshot)),
		Conversations: found.conversations, Earlier: slices.Concat(slices.Collect(maps.Values(known))...),
	}
	commits.LimitTrace(launch.Trace)
	find := func(in commits.Checkout) (own []model.CodeCommit, _ error) {
		if inside, err := filepath.Rel(root, in.Dir); err == nil && filepath.IsLocal(inside) {
			in.Private, in.Seen = true, filepath.Join(model.WorkspaceRoot, inside)
		}
		made, squashes, err := launch.Find(ctx, in)
		for _, m := range made {
			m.Subject, m.Branch = r.safeLine(m.Subject), r.safeLine(m.Branch)
			own, known[r.Snapshot] = append(own, m.CodeCommit), append(known[r.Snapshot], m)
		}
		found.report.Commits, found.report.Squashes = append(found.report.Commits, own...), append(found.report.Squashes, squashes...)
		return own, err
	}
	var findErr error
	if mark != nil {
		// Each of these two waits for git.
		var own []model.CodeCommit
		var finding sync.WaitGroup
		finding.Go(func() { own, findErr = find(commits.Checkout{Dir: mark.Dir(), Head: mark.Head()}) })
		now, err := worktree.MarkNow(ctx, mark.Dir())
		finding.Wait()
		var changes worktree.Changes
		if err == nil {
			changes, err = mark.ChangesUntil(ctx, now, own)
		}
		found.changes, found.changesUnknown = changes, err != nil || findErr != nil && len(own) == 0
		inside, err := filepath.Rel(root, mark.Dir())
		found.shared = err != nil || !filepath.IsLocal(inside)
	} else if isRepository(r.Space.Worktree) { // the session made it one
		_, findErr = find(commits.Checkout{Dir: r.Space.Worktree})
	}
	for _, added := range found.Repos {
		dir := filepath.Join(root, model.RepoLanding(added.Project))
		if isRepository(dir) {
			_, err := find(commits.Checkout{Dir: dir, Head: string(added.Commit)})
			findErr = errors.Join(findErr, err)
		}
	}
	found.commitsErr = findErr
	found.keepWithinLimits()
	if len(known[r.Snapshot]) > 0 {
		text, _ := json.Marshal(known) // it is plain data
		// Without the ledger, only a squash across a resume is lost.
		_ = renameio.WriteFile(filepath.Join(root, ledgerFile), text, 0o600, renameio.WithTempDir(filepath.Join(root, workspace.OwnDir)))
	}
}

func isRepository(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil
}

// keepWithinLimits keeps the newest commits, which are the likeliest to last.
func (f *findings) keepWithinLimits() {
	f.report.Commits = f.report.Commits[max(0, len(f.report.Commits)-model.MaxCommits):]
	f.report.Squashes = f.report.Squashes[:min(len(f.report.Squashes), model.MaxSquashes)]
}

// safeLine redacts before it shortens, so that no part of a secret is left.
func (r *Recorder) safeLine(raw model.Line) model.Line {
	text := strings.Map(func(char rune) rune {
		if !model.Printable(string(char)) {
			return ' '
		}
		return char
	}, r.Secrets.Redact(string(raw)))
	return model.Line(model.Shorten(strings.TrimSpace(text), model.MaxLineLength))
}

// finishCommits tells of what went wrong, and removes the trace, which holds command lines.
func (r *Recorder) finishCommits(found findings) {
	if found.commitsErr != nil {
		r.Console.Warnf("some of the session's commits may not be recorded: %v", found.commitsErr)
	}
	_ = os.Remove(filepath.Join(r.rootOf(found.Traces), TraceFile(r.Snapshot))) // most launches have none, and it goes with the workspace
}
