package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/alecthomas/kong"

	"mend/internal/agent/launch"
	"mend/internal/agent/supervisor"
	"mend/internal/agent/supervisor/enter"
	"mend/internal/client/settings"
	"mend/internal/model"
	"mend/internal/wire"
)

// contextFlags choose what a launch gets beside its project's sources, or in their place.
type contextFlags struct {
	Pack     model.Name       `xor:"pack" placeholder:"NAME" help:"Give the session this pack, in place of the project's default."`
	NoPack   bool             `xor:"pack" help:"Give the session no pack."`
	Handoff  model.Name       `xor:"handoff" placeholder:"ID" help:"Continue from this saved handoff."`
	Snapshot model.SnapshotID `xor:"pack,handoff" placeholder:"ID" help:"Give the session the same sources and items as this snapshot."`
}

func (f contextFlags) namesProject() bool { return f.Snapshot != "" || f.Handoff != "" }

func (f contextFlags) launch(project model.Name, command []string) wire.Launch {
	return wire.Launch{Project: project, Command: command, Pack: f.Pack, NoPack: f.NoPack, Handoff: f.Handoff, Snapshot: f.Snapshot}
}

var errNoProject = errors.New(`expected "<project>"`)

type sessionRunCmd struct {
	Project string   `arg:"" optional:"" help:"The project. It can be left out with --snapshot or --handoff."`
	Command []string `arg:"" optional:"" help:"The command and its arguments, after --."`

	Title model.Line `placeholder:"TEXT" help:"A title to find the session by. Every member can see it."`
	contextFlags
	workspaceFlags
	reportFlag
}

// workspaceFlags say where and how a workspace is made.
type workspaceFlags struct {
	Root     string           `type:"path" placeholder:"DIR" help:"Make the workspace here, not under the state directory."`
	Worktree string           `type:"path" placeholder:"DIR" xor:"worktree" help:"Work in this directory, in place. Inside a checkout of the project's repository, that is the default."`
	Clone    bool             `xor:"worktree" help:"Work in a new clone, even inside a checkout."`
	Mounts   *model.MountMode `enum:"auto,bwrap,none" placeholder:"auto|bwrap|none" help:"Mount the workspace at /workspace with bubblewrap, or use plain copies (default: auto)."`
	Home     *model.HomeMode  `enum:"user,private" placeholder:"user|private" help:"Keep your HOME, or give the command one of its own (default: user)."`
}

func (f workspaceFlags) request() launch.Request {
	return launch.Request{
		Root: f.Root, Worktree: f.Worktree, Clone: f.Clone, Enter: enter.Words,
		Mounts: *cmp.Or(f.Mounts, new(model.MountMode)), Home: *cmp.Or(f.Home, new(model.HomeMode)),
	}
}

func (c *sessionRunCmd) Validate(line *kong.Context) error {
	// Kong assigns arguments by position and ignores --. If the project was left out, it has put the command's first word
	// there.
	if dashes := slices.Index(line.Args, "--"); c.namesProject() && dashes >= 0 && len(line.Args[dashes+1:]) > len(c.Command) {
		c.Project, c.Command = "", line.Args[dashes+1:]
	}
	switch {
	case c.Project == "" && !c.namesProject():
		return errNoProject
	case len(c.Command) == 0:
		return errors.New(`expected "<command> ..."`)
	case c.Command[0] == "":
		return errors.New("the command is empty")
	}
	return new(model.Name).UnmarshalText([]byte(c.Project))
}

func (c *sessionRunCmd) Run(ctx context.Context, a *App) error {
	return c.runReported(a, func(launcher *launch.Launcher, saved settings.Settings, ready func(launch.Ready) error) (int, error) {
		req := c.request()
		req.Launch, req.Ready = c.launch(model.Name(c.Project), c.Command), ready
		req.Title = c.Title
		req.Mounts, req.Home = cmp.Or(req.Mounts, saved.Mounts, model.MountsAuto), cmp.Or(req.Home, saved.Home, model.HomeUser)
		return launcher.Run(ctx, req)
	})
}

// sessionEnterCmd is what session run starts inside bubblewrap.
type sessionEnterCmd struct {
	Words []string `arg:""`
}

func (c *sessionEnterCmd) Run(a *App) error {
	err := supervisor.Enter(c.Words)
	a.Fail(err)
	return exitStatus(launch.Status(err))
}
