package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/ui"
	"mend/internal/wire"
)

type secretsCmd struct {
	Add  secretsAddCmd  `cmd:"" help:"Store a file, which your sessions with --home private have while they run."`
	List secretsListCmd `cmd:"" help:"List your secret files."`
	Rm   secretsRmCmd   `cmd:"" help:"Remove a secret file."`
}

type secretsAddCmd struct {
	File string `arg:"" help:"The file, or - for standard input."`
	As   string `placeholder:"PATH" help:"Its path in a session's home (default: its path in yours)."`
}

// fromHome shortens a path under the user's home, which is what a shell makes of ~/PATH.
func fromHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		path = strings.TrimPrefix(path, filepath.Clean(home)+"/")
	}
	return filepath.Clean(strings.TrimPrefix(path, "~/"))
}

func (c secretsAddCmd) Run(ctx context.Context, a *app) error {
	in, place := a.In, "/"
	if c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
		if place, err = filepath.Abs(c.File); err != nil {
			return err
		}
	}
	setting := model.SettingValue{SettingRef: model.SettingRef{Kind: model.SecretFile, Name: model.SettingName(fromHome(cmp.Or(c.As, place)))}}
	err := setting.Check()
	if err == nil {
		setting.Value, err = io.ReadAll(io.LimitReader(in, int64(model.MaxSecretFileSize)+1))
	}
	if err != nil {
		return err
	}
	return putPersonal(ctx, a, setting, "Your sessions with --home private have it while they run.")
}

func putPersonal(ctx context.Context, a *app, setting model.SettingValue, effect string) error {
	stored, err := client.Call(ctx, a.client(), wire.PutSettings, wire.NewSettings{Settings: []model.SettingValue{setting}})
	if err != nil {
		return err
	}
	return ui.Report(a.Console, stored, func() { a.Printf("Stored your %s. %s", setting, effect) })
}

type secretsListCmd struct{}

func (secretsListCmd) Run(ctx context.Context, a *app) error {
	return listPersonal(ctx, a, model.SecretFile, "PATH", "secret files", "mend secrets add ~/.aws/credentials")
}

func listPersonal(ctx context.Context, a *app, kind model.SettingKind, heading, plural, fill string) error {
	settings, err := client.Call(ctx, a.client(), wire.ListSettings, wire.SettingsOf{})
	if err != nil {
		return err
	}
	settings = slices.DeleteFunc(settings, func(s model.Setting) bool { return s.Kind != kind })
	return ui.Report(a.Console, settings, func() {
		var rows [][]string
		for _, setting := range settings {
			rows = append(rows, []string{string(setting.Name), storedWhen(setting)})
		}
		if len(rows) == 0 {
			a.Infof("you have no %s", plural)
			a.Hintf("%s", fill)
			return
		}
		a.Table([]string{heading, "STORED"}, rows)
	})
}

func storedWhen(setting model.Setting) string {
	if setting.Damaged {
		return "damaged: store it again"
	}
	return ui.Ago(setting.UpdatedAt)
}

type secretsRmCmd struct {
	Path string `arg:"" help:"Its path in a session's home."`
}

func (c secretsRmCmd) Run(ctx context.Context, a *app) error {
	return removeSettings(ctx, a, wire.SettingsOf{}, model.SecretFile, fromHome(c.Path))
}

func removeSettings(ctx context.Context, a *app, of wire.SettingsOf, kind model.SettingKind, names ...string) error {
	req := wire.SettingRefs{SettingsOf: of}
	for _, name := range names {
		req.Settings = append(req.Settings, model.SettingRef{Kind: kind, Name: model.SettingName(name)})
	}
	return report(ctx, a, wire.RemoveSettings, req, func(removed []model.Setting) {
		for _, setting := range removed {
			a.Printf("Removed %s. Running sessions keep it.", setting.SettingRef)
		}
	})
}
