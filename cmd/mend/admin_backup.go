package main

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"os"
	"time"

	"mend/internal/client/settings"
	"mend/internal/model"
	"mend/internal/server/datadir"
	"mend/internal/server/upkeep"
	"mend/internal/service"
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
	where, err := c.storage()
	if err != nil {
		return err
	}
	from, err := settings.AbsPath(c.Dir)
	if err != nil {
		return err
	}
	restore, destination := c.restoreToDir, string(where.data)
	if where.cluster != nil {
		restore, destination = c.restoreToCluster, "the cluster, with its keys in "+string(where.cluster.Keys)
	}
	backup, err := restore(ctx, a, where, datadir.Dir(from))
	if err != nil {
		return upkeep.ExplainToOperator(err)
	}
	a.Warnf("all is as it was at %s: members, keys, tokens, links and purged content that were removed since then are back", backup.TakenAt.Format(time.RFC3339))
	a.Hintf("remove or purge them again once the server runs")
	checked, err := administer(ctx, a, c.dataFlag, wire.AdminCheck, wire.None{})
	if err != nil {
		return model.KindOf(err).Errorf("the backup was restored, but could not be checked: %v", err).WithHint("mend admin check")
	}
	return conclude(a, checked, checked.Problems, checked.Hint, func() {
		a.Printf("Restored the backup to %s.", destination)
		printCheck(a, checked)
	})
}

func (c adminRestoreCmd) restoreToDir(ctx context.Context, a *app, where storage, from datadir.Dir) (wire.BackupReport, error) {
	backup, err := where.data.Restore(from)
	if err != nil {
		return backup, err
	}
	return backup, c.checkKeys(ctx, a, where.data, from)
}

// restoreToCluster first restores the backup as one machine would, in the node's cache. That brings its schema up to date, and
// records the commits that came while it was being taken.
func (c adminRestoreCmd) restoreToCluster(ctx context.Context, a *app, where storage, from datadir.Dir) (backup wire.BackupReport, err error) {
	log := slog.New(slog.NewTextHandler(a.Err, nil))
	database, objects, err := where.cluster.Connect(ctx)
	if err != nil {
		return backup, err
	}
	defer database.Close()
	cluster := upkeep.NewCluster{Database: database, Bucket: objects, Keys: where.cluster.Keys, Log: log}
	if err := cluster.RequireUnused(ctx); err != nil {
		return backup, err
	}
	unlock, err := where.lock()
	if errors.Is(err, datadir.ErrInUse) {
		return backup, model.Conflict.Errorf("another mend is using %s", where.data).WithHint("give --data an empty or new directory")
	} else if err != nil {
		return backup, err
	}
	staged := storage{data: where.data.Restoring()}
	defer func() { err = errors.Join(err, os.RemoveAll(string(staged.data)), unlock()) }()
	// A restore that was killed has left its copy.
	if err := os.RemoveAll(string(staged.data)); err != nil {
		return backup, err
	}
	if backup, err = c.restoreToDir(ctx, a, staged, from); err != nil {
		return backup, err
	}
	_, closeService, err := staged.openService(ctx, service.Config{Data: staged.data, Log: log, Tenancy: model.MultiTenant}, math.MaxInt64)
	if err != nil {
		return backup, err
	}
	if err := closeService(); err != nil {
		return backup, err
	}
	return backup, cluster.Fill(ctx, staged.data)
}
