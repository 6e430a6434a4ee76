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
