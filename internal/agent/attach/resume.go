package attach

import (
	"context"
	"time"

	"mend/internal/agent/deliver"
	"mend/internal/agent/recorder"
	"mend/internal/agent/supervisor"
	"mend/internal/model"
	"mend/internal/wire"
)

// resume gives an ended conversation's session another launch, with the sources that it started with. That launch's
// part of the transcript begins at since.
func (h *hook) resume(ctx context.Context, c *conversation, since time.Time) error {
	a, here, err := h.find(ctx, h.event.Dir)
	if err != nil {
		return err
	}
	space, err := h.workspaces().Reopen(c.session())
	if err != nil {
		return err
	} else if space == nil {
		return model.NotFound.Errorf("its sources were deleted from %s", c.Delivery.Root).WithHint("start a new conversation")
	}
	defer space.Close()
	c.Attachment, c.Checkout, space.Worktree = a.ID, here.top, here.top
	inspected := inspect(ctx, here.top)
	asking, cancel := context.WithTimeoutCause(ctx, startTimeout, errSlow)
	defer cancel()

	first := c.Delivery.Plan.Snapshot
	req := wire.Resumption{
		Snapshot: model.NewID[model.SnapshotID](), Resumes: first, Return: wire.Return{Program: string(c.Program), After: c.Launch}, At: time.Now(),
	}
	d := h.fetcherFor(here.top, nil, h.connect(c.Login), h.console).deliverer(space)
	result := deliver.Result{Plan: c.Delivery.Plan, Note: c.Delivery.Note}
	result.Note.Worktree = here.top
	for _, source := range result.Plan.Sources {
		if result.Find(source) < 0 || d.Remount(source) == nil {
			continue
		}
		if err := d.Redeliver(asking, c.Delivery.Plan.Project, source); err != nil {
			h.console.Warnf("%s is left out: its copy here is gone or was altered, and it cannot be downloaded: %v", source.Ref(), err)
			req.Lost = append(req.Lost, result.Drop(source, err))
		}
	}
	record := supervisor.NewRecord(req.Snapshot, wire.ResumeLaunch, req)
	record.Follows = first
	if err := space.Save(); err != nil {
		return err
	}
	if err := h.recorderFor(result.Plan, req.Snapshot).Keep(record); err != nil {
		return err
	}
	c.Launch, c.Since = req.Snapshot, since.Truncate(time.Millisecond)
	result.Note.Outdated.Sources = recorder.Outdated(asking, h.server, first)
	if err := h.open(asking, c, a, result.Note, nil, inspected()); err != nil {
		return err
	}
	h.renew(ctx, h.server, c)
	return nil
}
