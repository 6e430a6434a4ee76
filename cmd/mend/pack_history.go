package main

import (
	"context"
	"strconv"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/ui"
	"mend/internal/wire"
)

// A packVersion is a revision, which may also be a bare number too short to be the start of an id.
type packVersion model.Rev

func (v *packVersion) UnmarshalText(text []byte) error {
	if _, err := strconv.ParseUint(string(text), 10, 16); err == nil && len(text) < 4 {
		text = append([]byte("v"), text...)
	}
	return (*model.Rev)(v).UnmarshalText(text)
}

type packLogCmd struct {
	packArg
	logFlags
}

func (c packLogCmd) Run(ctx context.Context, a *app) error {
	return c.log(ctx, a, wire.SourcePath{SourceRef: c.ref()})
}

type packDiffCmd struct {
	packArg
	From packVersion `arg:"" optional:"" help:"The older version, as 3 or v3. Without one, the latest edit is shown."`
	To   packVersion `arg:"" optional:"" help:"The newer version (default: the latest)."`
}

func (c packDiffCmd) Run(ctx context.Context, a *app) error {
	req := wire.DiffRequest{SourcePath: wire.SourcePath{SourceRef: c.ref()}, From: model.Rev(c.From), To: model.Rev(c.To)}
	diff, err := client.Call(ctx, a.client(), wire.Diff, req)
	if err != nil {
		return err
	}
	if a.JSON {
		return ui.PrintJSON(a.Console, diff)
	}
	if len(diff.Files) == 0 {
		a.Infof("the items and their order are the same")
	}
	for _, file := range diff.Files {
		if err := a.PrintHunks(file.Hunks); err != nil {
			return err
		}
	}
	return nil
}

type packRestoreCmd struct {
	packArg
	To      packVersion   `arg:"" name:"version" help:"The version to bring back, as 3 or v3."`
	Message model.Message `short:"m" placeholder:"MSG" help:"Say why, in the log."`
}

func (c packRestoreCmd) Run(ctx context.Context, a *app) error {
	return report(ctx, a, wire.Restore, wire.RestoreRequest{SourceRef: c.ref(), Rev: model.Rev(c.To), Message: c.Message}, func(outcome model.Outcome) {
		if !outcome.Committed {
			a.Printf("Nothing changed: %s already has the items of %s.", c.ref(), c.To)
			return
		}
		a.Printf("Restored %s to the items of %s.", c.ref(), c.To)
		hintRestore(a, c.ref(), outcome)
	})
}
