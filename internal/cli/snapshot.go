package cli

import (
	"context"
	"os"

	"mend/internal/cli/ui"
	"mend/internal/client"
	"mend/internal/client/pull"
	"mend/internal/client/settings"
	"mend/internal/model"
	"mend/internal/wire"
)

type snapshotCmd struct {
	Show    snapshotShowCmd    `cmd:"" help:"Show what a launch received."`
	Export  snapshotExportCmd  `cmd:"" help:"Download what a launch received, in the layout of its workspace."`
	Diff    snapshotDiffCmd    `cmd:"" help:"Compare what two launches received."`
	Changes snapshotChangesCmd `cmd:"" help:"Compare what a launch received with what its sources hold today."`
	Verify  snapshotVerifyCmd  `cmd:"" help:"Check whether a workspace or an export still holds what a launch received."`
}

type snapshotArg struct {
	ID model.SnapshotID `arg:"" help:"The snapshot's id, or the start of it, as mend session show prints it. A session's id means its latest snapshot."`
}

func (c snapshotArg) find(ctx context.Context, a *App) (model.Snapshot, error) {
	return client.Call(ctx, a.client(), wire.ShowSnapshot, wire.SnapshotRef{Snapshot: c.ID})
}

// ownSnapshot returns the snapshot of the session that this command runs in, or "".
func ownSnapshot() model.SnapshotID { return model.SnapshotID(os.Getenv(settings.SnapshotEnv)) }

type snapshotShowCmd struct{ snapshotArg }

func (c snapshotShowCmd) Run(ctx context.Context, a *App) error {
	snapshot, err := c.find(ctx, a)
	if err != nil {
		return err
	}
	return ui.Report(a.Console, snapshot, func() {
		a.Table(nil, [][]string{
			{"Session", string(snapshot.Session)}, {"Project", string(snapshot.Project)},
			{"Person", string(snapshot.Account)}, {"Started", ui.Ago(snapshot.CreatedAt)},
		})
		a.Printf("")
		printSnapshot(a, snapshot)
	})
}

type snapshotExportCmd struct {
	snapshotArg
	destination
}

// Run fails if the export is incomplete because some of the content has been purged.
func (c snapshotExportCmd) Run(ctx context.Context, a *App) error {
	snapshot, err := c.find(ctx, a)
	if err != nil {
		return err
	}
	exported, err := runPull(ctx, a, c.destination, func(ctx context.Context, puller pull.Puller) (pull.Exported, error) {
		return puller.Snapshot(ctx, snapshot)
	})
	if err != nil {
		return err
	}
	err = ui.Report(a.Console, exported, func() {
		a.Printf("Exported snapshot %s into %s: %s.", snapshot.ID, exported.Dir, model.Count(len(exported.Sources), "source"))
		printMerged(a, exported.Merged)
	})
	var purged []string
	for _, source := range exported.Missing {
		ref := source.Ref()
		if source.Private && source.Delivered() {
			a.Infof("the export is without the %s of %s, which only they can read", source.Kind.Label(), snapshot.Account)
		} else if source.Kind == model.HostPath {
			a.Infof("the export is without the host path at %s, whose files no snapshot holds", source.Path)
		} else if source.Kind.Scoped() && source.Reason != "" {
			a.Infof("the launch did not receive the %s: %s", source.Kind.Label(), source.Reason)
		} else if source.Reason != "" {
			a.Warnf("the launch did not receive %s: %s", ref, source.Reason)
		} else {
			purged = append(purged, ref.String())
		}
	}
	if err == nil && len(purged) > 0 {
		return model.NotFound.Errorf("the export lacks %s, whose content was purged", model.And(purged))
	}
	return err
}
