package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/wire"
)

const (
	// attachEvery is also how long a session can show as lost once its server is back.
	attachEvery = 5 * time.Second
	// keepRefused is how long a record waits for its own server while others do not know its launch.
	keepRefused = 30 * 24 * time.Hour
)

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

// An Outbox is a directory of ends that no server has acknowledged. Processes may share it.
type Outbox struct{ Dir string }

// Report sends end, and keeps it for Flush if that fails before ctx ends.
func (o Outbox) Report(ctx context.Context, server *client.Client, end wire.End) error {
	path := filepath.Join(o.Dir, model.NewID[string]()+".json")
	keepErr := keep(path, end)
	if err := send(ctx, server, end); err != nil {
		return errors.Join(err, keepErr)
	}
	return os.RemoveAll(path)
}

func keep(path string, end wire.End) error {
	text, err := json.Marshal(end)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func send(ctx context.Context, server *client.Client, end wire.End) error {
	_, err := client.Call(ctx, server, wire.EndLaunch, end)
	if errors.Is(err, wire.ErrCut) {
		_, err = client.Call(ctx, server, wire.EndLaunch, end)
	}
	return err
}

// Flush sends what it can. It fails only if the server cannot be reached.
func (o Outbox) Flush(ctx context.Context, server *client.Client) error {
	entries, _ := os.ReadDir(o.Dir) // most often there is none
	for _, entry := range entries {
		path := filepath.Join(o.Dir, entry.Name())
		var end wire.End
		if text, err := os.ReadFile(path); err != nil || filepath.Ext(path) != ".json" || json.Unmarshal(text, &end) != nil {
			continue
		}
		err := send(ctx, server, end)
		if model.KindOf(err) == model.Unavailable {
			return err
		}
		if err == nil || time.Since(end.At) > keepRefused {
			_ = os.Remove(path) // a repeat changes nothing
		}
	}
	return nil
}
