package supervisor

import (
	"context"
	"slices"
	"time"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/wire"
)

// attachEvery is also how long a session can show as lost once its server is back.
const attachEvery = 5 * time.Second

// AwaitServer flushes the outbox until the server has a launch that began without it, and reports whether that was
// before ctx ended.
func (o Outbox) AwaitServer(ctx context.Context, server *client.Client, launch model.SnapshotID) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(attachEvery):
		}
		left, err := o.Drain(ctx, server)
		if err == nil && ctx.Err() == nil && !slices.ContainsFunc(left, func(u Unsent) bool { return u.Launch == launch && u.Opens() }) {
			return true
		}
	}
}

// Attach keeps a launch showing as running, across restarts of the server and the loss of a node, until ctx ends.
// It soon gives up on a node that has frozen, and dials again at once. A server that is only slow gets longer the next time.
func Attach(ctx context.Context, server *client.Client, snapshot model.SnapshotID) {
	for patience := attachEvery; ctx.Err() == nil; {
		start := time.Now()
		attempt, cancel := context.WithTimeout(ctx, patience)
		_, _ = CallTwice(attempt, server, wire.AttachLaunch, wire.SnapshotRef{Snapshot: snapshot}) // the terminal is the command's
		unanswered := attempt.Err() != nil
		cancel()
		if patience = min(max(2*time.Since(start), attachEvery), relayTimeout); unanswered {
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(attachEvery):
		}
	}
}
