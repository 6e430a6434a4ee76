package deliver

import (
	"context"
	"slices"

	"mend/internal/agent/worktree"
	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/wire"
)

// addWorktreeFiles sends the server the files that a pack takes from the worktree, and returns the plan for the
// completed pack. Any other source is returned as it is.
func (d Deliverer) addWorktreeFiles(ctx context.Context, snapshot model.SnapshotID, pack model.PlanSource, worktreeReady <-chan struct{}) (model.Plan, error) {
	if !slices.ContainsFunc(pack.Items, func(item model.PackedItem) bool { return item.Awaited }) {
		return model.Plan{Sources: []model.PlanSource{pack}}, nil
	}
	if worktreeReady != nil {
		select {
		case <-worktreeReady:
		case <-ctx.Done():
			return model.Plan{}, context.Cause(ctx)
		}
	}
	req := wire.Capture{Snapshot: snapshot, Trees: true}
	var all []byte
	for _, item := range pack.Items {
		if !item.Awaited {
			continue
		}
		file := wire.CapturedFile{Item: item.Name}
		if content, err := worktree.ReadTracked(ctx, d.Space.Worktree, item.Origin.Path, model.MaxItemSize-model.Size(len(all))); err != nil {
			file.Failure = model.Line(oneLine(err))
		} else {
			file.Size, all = model.Size(len(content)), append(all, content...)
		}
		req.Files = append(req.Files, file)
	}
	req.Upload = wire.UploadOf(all)
	return client.Upload(ctx, d.Server, wire.CaptureFiles, req)
}
