package launch

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/gzip"

	"mend/internal/client"
	"mend/internal/disk"
	"mend/internal/harness"
	"mend/internal/model"
	"mend/internal/supervisor"
	"mend/internal/unpack"
	"mend/internal/wire"
	"mend/internal/workspace"
)

func (l *launch) harnessHome() harness.Home { return harness.Home(l.space.Path(workspace.HarnessDir)) }

// saveState sends the conversations, unless they are as they were before the command: another machine may have newer ones.
func (l *launch) saveState(ctx context.Context, before []harness.StateFile) {
	files := l.harnessHome().State()
	if len(files) == 0 || slices.EqualFunc(files, before, func(a, b harness.StateFile) bool {
		return a.Path == b.Path && a.Info.Size() == b.Info.Size() && a.Info.ModTime().Equal(b.Info.ModTime())
	}) {
		return
	}
	state, err := packState(files)
	if err != nil {
		l.console.Warnf("the conversation was not saved, so it can be resumed as it is now only in this workspace: %v", err)
		return
	}
	state.Snapshot = l.plan.Snapshot
	l.send(ctx, supervisor.NewUpload(l.plan.Snapshot, wire.SaveState, state), "the conversation")
}

func packState(files []harness.StateFile) (state wire.State, err error) {
	for _, file := range files {
		state.Files, state.UnpackedBytes = state.Files+1, state.UnpackedBytes+model.Size(file.Info.Size())
	}
	if err := state.StateTotals.Check(); err != nil {
		return state, err
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := stateArchive{tar.NewWriter(compressor), map[model.Path]bool{"": true}}
	for _, file := range files {
		if err := archive.add(file); err != nil {
			return state, err
		}
		if model.Size(packed.Len()) > model.MaxStateSize {
			break
		}
	}
	if err := errors.Join(archive.Close(), compressor.Close()); err != nil {
		return state, err
	}
	if state.Upload = wire.UploadOf(packed.Bytes()); state.Size > model.MaxStateSize {
		return state, model.OverLimit.Errorf("a session's conversations are saved up to %s, compressed", model.MaxStateSize)
	}
	return state, nil
}

// A stateArchive has the form that package unpack takes: safe names, each once, and after its directory.
type stateArchive struct {
	*tar.Writer
	has map[model.Path]bool
}

func (a stateArchive) addDir(dir model.Path) error {
	if a.has[dir] {
		return nil
	}
	a.has[dir] = true
	return errors.Join(a.addDir(dir.Dir()), a.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: string(dir) + "/", Mode: 0o700}))
}

func (a stateArchive) add(file harness.StateFile) error {
	name := model.Path(file.Name)
	if unsafe := name.Check() != nil; unsafe || a.has[name] {
		return nil
	}
	a.has[name] = true
	content, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := errors.Join(a.addDir(name.Dir()), a.WriteHeader(&tar.Header{Name: file.Name, Mode: 0o600, Size: file.Info.Size()})); err != nil {
		return err
	}
	_, err = io.CopyN(a, content, file.Info.Size())
	return err
}

// restoreState brings in the conversations that the server has, if they are newer than the workspace's.
func (l *launch) restoreState(ctx context.Context) error {
	if l.state == nil {
		return nil
	}
	if err := l.state.Check(); err != nil {
		return err
	}
	stage := l.space.Path(filepath.Join(workspace.OwnDir, "state-"+string(l.plan.Snapshot)))
	archive := unpack.Archive{
		Streamed: true, Files: l.state.Files, UnpackedBytes: l.state.UnpackedBytes,
		Fetch: func(ctx context.Context, w io.Writer) error {
			_, err := client.Fetch(ctx, l.server, wire.FetchState, wire.SessionRef{Session: l.plan.Session}, w)
			return err
		},
	}
	if err := archive.Into(ctx, stage); err != nil {
		return err
	}
	return errors.Join(l.harnessHome().Adopt(stage, l.space.Worktree), disk.Remove(stage))
}
