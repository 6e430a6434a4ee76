package main

import (
	"context"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/pull"
	"mend/internal/ui"
	"mend/internal/wire"
)

type snapshotCmd struct {
	Show   snapshotShowCmd   `cmd:"" help:"Show what a launch received."`
	Export snapshotExportCmd `cmd:"" help:"Write what a launch received, laid out as its workspace was."`
}

type snapshotArg struct {
	ID model.SnapshotID `arg:"" help:"The snapshot's id, or the start of it, as mend session show prints it."`
}

type snapshotShowCmd struct{ snapshotArg }

func (c snapshotShowCmd) Run(ctx context.Context, a *app) error {
	return report(ctx, a, wire.ShowSnapshot, wire.SnapshotRef{Snapshot: c.ID}, func(snapshot model.Snapshot) {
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

// Run fails if purged content makes the export less than what the launch received.
func (c snapshotExportCmd) Run(ctx context.Context, a *app) error {
	snapshot, err := client.Call(ctx, a.client(), wire.ShowSnapshot, wire.SnapshotRef{Snapshot: c.ID})
	if err != nil {
		return err
	}
	exported, err := fill(ctx, a, c.destination, func(ctx context.Context, puller pull.Puller) (pull.Exported, error) {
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
		ref := model.SourceRef{Kind: source.Kind, Name: source.Name}
		if source.Reason != "" {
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
