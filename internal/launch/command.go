package launch

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mend/internal/disk"
	"mend/internal/harness"
	"mend/internal/model"
	"mend/internal/mounts"
	"mend/internal/settings"
	"mend/internal/supervisor"
	"mend/internal/workspace"
	"mend/internal/worktree"
)

// chooseMounts settles l.Mounts and l.view.
func (l *launch) chooseMounts(ctx context.Context) (err error) {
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

func (l *launch) command() (command supervisor.Command, err error) {
	command = supervisor.Command{Args: l.Command, Dir: l.space.Worktree, Env: l.environment()}
	if command.Path, err = supervisor.Find(l.Command[0], command.Dir); err != nil || l.view == nil {
		return command, err
	}
	wrapper, err := l.view.Wrap()
	command.Wrapper = slices.Concat(wrapper, []string{l.self}, l.Enter)
	return command, err
}

// environment is the user's own, but for what would lead to the server or away from the workspace.
func (l *launch) environment() []string {
	harnessHome := l.seen(workspace.HarnessDir)
	set := append(slices.Concat(l.given.env, harness.Home(harnessHome).Env()),
		"MEND_WORKSPACE="+l.seen(""), "MEND_SESSION="+string(l.plan.Session), "MEND_SNAPSHOT="+string(cmp.Or(l.resumes, l.plan.Snapshot)),
		settings.SupervisorEnv+"="+l.socket.Path, "PWD="+l.space.Worktree)
	dropped := append([]string{settings.ServerEnv, settings.IdentityEnv, settings.HostKeyEnv, settings.SSHCommandEnv, settings.DataEnv},
		worktree.RepositoryVariables...)
	if l.Home == model.HomePrivate {
		set = append(set, "HOME="+harnessHome)
		dropped = append(dropped, "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
	}
	for _, setting := range set {
		dropped = append(dropped, variableOf(setting))
	}
	kept := slices.DeleteFunc(os.Environ(), func(setting string) bool { return slices.Contains(dropped, variableOf(setting)) })
	return append(kept, set...)
}

func variableOf(setting string) string {
	name, _, _ := strings.Cut(setting, "=")
	return name
}
