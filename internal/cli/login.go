package cli

import (
	"cmp"
	"context"
	"os"

	"mend/internal/cli/ui"
	"mend/internal/client"
	"mend/internal/client/settings"
	"mend/internal/client/sshdial"
	"mend/internal/model"
	"mend/internal/wire"
)

type loginCmd struct {
	Server   loginAddress        `arg:"" help:"The server's web address, as https://HOST, to confirm this machine's key in a browser. Or, for a key that it knows, its SSH address, as [ORG@]HOST:PORT; HOST may be an alias from ~/.ssh/config."`
	Identity string              `short:"i" placeholder:"FILE" help:"Sign in with this private key, and try no other."`
	HostKey  sshdial.Fingerprint `placeholder:"SHA256:…" help:"Accept only the host key with this fingerprint."`
	NoOpen   bool                `help:"With a web address, only print the page to open."`
}

// Run saves nothing until the server has let the person in.
func (c *loginCmd) Run(ctx context.Context, a *App) error {
	if os.Getenv(settings.SupervisorEnv) != "" {
		return model.Forbidden.Errorf("inside a session, mend talks only to that session's supervisor").WithHint("sign in from another terminal")
	}
	login, err := settings.Load()
	if err != nil {
		return err
	}
	var dialer *sshdial.Dialer
	if c.Server.web != nil {
		login, dialer, err = c.registerKey(ctx, a, *c.Server.web, login)
	} else if login, err = c.applyFlags(login, c.Server.ssh); err == nil {
		dialer, err = a.newDialer(login)
	}
	if err != nil {
		return err
	}
	a.route.dialer = dialer
	account, err := client.Call(ctx, a.client(), wire.Whoami, wire.None{})
	if err != nil {
		return err
	}
	login.Identity = dialer.Identity
	if err := login.Save(); err != nil {
		return err
	}
	if login.HostKey != "" {
		if err := dialer.RememberHostKey(); err != nil {
			a.Warnf("cannot remember the host key: %v", err)
		}
	}
	if inForce, err := settings.Load(); err == nil && inForce.Server != login.Server {
		a.Warnf("%s is set, and comes before this login", settings.ServerEnv)
	}
	// Whoever made the account may have put a key of their own in it, or kept a browser signed in.
	if keys, err := client.Call(ctx, a.client(), wire.ListKeys, wire.None{}); err == nil && len(model.SignInKeys(keys)) > 1 {
		a.Infof("%d keys can sign in as %s, and read what is private to you; check that all are yours with mend key list", len(model.SignInKeys(keys)), account.Name)
	}
	if browsers, err := client.Call(ctx, a.client(), wire.ListBrowsers, wire.None{}); err == nil && len(browsers) > c.ownBrowsers() {
		a.Infof("%s can act as %s; to see them or sign them out, run mend web and open Settings → Your account", model.Count(len(browsers), "signed-in browser"), account.Name)
	}
	if lapse, err := client.Call(ctx, a.client(), wire.ShowLapse, wire.None{}); err == nil {
		tellOwnLapse(a, lapse)
	}
	return ui.Report(a.Console, account, func() { a.Printf("Signed in to %s as %s.", login.Server, DescribeAccount(account)) })
}

// ownBrowsers counts the browser in which the person has just confirmed the code, of which they need no warning.
func (c *loginCmd) ownBrowsers() int {
	if c.Server.web != nil {
		return 1
	}
	return 0
}

// applyFlags returns login with the command line's values in place of its own. MEND_IDENTITY and MEND_HOST_KEY still apply,
// unless MEND_SERVER shows that they are for another server.
func (c *loginCmd) applyFlags(login settings.Settings, server sshdial.Address) (_ settings.Settings, err error) {
	login = login.For(server.String())
	if os.Getenv(settings.ServerEnv) == "" {
		login = login.WithEnvKeys()
	}
	login.HostKey = cmp.Or(string(c.HostKey), login.HostKey)
	if c.Identity != "" {
		login.Identity, err = settings.IdentityPath(c.Identity)
	}
	return login, err
}
