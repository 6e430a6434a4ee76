package launch

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"mend/internal/agent/commits"
	"mend/internal/agent/harness"
	"mend/internal/agent/recorder"
	"mend/internal/agent/supervisor"
	"mend/internal/agent/terminal/clipboard"
	"mend/internal/agent/terminal/paste"
	"mend/internal/agent/workspace"
	"mend/internal/agent/worktree"
	"mend/internal/client/settings"
	"mend/internal/model"
)

// homeOverrides send a program elsewhere for the settings, logins or history that it would look for in a home.
var homeOverrides = []string{
	"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
	"ZDOTDIR", "BASH_ENV", "HISTFILE", "INPUTRC", "STARSHIP_CONFIG", "VIMINIT", "MYVIMRC", "NVIM_APPNAME", "RIPGREP_CONFIG_PATH",
	"GIT_CONFIG_GLOBAL", "GH_CONFIG_DIR", "GLAB_CONFIG_DIR", "HGRCPATH", "JJ_CONFIG", "GNUPGHOME", "PASSWORD_STORE_DIR",
	"NETRC", "CURL_HOME", "WGETRC", "RCLONE_CONFIG", "S3CMD_CONFIG",
	"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS",
	"KUBECONFIG", "DOCKER_CONFIG", "HELM_CONFIG_HOME", "TF_CLI_CONFIG_FILE", "ANSIBLE_CONFIG",
	"NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE", "UV_CONFIG_FILE", "CONDARC", "CARGO_HOME", "GOENV",
	"GRADLE_USER_HOME", "BUNDLE_USER_CONFIG", "HF_HOME", "HF_TOKEN_PATH", "PGPASSFILE", "PGSERVICEFILE", "PSQLRC",
	harness.ClaudeLoginVariable, harness.ClaudePluginsVariable,
}

func (l *launch) command() (command supervisor.Command, err error) {
	self, err := os.Executable()
	if err != nil {
		return command, err
	}
	command = supervisor.Command{Args: l.Command, Dir: l.space.Worktree, Env: l.environment(), Self: slices.Concat([]string{self}, l.Enter)}
	if l.pastesImages {
		if board := clipboard.Find(); board != nil {
			command.Filter = &paste.Filter{Clipboard: board, Home: l.space.Path(workspace.HarnessDir), SeenHome: l.place().Seen(workspace.HarnessDir)}
		}
	}
	if command.Path, err = supervisor.Find(l.Command[0], command.Dir); err != nil || l.view == nil {
		return command, err
	}
	wrapper, err := l.view.Wrap()
	command.Wrapper = slices.Concat(wrapper, command.Self)
	return command, err
}

// clusterVariables lead mend admin to a cluster's storage, and may hold the password of its database.
var clusterVariables = []string{"MEND_DATABASE_URL", "MEND_BUCKET_URL", "MEND_KEYS"}

// environment is the user's own, without what would lead to the server or away from the workspace.
func (l *launch) environment() []string {
	harnessHome := l.place().Seen(workspace.HarnessDir)
	set := append(slices.Concat(l.givenEnv, l.seenHome().Env(), l.ownSetup.Env()),
		settings.WorkspaceEnv+"="+l.place().Seen(""), "MEND_SESSION="+string(l.Plan.Session), settings.SnapshotEnv+"="+string(cmp.Or(l.resumes, l.Plan.Snapshot)),
		settings.SupervisorEnv+"="+l.socket.Path, "PWD="+l.space.Worktree)
	dropped := append([]string{settings.ServerEnv, settings.IdentityEnv, settings.HostKeyEnv, settings.SSHCommandEnv, settings.DataEnv},
		slices.Concat(clusterVariables, worktree.RepositoryVariables)...)
	if l.Home == model.HomePrivate {
		set = append(set, "HOME="+harnessHome)
		dropped = append(dropped, homeOverrides...)
	}
	for _, setting := range set {
		dropped = append(dropped, variableOf(setting))
	}
	kept := slices.DeleteFunc(os.Environ(), func(setting string) bool { return slices.Contains(dropped, variableOf(setting)) })
	return append(kept, set...)
}

// withGitTrace has git note what the command's own git processes do, which tells its commits from those of others.
func (l *launch) withGitTrace(ctx context.Context, env []string) []string {
	file := recorder.TraceFile(l.Plan.Snapshot)
	return append(env, commits.StartTrace(ctx, env, l.space.Path(file), l.place().Seen(file))...)
}

func variableOf(setting string) string {
	name, _, _ := strings.Cut(setting, "=")
	return name
}
