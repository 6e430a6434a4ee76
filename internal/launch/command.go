package launch

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"mend/internal/harness"
	"mend/internal/model"
	"mend/internal/settings"
	"mend/internal/supervisor"
	"mend/internal/workspace"
	"mend/internal/worktree"
)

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
