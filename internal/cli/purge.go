package cli

import (
	"context"
	"fmt"

	"mend/internal/model"
	"mend/internal/wire"
)

type folderPurgeCmd struct {
	folderArg
	purgeFlags
}

func (c folderPurgeCmd) Run(ctx context.Context, a *App) error { return c.purge(ctx, a, c.ref()) }

type referencePurgeCmd struct {
	referenceArg
	purgeFlags
}

func (c referencePurgeCmd) Run(ctx context.Context, a *App) error { return c.purge(ctx, a, c.ref()) }

type purgeFlags struct {
	Yes    bool `short:"y" help:"Do not ask for confirmation."`
	Remove bool `help:"Remove it too, and erase it as it is now."`
}

func (f purgeFlags) purge(ctx context.Context, a *App, source model.SourceRef) error {
	loss := fmt.Sprintf("a purge erases all but the present files of %s and all of any removed %s of that name, from old snapshots too", source, source.Kind)
	if source.Kind.Scoped() {
		loss = fmt.Sprintf("a purge erases all but the present files of %s, from old snapshots too", source)
	}
	op := wire.Purge
	if f.Remove {
		op, loss = wire.Erase, fmt.Sprintf("this removes %s and erases all of it, from old snapshots too", source)
	}
	if err := a.ConfirmLoss(f.Yes, loss); err != nil {
		return err
	}
	err := report(ctx, a, op, source, func(purged wire.Purged) {
		if purged.NewName != "" {
			a.Printf("Its name came from a heading that is gone, so it is now %s.", purged.NewName)
			source.Name = purged.NewName
		}
		if !purged.Commit.IsZero() {
			a.Printf("Purged the history of %s. Its present files are kept, in commit %s.", source, purged.Commit.Short())
			if source.Kind.Policy().Editable {
				a.Hintf("if the secret is among them, delete it and purge again: %s", source.Hint("ls"))
			} else if source.Kind == model.Item {
				a.Hintf("to erase those too, with its name and title: mend item purge %s --remove", source.Name)
			} else if source.Kind == model.Pack {
				a.Hintf("its items keep their content, until: mend item purge NAME")
			}
		}
		if purged.Removed > 0 && source.Kind.Scoped() {
			a.Printf("Erased what was left of a removed %s.", source.Kind.Policy().Noun)
		} else if purged.Removed > 0 {
			a.Printf("Erased %s named %q.", model.Count(purged.Removed, "removed "+string(source.Kind)), purged.Name)
		}
	})
	if err == nil {
		a.Warnf("clones, workspaces, client caches and backups keep their copies, so rotate any secret that was in it")
	}
	return err
}
