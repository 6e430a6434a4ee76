package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"

	"golang.org/x/crypto/ssh"

	"mend/internal/client"
	"mend/internal/client/settings"
	"mend/internal/client/sshdial"
	"mend/internal/model"
	"mend/internal/wire"
	"mend/internal/wire/sshkey"
)

// A loginAddress is a server's web address if web is set, and else its SSH address.
type loginAddress struct {
	web *client.WebAddress
	ssh sshdial.Address
}

func (l *loginAddress) UnmarshalText(text []byte) error {
	if !client.IsWebAddress(string(text)) {
		return l.ssh.UnmarshalText(text)
	}
	web, err := client.ParseWebAddress(string(text))
	l.web = &web
	return err
}

// registerKey has a person confirm this machine's key in a browser. It returns the login that then works, and its dialer.
func (c *loginCmd) registerKey(ctx context.Context, a *App, web client.WebAddress, login settings.Settings) (settings.Settings, *sshdial.Dialer, error) {
	site, err := web.Site(ctx)
	if err != nil {
		return login, nil, err
	}
	if login, err = c.loginFor(site, login); err != nil {
		return login, nil, err
	}
	dialer, err := a.newDialer(login)
	if err != nil {
		return login, nil, err
	}
	offer := wire.KeyOffer{Token: rand.Text()}
	public, signature, err := dialer.Sign(ctx, offer.Statement(site))
	if err != nil {
		return login, nil, err
	}
	machine, _ := os.Hostname() // the name only helps the person to recognize the key
	offer.Key, offer.Signature = sshkey.Format(public, string(LocalUser())+"@"+machine), ssh.Marshal(signature)
	challenge, err := web.Offer(ctx, offer)
	if err != nil {
		return login, nil, err
	}
	if !web.IsPrivate() {
		a.Warnf("%s is not HTTPS, so check the host key with the server's operator: %s", web, site.HostKey)
	}
	page := site.URL + wire.DevicePath
	a.Infof("open %s in a browser, on any machine, and type the code %s", page, challenge.Code)
	a.Infof("waiting for you to confirm the key %s (%s)", ssh.FingerprintSHA256(public), login.Identity)
	if a.Interactive() && !c.NoOpen {
		openBrowser(page)
	}
	account, err := web.Await(ctx, offer)
	if err != nil {
		return login, nil, err
	}
	if err := account.Org.Check(); err != nil {
		return login, nil, err
	}
	dialer.Server.Org = account.Org
	login.Server = dialer.Server.String()
	return login, dialer, nil
}

// loginFor returns the login for a site, with its host key pinned and a key chosen. It lacks only the organization.
func (c *loginCmd) loginFor(site model.Site, login settings.Settings) (_ settings.Settings, err error) {
	server, err := sshdial.ParseAddress(site.SSH)
	if err != nil {
		return login, err
	}
	hostKey, err := sshdial.ParseFingerprint(site.HostKey)
	if err != nil {
		return login, err
	}
	if login, err = c.applyFlags(login, server); err != nil {
		return login, err
	}
	if pinned, err := sshdial.ParseFingerprint(login.HostKey); err == nil && pinned != hostKey {
		return login, model.Forbidden.Errorf("the server's host key is %s, and not %s", hostKey, pinned).
			WithHint("if its operator confirms the new key, add --host-key %s", hostKey)
	}
	login.HostKey = string(hostKey)
	if login.Identity = cmp.Or(login.Identity, defaultSSHKey()); login.Identity == "" {
		_, login.Identity, err = OwnKey()
	}
	return login, err
}
