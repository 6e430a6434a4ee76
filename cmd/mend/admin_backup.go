package main

import (
	"context"
	"errors"
	"time"

	"mend/internal/client/settings"
	"mend/internal/model"
	"mend/internal/server/datadir"
	"mend/internal/server/upkeep"
	"mend/internal/wire"
)

type adminBackupCmd struct {
	dataFlag
	Dir string `arg:"" help:"A new or empty directory, which the server's user can write."`
}

func (c adminBackupCmd) Run(ctx context.Context, a *app) error {
	dir, err := settings.AbsPath(c.Dir)
	if err != nil {
		return err
	}
	backup, err := administer(ctx, a, c.dataFlag, wire.AdminBackup, wire.BackupRequest{Dir: dir})
	if err != nil {
		return err
	}
	a.Warnf("the backup holds the server's keys: whoever reads it can pose as the server and unseal its secrets")
	return conclude(a, backup, backup.Problems, backup.Hint, func() {
		a.Printf("Backed up the database, %s and the keys to %s.", model.Count(backup.Repositories, "repository"), dir)
	})
}

type adminRestoreCmd struct {
	dataFlag
	Dir       string `arg:"" help:"The backup."`
	ResetKeys bool   `help:"If the backup lacks one of the server's keys, make a new one, and leave out what cannot be decrypted."`
}

// checkKeys takes back a restored copy whose keys cannot be used, unless it may reset them. What a reset erases is
// still in the backup.
func (c adminRestoreCmd) checkKeys(ctx context.Context, a *app, data, backup datadir.Dir) error {
	if c.ResetKeys {
		loss, err := resetKeys(ctx, data, func(upkeep.KeyLoss) error { return nil })
		if err != nil {
			return err
		}
		if warnOfKeyLoss(a, backup, loss); !a.JSON {
			printKeyReset(a, loss)
		}
		return nil
	}
	faults, err := upkeep.KeyFaults(ctx, data)
	if err != nil || len(faults) == 0 {
		return upkeep.ExplainToOperator(err)
	}
	refusal := model.Damaged.Errorf("%s, so nothing was restored", backup.DescribeFaults(faults...)).
		WithHint("copy the right key there from the server or another backup; or, to go on without what it protects, add --reset-keys")
	return errors.Join(refusal, data.UndoCopy())
}

func (c adminRestoreCmd) Run(ctx context.Context, a *app) error {
	data, err := c.dir()
	if err != nil {
		return err
	}
	from, err := settings.AbsPath(c.Dir)
	if err != nil {
		return err
	}
	backup, err := data.Restore(datadir.Dir(from))
	if err != nil {
		return upkeep.ExplainToOperator(err)
	}
	if err := c.checkKeys(ctx, a, data, datadir.Dir(from)); err != nil {
		return err
	}
	checked, err := administer(ctx, a, c.dataFlag, wire.AdminCheck, wire.None{})
	if err != nil {
		return err
	}
	a.Warnf("all is as it was at %s: members, keys, tokens, links and purged content that were removed since then are back", backup.TakenAt.Format(time.RFC3339))
	a.Hintf("remove or purge them again once the server runs")
	return conclude(a, checked, checked.Problems, checked.Hint, func() {
		a.Printf("Restored the backup to %s.", data)
		printCheck(a, checked)
	})
}
