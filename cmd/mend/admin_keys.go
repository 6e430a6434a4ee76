package main

import (
	"context"
	"errors"
	"log/slog"

	"mend/internal/cli/ui"
	"mend/internal/model"
	"mend/internal/server/datadir"
	"mend/internal/server/upkeep"
)

type adminResetKeysCmd struct {
	dataFlag
	Yes bool `short:"y" help:"Do not ask for confirmation."`
}

func (c adminResetKeysCmd) Run(ctx context.Context, a *app) error {
	where, err := c.existingStorage()
	if err != nil {
		return err
	}
	loss, err := where.resetKeys(ctx, a.Logger(), func(loss upkeep.KeyLoss) error {
		warnOfKeyLossIn(a, where.keyDir(), loss)
		if len(loss.Unreadable) == 0 {
			return nil
		}
		return a.ConfirmLoss(c.Yes, "this erases the "+model.Count(len(loss.Unreadable), "encrypted value")+" named above")
	})
	if err != nil {
		return err
	}
	return ui.Report(a.Console, loss, func() { printKeyReset(a, loss) })
}

func (s storage) keyDir() datadir.KeyDir {
	if s.cluster != nil {
		return s.cluster.Keys
	}
	return s.data.KeyDir()
}

func (s storage) resetKeys(ctx context.Context, log *slog.Logger, approve func(upkeep.KeyLoss) error) (upkeep.KeyLoss, error) {
	if s.cluster != nil {
		return s.cluster.ResetKeys(ctx, log, approve)
	}
	return resetKeys(ctx, s.data, approve)
}

func resetKeys(ctx context.Context, data datadir.Dir, approve func(upkeep.KeyLoss) error) (loss upkeep.KeyLoss, err error) {
	unlock, err := data.Lock()
	if errors.Is(err, datadir.ErrInUse) {
		return loss, model.Conflict.Errorf("a server is running on %s, and still has its keys", data).
			WithHint("mend admin backup saves them; to replace them all the same, stop the server first")
	} else if err != nil {
		return loss, err
	}
	loss, err = upkeep.ResetKeys(ctx, data, approve)
	return loss, upkeep.ExplainToOperator(errors.Join(err, unlock()))
}

// whatANewKeyMeans has the consequences of each key's replacement.
var whatANewKeyMeans = map[datadir.KeyName]string{
	datadir.SealingKey:    "nothing that the old one encrypted can be read",
	datadir.URLSigningKey: "the download links in earlier plans stop working",
	datadir.SSHHostKey:    "every client refuses the server until its person accepts the new key",
}

func warnOfKeyLoss(a *app, data datadir.Dir, loss upkeep.KeyLoss) {
	warnOfKeyLossIn(a, data.KeyDir(), loss)
}

func warnOfKeyLossIn(a *app, keys datadir.KeyDir, loss upkeep.KeyLoss) {
	for _, fault := range loss.Keys {
		a.Warnf("%s; with a new key, %s", keys.DescribeFaults(fault), whatANewKeyMeans[fault.Name])
	}
	for _, name := range loss.Unreadable {
		a.Warnf("%s cannot be decrypted", name)
	}
}

func printKeyReset(a *app, loss upkeep.KeyLoss) {
	if len(loss.Keys) == 0 && len(loss.Unreadable) == 0 {
		a.Printf("Every key is sound, and everything can be decrypted. Nothing was changed.")
		return
	}
	a.Printf("Replaced %s, and erased %s.", model.Count(len(loss.Keys), "key"), model.Count(len(loss.Unreadable), "encrypted value"))
}
