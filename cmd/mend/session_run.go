package main

import (
	"cmp"
	"context"
	"errors"

	"mend/internal/launch"
	"mend/internal/model"
	"mend/internal/settings"
	"mend/internal/supervisor"
)

type sessionRunCmd struct {
	Project model.Name `arg:"" help:"The project."`
	Command []string   `arg:"" help:"The command and its arguments, after --."`

	Root     string           `type:"path" placeholder:"DIR" help:"Make the workspace here, not under the state directory."`
	Worktree string           `type:"path" placeholder:"DIR" xor:"worktree" help:"Work in this directory, in place. Inside a checkout of the project's repository, that is the default."`
	Clone    bool             `xor:"worktree" help:"Work in a new clone, even inside a checkout."`
	Mounts   *model.MountMode `enum:"auto,bwrap,none" placeholder:"auto|bwrap|none" help:"Mount the workspace at /workspace with bubblewrap, or use plain copies (default: auto)."`
	Home     *model.HomeMode  `enum:"user,private" placeholder:"user|private" help:"Keep your HOME, or give the command one of its own (default: user)."`
}

func (c *sessionRunCmd) Validate() error {
	if len(c.Command) > 0 && c.Command[0] == "" {
		return errors.New("the command is empty")
	}
	return nil
}

func (c *sessionRunCmd) Run(ctx context.Context, a *app) error {
	saved, err := settings.Load()
	if err != nil {
		return err
	}
	launcher, err := launch.New(ctx, a.client(), a.Console)
	if err != nil {
		return err
	}
	status, err := launcher.Run(ctx, launch.Request{
		Project: c.Project, Command: c.Command, Root: c.Root, Worktree: c.Worktree, Clone: c.Clone,
		Mounts: *cmp.Or(c.Mounts, new(cmp.Or(saved.Mounts, model.MountsAuto))),
		Home:   *cmp.Or(c.Home, new(cmp.Or(saved.Home, model.HomeUser))),
		Enter:  []string{"session", "enter", "--"},
	})
	if err != nil {
		return launchFailure(a, err)
	}
	return exitStatus(status)
}

// sessionEnterCmd is what session run starts inside bubblewrap.
type sessionEnterCmd struct {
	Words []string `arg:""`
}

func (c *sessionEnterCmd) Run(a *app) error { return launchFailure(a, supervisor.Enter(c.Words)) }

func launchFailure(a *app, err error) error {
	a.Fail(err)
	return exitStatus(launch.Status(err))
}
