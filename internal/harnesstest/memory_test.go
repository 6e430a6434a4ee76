package harnesstest

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mend/internal/testenv"
)

const learned = "Deploys wait for the green heron"

// elsewhere returns the flags of sessions that differ in home, in mounts and in the kind of their worktree.
func elsewhere(l *lab) [][]string {
	linked := filepath.Join(l.t.TempDir(), "café 🙂", strings.Repeat("long", 60))
	testenv.Git(l.t, l.repo, "worktree", "add", linked)
	return [][]string{
		{"--home", "private", "--mounts", "none"},
		{"--home", "private"},
		{"--mounts", "none", "--worktree", l.repo},
		{"--worktree", linked},
	}
}

func TestClaudeRemembersInTheNextSession(t *testing.T) {
	l := newLab(t)
	inRepo := []string{"--worktree", l.repo}
	first := l.run(inRepo, claude.ask(l, "Hello"), turn{say: "Hello."})[0].body
	dir := regexp.MustCompile(`/[^\x60"]*/projects/[\w-]+/memory`).FindString(first)
	if !strings.HasPrefix(dir, "/workspace/") {
		t.Skipf("without mounts, the place of the next session's memory is not known here: %q", dir)
	}
	write := turn{tool: "Write", input: object{"file_path": dir + "/MEMORY.md", "content": "- " + learned + "\n"}}
	l.run(inRepo, claude.ask(l, "Remember this"), write, turn{say: "Noted."})
	for _, flags := range elsewhere(l) {
		if !strings.Contains(l.run(flags, claude.ask(l, "Hello"), turn{say: "Hello."})[0].body, learned) {
			t.Errorf("with %q, the request lacks the memory", flags)
		}
	}
}

func TestCodexRemembersInTheNextSession(t *testing.T) {
	l := newLab(t)
	l.mend("session", "run", "api", "--", "sh", "-c", `mkdir -p "$CODEX_HOME/memories/rollout_summaries" && cd "$CODEX_HOME/memories" &&
		printf 'v1\n%s\n' "$0" | tee memory_summary.md MEMORY.md raw_memories.md rollout_summaries/a.md`, learned)
	ask := slices.Insert(codex.ask(l, "Hello"), 1, "--enable", "memories")
	for _, flags := range elsewhere(l) {
		requests := l.run(flags, ask, turn{run: "sleep 2"}, turn{say: "Hello."})
		if !slices.ContainsFunc(requests, func(r request) bool { return strings.Contains(r.body, learned) }) {
			t.Errorf("with %q, no request holds the memory", flags)
		}
		t.Log(len(requests), l.mend("memory", "ls", "api"), l.mend("memory", "log", "api"))
	}
}
