package launch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"mend/internal/disk"
	"mend/internal/model"
	"mend/internal/mounts"
	"mend/internal/workspace"
)

// chooseMounts settles l.Mounts and l.view.
func (l *launch) chooseMounts(ctx context.Context) (err error) {
	at := l.plan.Colocated
	if at == nil {
		return l.chooseView(ctx)
	}
	// A kept workspace has been on that machine all along.
	if !l.kept {
		err = requireServersMachine(*at)
	}
	if err == nil && l.Mounts == model.MountsNone {
		err = errLiveNeedsMounts(errors.New("mounts are set to none"))
	}
	if err == nil {
		err = l.chooseView(ctx)
	}
	if err != nil {
		l.withdraw(ctx)
		return err
	}
	// Otherwise every folder could be written by its real path, and the server's keys read.
	l.view.Hidden = slices.Concat(l.view.Hidden, at.Hidden())
	return nil
}

func (l *launch) chooseView(ctx context.Context) (err error) {
	if l.Mounts == model.MountsNone {
		return nil
	}
	if l.self, err = os.Executable(); err != nil {
		return err
	}
	view := &mounts.View{Root: l.space.Root, Hidden: l.ownDirs, Scratch: l.space.Path(workspace.OwnDir)}
	needed := []string{l.self, l.space.Worktree, filepath.Dir(l.socket.Path), os.Getenv("HOME"), l.Command[0]}
	for _, path := range append(needed, filepath.SplitList(os.Getenv("PATH"))...) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) && !disk.Within(view.Root, resolved) {
			view.Needed = append(view.Needed, resolved)
		}
	}
	switch err := view.Check(ctx); {
	case err == nil:
		l.Mounts, l.view = model.MountsBwrap, view
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case l.plan.Colocated != nil:
		return errLiveNeedsMounts(err)
	case l.kept:
		return model.Unavailable.Errorf("cannot mount the workspace: %v", err).WithHint("add --fresh --mounts none, which copies today's sources instead")
	case l.Mounts == model.MountsBwrap:
		return model.Unavailable.Errorf("cannot mount the workspace: %v", err).WithHint("use --mounts none, which copies the sources instead")
	default:
		l.Mounts = model.MountsNone
		l.explainNoMounts(err.Error())
	}
	return nil
}

// explainNoMounts speaks once for each new reason, because on many machines it will never change.
func (l *launch) explainNoMounts(reason string) {
	said := filepath.Join(l.store.Dir, "no-mounts")
	if last, err := os.ReadFile(said); err == nil && string(last) == reason {
		return
	}
	l.console.Infof("working without mounts, so sources are copies under $MEND_WORKSPACE and not at %s: %s", model.WorkspaceRoot, reason)
	_ = os.WriteFile(said, []byte(reason), 0o600) // at worst it is said again
}
