package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"mend/internal/cli"
	"mend/internal/cli/ui"
	"mend/internal/client/settings"
	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/wire"
	"mend/internal/wire/sshkey"
)

// firstStart is the flags that act only on a server without an organization.
type firstStart struct {
	Org      model.Name `group:"First start" placeholder:"NAME" help:"The organization's name. Without this flag it is called default."`
	Owner    model.Name `group:"First start" placeholder:"NAME" help:"The name of the first owner, who is also the server's operator (default: your user name)."`
	OwnerKey string     `group:"First start" placeholder:"FILE.pub" help:"The first owner's public key. Without it, a key is made and your client is set up."`
}

// setUp makes a new server's organization and owner.
func (f firstStart) setUp(ctx context.Context, a *app, svc *service.Service, log *slog.Logger, address string) error {
	if isNew, err := svc.IsNew(ctx); err != nil {
		return err
	} else if !isNew {
		if f != (firstStart{}) {
			log.Info("--org, --owner and --owner-key act on the first start only")
		}
		return nil
	}
	org, owner := cmp.Or(f.Org, "default"), cmp.Or(f.Owner, cli.LocalUser())
	key, identity, err := f.ownerKey()
	if err != nil {
		return err
	}
	who, done, err := svc.SetUpIfNew(ctx, org, owner, key)
	if !done {
		return err
	}
	log.Info("first start", "org", org, "owner", owner)
	if identity != "" {
		setUpClient(log, fmt.Sprintf("%s@%s", org, address), identity, svc.Site().HostKey)
	}
	// Anywhere but on a terminal, the link would end up in a log.
	if !ui.IsTerminal(a.Err) {
		return nil
	}
	link, err := service.Call(ctx, svc, who, wire.LoginLink, wire.None{})
	if err == nil {
		a.Infof("sign in to the web pages with this link, which works once: %s", link.URL)
	}
	return err
}

// setUpClient saves the first owner's login, unless they have one.
func setUpClient(log *slog.Logger, server, identity, hostKey string) {
	saved, err := settings.Saved()
	if err == nil && saved.Server == "" {
		saved.Server, saved.Identity, saved.HostKey = server, identity, hostKey
		if err = saved.Save(); err == nil {
			log.Info("client set up", "server", server, "identity", identity)
			return
		}
	}
	reason := "you have a saved login already"
	if err != nil {
		reason = err.Error()
	}
	log.Warn("client not set up", "reason", reason, "hint", fmt.Sprintf("mend login %s --identity %s --host-key %s", server, identity, hostKey))
}

// ownerKey returns the first owner's public key and, if it is the local user's Mend key, where its private half is.
func (f firstStart) ownerKey() (key, identity string, err error) {
	if f.OwnerKey != "" {
		path, err := settings.AbsPath(f.OwnerKey)
		if err != nil {
			return "", "", err
		}
		public, comment, err := sshkey.LoadPublic(path)
		if err != nil {
			return "", "", fmt.Errorf("--owner-key: %w", err)
		}
		return sshkey.Format(public, comment), "", nil
	}
	if key, identity, err = cli.OwnKey(); err != nil {
		err = model.Invalid.Errorf("cannot make the first owner's key: %v", err).WithHint("give --owner-key FILE.pub")
	}
	return key, identity, err
}
