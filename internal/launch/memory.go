package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"mend/gitstore/object"
	"mend/internal/harness"
	learned "mend/internal/memory"
	"mend/internal/model"
	"mend/internal/supervisor"
	"mend/internal/wire"
	"mend/internal/workspace"
)

// maxMemorySave is how much of a request its edits may take.
const maxMemorySave = wire.MaxClientFrame * 3 / 4

// memory is what a workspace's agents are known to have had, against which their changes are measured.
type memory struct {
	// Given is the commit that arrived, and Files what arrived or was last saved from here.
	Given object.ID     `json:"given"`
	Files learned.Files `json:"files"`
}

func (l *launch) memoryFile() string {
	return filepath.Join(l.space.Path(workspace.OwnDir), "memory.json")
}

func (l *launch) writeMemoryFile() error {
	text, err := json.Marshal(l.memory)
	if err == nil {
		err = renameio.WriteFile(l.memoryFile(), text, 0o600, renameio.WithTempDir(l.space.Path(workspace.OwnDir)))
	}
	if err != nil {
		return fmt.Errorf("a resume here may save the agent's memory twice: %w", err)
	}
	return nil
}

func (l *launch) readMemoryFile() error {
	text, err := os.ReadFile(l.memoryFile())
	if err == nil {
		err = json.Unmarshal(text, &l.memory)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.memory = memory{}
		return fmt.Errorf("all of the agent's memory will be saved as new: %w", err)
	}
	return nil
}

// layMemory puts the memory that has arrived where the harnesses look. A kept workspace has it already.
func (l *launch) layMemory() []error {
	problems := []error{l.harnessHome().PinMemory(harness.Home(l.seen(workspace.HarnessDir)), l.space.Worktree), l.readMemoryFile()}
	if !l.kept {
		problems = append(problems, l.takeInMemory()...)
	}
	return slices.DeleteFunc(problems, func(err error) bool { return err == nil })
}

// planLacksMemory reports whether the person's memory is empty, as against left out.
func (l *launch) planLacksMemory() bool {
	return !slices.ContainsFunc(l.plan.Sources, func(s model.PlanSource) bool { return s.Kind == model.Memory }) &&
		!slices.ContainsFunc(l.plan.LeftOut, func(s model.LeftOut) bool { return s.Kind == model.Memory })
}

func (l *launch) takeInMemory() (problems []error) {
	given, places := learned.Files{}, harness.MemoryPlaces(l.space.Worktree)
	dir, revision, arrived := l.staged(model.Memory)
	if arrived {
		var err error
		if given, err = learned.Read(os.DirFS(dir), places); err != nil {
			return []error{fmt.Errorf("%s is left out: %w", model.Memory.Of(""), err)}
		}
	} else if !l.reused || !l.planLacksMemory() {
		return nil
	}
	home, err := os.OpenRoot(l.space.Path(workspace.HarnessDir))
	if err != nil {
		return []error{err}
	}
	defer home.Close()
	l.memory.Given = revision.Commit
	l.memory.Files, problems = learned.Lay(home, places, l.memory.Files, given)
	return append(problems, l.writeMemoryFile())
}

// memoryRecords yields what saves the memory, once the command has ended. The workspace counts it as saved only
// after the last has been taken, so that being killed in between loses nothing.
func (l *launch) memoryRecords(context.Context) iter.Seq2[int, supervisor.Record] {
	return func(yield func(int, supervisor.Record) bool) {
		home, err := os.OpenRoot(l.space.Path(workspace.HarnessDir))
		if err != nil {
			l.console.Warnf("the agent's memory is not saved: %v", err)
			return
		}
		defer home.Close()
		files, problems := learned.Collect(home, harness.MemoryPlaces(l.space.Worktree), l.memory.Files, l.secrets.Redact)
		l.warnOfUnsaved(problems)
		edits := learned.Edits(l.memory.Files, files)
		if len(edits) == 0 {
			return
		}
		for i, batch := range batches(edits) {
			save := wire.MemorySave{Snapshot: l.plan.Snapshot, ID: model.NewID[model.Name](), Given: l.memory.Given, Edits: batch}
			if !yield(i, supervisor.NewRecord(l.plan.Snapshot, wire.SaveMemory, save)) {
				return
			}
		}
		l.console.Infof("the agent changed %s of its memory: mend memory log %s", model.Count(len(edits), "file"), l.Project)
		l.memory.Files = files
		if err := l.writeMemoryFile(); err != nil {
			l.console.Warn(err)
		}
	}
}

func (l *launch) warnOfUnsaved(problems []error) {
	const named = 10
	for _, problem := range problems[:min(len(problems), named)] {
		l.console.Warn(problem)
	}
	if more := len(problems) - named; more > 0 {
		l.console.Warnf("the same goes for %s", model.Count(more, "more file"))
	}
}

// batches parts edits so that each part fits in a request.
func batches(edits []model.MemoryEdit) (parts [][]model.MemoryEdit) {
	start, size := 0, 0
	for i, edit := range edits {
		text, _ := json.Marshal(edit) // it is plain data
		if size += len(text) + 1; size > maxMemorySave && i > start {
			parts, start, size = append(parts, edits[start:i]), i, len(text)+1
		}
	}
	return append(parts, edits[start:])
}
