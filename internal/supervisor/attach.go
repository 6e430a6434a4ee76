package supervisor

import (
	"context"
	"time"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/wire"
)

// attachEvery is also how long a session can show as lost once its server is back.
const attachEvery = 5 * time.Second

// AwaitServer flushes the outbox as soon as the server is back, and reports whether that was before ctx ended.
func (o Outbox) AwaitServer(ctx context.Context, server *client.Client) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(attachEvery):
		}
		if o.Flush(ctx, server) == nil && ctx.Err() == nil {
			return true
		}
	}
}

// Attach keeps a launch showing as running, across restarts of the server, until ctx ends.
func Attach(ctx context.Context, server *client.Client, snapshot model.SnapshotID) {
	for ctx.Err() == nil {
		attempt, cancel := context.WithTimeout(ctx, relayTimeout)
		_, _ = client.Call(attempt, server, wire.AttachLaunch, wire.SnapshotRef{Snapshot: snapshot}) // the terminal is the command's
		cancel()
		select {
		case <-ctx.Done():
		case <-time.After(attachEvery):
		}
	}
}
