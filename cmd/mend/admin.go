package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"net"
	"time"

	"mend/internal/admin"
	"mend/internal/client"
	"mend/internal/datadir"
	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/settings"
	"mend/internal/ui"
	"mend/internal/wire"
)

type adminCmd struct {
	Check   adminCheckCmd   `cmd:"" help:"Rehash the store, and compare it with the database."`
	GC      adminGCCmd      `cmd:"" name:"gc" help:"Merge packs and drop leftovers now, as the server does by itself."`
	Backup  adminBackupCmd  `cmd:"" help:"Copy the database, the repositories and the keys, while the server runs."`
	Restore adminRestoreCmd `cmd:"" help:"Make a data directory from a backup, and check it."`

	LoginLink adminLoginLinkCmd `cmd:"" help:"Print a sign-in link for someone who is locked out."`
	AddOwner  adminAddOwnerCmd  `cmd:"" help:"Make an account an owner, creating it if need be, and give it a key."`
}

// administer runs an operation in the server or, if none is running, in this process.
func administer[Req, Reply any](ctx context.Context, a *app, flag dataFlag, op wire.Op[Req, Reply], req Req) (reply Reply, err error) {
	data, err := flag.dir()
	if err != nil {
		return reply, err
	}
	if !data.Exists() {
		return reply, model.NotFound.Errorf("%s holds no server's data", data).WithHint("name its data directory with --data DIR")
	}
	dial := func(context.Context) (io.ReadWriteCloser, error) {
		stream, err := admin.Dial(data)
		if err != nil {
			return nil, model.Unavailable.Errorf("another mend is using %s, and does not answer: %v", data, err).WithHint("try again in a moment")
		}
		return stream, nil
	}
	if unlock, lockErr := data.Lock(); lockErr == nil {
		defer func() { err = errors.Join(err, unlock()) }()
		// What the server's own flags would limit is left as it is.
		svc, openErr := service.Open(ctx, service.Config{
			Data: data, Log: slog.New(slog.NewTextHandler(a.Err, nil)), Tenancy: model.MultiTenant, ArchiveCache: math.MaxInt64,
		})
		if openErr != nil {
			return reply, openErr
		}
		defer func() { err = errors.Join(err, svc.Close()) }()
		dial = func(context.Context) (io.ReadWriteCloser, error) {
			near, far := net.Pipe()
			go admin.Answer(ctx, far, svc)
			return near, nil
		}
	} else if !errors.Is(lockErr, datadir.ErrInUse) {
		return reply, lockErr
	}
	server := &client.Client{Dial: dial}
	defer server.Close()
	return client.Call(ctx, server, op, req)
}

// conclude prints a result, and fails if it came with problems.
func conclude[T any](a *app, result T, problems []string, text func()) error {
	if err := ui.Report(a.Console, result, text); err != nil || len(problems) == 0 {
		return err
	}
	for _, problem := range problems {
		a.Warnf("%s", problem)
	}
	return model.Damaged.Errorf("found %s", model.Count(len(problems), "problem")).
		WithHint("restore a backup; or, to mend a damaged file, delete it from its folder and push it again")
}

type adminCheckCmd struct{ dataFlag }

func (c adminCheckCmd) Run(ctx context.Context, a *app) error {
	checked, err := administer(ctx, a, c.dataFlag, wire.AdminCheck, wire.None{})
	if err != nil {
		return err
	}
	return conclude(a, checked, checked.Problems, func() { printCheck(a, checked) })
}

func printCheck(a *app, checked wire.CheckReport) {
	a.Printf("Checked %s in %s, and the database: %s.",
		model.Count(checked.Objects, "object"), model.Count(checked.Repositories, "repository"), model.Count(len(checked.Problems), "problem"))
}

type adminGCCmd struct{ dataFlag }

func (c adminGCCmd) Run(ctx context.Context, a *app) error {
	done, err := administer(ctx, a, c.dataFlag, wire.AdminGC, wire.None{})
	if err != nil {
		return err
	}
	return conclude(a, done, done.Problems, func() {
		a.Printf("Merged away %s, which freed %s, and erased %s.", model.Count(done.Packs, "pack"), done.Bytes, model.Count(done.Sources, "removed source"))
	})
}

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
	return conclude(a, backup, backup.Problems, func() {
		a.Printf("Backed up the database, %s and the keys to %s.", model.Count(backup.Repositories, "repository"), dir)
	})
}

type adminRestoreCmd struct {
	dataFlag
	Dir string `arg:"" help:"The backup."`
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
		return err
	}
	checked, err := administer(ctx, a, c.dataFlag, wire.AdminCheck, wire.None{})
	if err != nil {
		return err
	}
	a.Warnf("all is as it was at %s: members, keys, tokens, links and purged content that were removed since then are back", backup.TakenAt.Format(time.RFC3339))
	a.Hintf("remove or purge them again once the server runs")
	return conclude(a, checked, checked.Problems, func() {
		a.Printf("Restored the backup to %s.", data)
		printCheck(a, checked)
	})
}
