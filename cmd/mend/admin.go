package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"slices"

	"mend/internal/cli/ui"
	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/server/admin"
	"mend/internal/server/datadir"
	"mend/internal/server/upkeep"
	"mend/internal/service"
	"mend/internal/wire"
)

type adminCmd struct {
	Check   adminCheckCmd   `cmd:"" help:"Look for damage in the stored files, the database and the encrypted values."`
	GC      adminGCCmd      `cmd:"" name:"gc" help:"Free disk space: compact the store, and erase removed sources that no snapshot uses."`
	Removed adminRemovedCmd `cmd:"" help:"List the removed folders, packs, items and handoffs whose content is still there."`
	Backup  adminBackupCmd  `cmd:"" help:"Copy the database, the repositories and the keys, while the server runs."`
	Restore adminRestoreCmd `cmd:"" help:"Make a data directory from a backup, and check it."`

	LoginLink adminLoginLinkCmd `cmd:"" help:"Print a sign-in link for someone who is locked out."`
	AddOwner  adminAddOwnerCmd  `cmd:"" help:"Make an account an owner, creating it if need be, and give it a key."`
	ResetKeys adminResetKeysCmd `cmd:"" help:"Replace the server's keys that are lost, and erase what cannot be decrypted."`
}

// administer runs an operation in the server or, if none is running, in this process.
func administer[Req, Reply any](ctx context.Context, a *app, flag dataFlag, op wire.Op[Req, Reply], req Req) (reply Reply, err error) {
	where, err := flag.existingStorage()
	if err != nil {
		return reply, err
	}
	data := where.data
	defer func() { err = upkeep.ExplainToOperator(err) }()
	dial := func(context.Context) (io.ReadWriteCloser, error) {
		stream, err := admin.Dial(data)
		if err != nil {
			return nil, model.Unavailable.Errorf("another mend is using %s, and does not answer: %v", data, err).WithHint("try again in a moment")
		}
		return stream, nil
	}
	if unlock, lockErr := where.lock(); lockErr == nil {
		defer func() { err = errors.Join(err, unlock()) }()
		// What the server's own flags would limit is left as it is.
		config := service.Config{Data: data, Log: slog.New(slog.NewTextHandler(a.Err, nil)), Tenancy: model.MultiTenant}
		svc, closeService, openErr := where.openService(ctx, config, math.MaxInt64)
		if openErr != nil {
			return reply, openErr
		}
		defer func() { err = errors.Join(err, closeService()) }()
		// A check or a backup of the wrong, empty database must not pass for one of the cluster.
		if isNew, err := svc.IsNew(ctx); err != nil {
			return reply, err
		} else if isNew && where.cluster != nil {
			return reply, model.NotFound.Errorf("the database holds no server's data").WithHint("name the cluster's own with --database URL")
		}
		dial = admin.InProcess(svc)
	} else if !errors.Is(lockErr, datadir.ErrInUse) {
		return reply, lockErr
	}
	server := &client.Client{Dial: dial}
	defer server.Close()
	return client.Call(ctx, server, op, req)
}

// conclude prints a result, and fails if it came with problems.
func conclude[T any](a *app, result T, problems []string, hint string, text func()) error {
	if err := ui.Report(a.Console, result, text); err != nil || len(problems) == 0 {
		return err
	}
	for _, problem := range problems {
		a.Warnf("%s", problem)
	}
	return model.Damaged.Errorf("found %s", model.Count(len(problems), "problem")).WithHint("%s", hint)
}

type adminCheckCmd struct{ dataFlag }

func (c adminCheckCmd) Run(ctx context.Context, a *app) error {
	checked, err := administer(ctx, a, c.dataFlag, wire.AdminCheck, wire.None{})
	if err != nil {
		return err
	}
	return conclude(a, checked, checked.Problems, checked.Hint, func() { printCheck(a, checked) })
}

func printCheck(a *app, checked wire.CheckReport) {
	a.Printf("Checked %s in %s, and the database: %s.",
		model.Count(checked.Objects, "object"), model.Count(checked.Repositories, "repository"), model.Count(len(checked.Problems), "problem"))
}

type adminGCCmd struct {
	dataFlag
	Yes bool `short:"y" help:"Do not ask before erasing removed sources."`
}

// confirm names what gc would erase to a person at a terminal. A script that runs gc has asked for that.
func (c adminGCCmd) confirm(ctx context.Context, a *app) error {
	if c.Yes || !a.Interactive() {
		return nil
	}
	removed, err := administer(ctx, a, c.dataFlag, wire.AdminRemoved, wire.None{})
	removed = slices.DeleteFunc(removed, func(r wire.RemovedSource) bool { return r.InSnapshots })
	if err != nil || len(removed) == 0 {
		return err
	}
	for _, r := range removed {
		a.Warnf("%s of %s was removed, and no snapshot names it", r.SourceRef, r.Org)
	}
	return a.ConfirmLoss(false, "this erases the "+model.Count(len(removed), "removed source")+" named above")
}

func (c adminGCCmd) Run(ctx context.Context, a *app) error {
	if err := c.confirm(ctx, a); err != nil {
		return err
	}
	done, err := administer(ctx, a, c.dataFlag, wire.AdminGC, wire.None{})
	if err != nil {
		return err
	}
	return conclude(a, done, done.Problems, done.Hint, func() {
		a.Printf("Merged away %s, which freed %s, and erased %s.", model.Count(done.Packs, "Git packfile"), done.Bytes, model.Count(done.Sources, "removed source"))
	})
}

type adminRemovedCmd struct{ dataFlag }

func (c adminRemovedCmd) Run(ctx context.Context, a *app) error {
	removed, err := administer(ctx, a, c.dataFlag, wire.AdminRemoved, wire.None{})
	if err != nil {
		return err
	}
	return ui.Report(a.Console, removed, func() {
		if len(removed) == 0 {
			a.Printf("Nothing that was removed is left.")
			return
		}
		var rows [][]string
		for _, r := range removed {
			fate := "erases it"
			if r.InSnapshots {
				fate = "keeps it"
			}
			rows = append(rows, []string{string(r.Org), string(r.Kind), string(r.Name), ui.Ago(r.CreatedAt), fate, r.Repository})
		}
		a.Table([]string{"ORG", "KIND", "NAME", "CREATED", "GC", "REPOSITORY"}, rows)
		a.Hintf("to get the files of one back: git clone REPOSITORY DIR")
	})
}
