package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"mend/internal/cli/ui"
	"mend/internal/client/settings"
	"mend/internal/client/sshdial"
	"mend/internal/model"
)

// A route holds the dialer for the server. It is made once, so that a passphrase is asked for once, and so that a running
// session keeps its server when the saved login changes.
type route struct {
	mu     sync.Mutex
	dialer *sshdial.Dialer
}

// requireSession fails outside a session. It is for commands that the session's supervisor carries out.
func requireSession(hint string) error {
	if os.Getenv(settings.SupervisorEnv) == "" {
		return model.Invalid.Errorf("this command works only inside a session").WithHint("%s", hint)
	}
	return nil
}

func (a *App) dial(ctx context.Context) (io.ReadWriteCloser, error) {
	return a.dialWith(ctx, sshdial.WithholdAgent)
}

// dialWith opens a stream to the server or, inside a session, to the session's supervisor. The ssh-agent is never forwarded
// to a supervisor.
func (a *App) dialWith(ctx context.Context, access sshdial.AgentAccess) (io.ReadWriteCloser, error) {
	if socket := os.Getenv(settings.SupervisorEnv); socket != "" {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
		if errors.Is(err, fs.ErrPermission) {
			return nil, model.Forbidden.Errorf("this command's sandbox forbids connecting to the session's supervisor").
				WithHint("ask to run this command outside the sandbox")
		} else if err != nil {
			return nil, model.Unavailable.Errorf("cannot reach this session's supervisor: %v", err).
				WithHint("if a sandbox hides the socket, ask to run this command outside it; if the session has ended, unset %s", settings.SupervisorEnv)
		}
		return conn, nil
	}
	dialer, err := a.dialer(ctx)
	if err != nil {
		return nil, err
	}
	return dialer.Dial(ctx, access)
}

func (a *App) dialer(ctx context.Context) (*sshdial.Dialer, error) {
	a.route.mu.Lock()
	defer a.route.mu.Unlock()
	if a.route.dialer != nil {
		return a.route.dialer, nil
	}
	login, err := awaitLogin(ctx)
	if err == nil {
		a.route.dialer, err = a.newDialer(login)
	}
	return a.route.dialer, err
}

// awaitLogin gives a server that was started just now the time to save the first login.
func awaitLogin(ctx context.Context) (settings.Settings, error) {
	for start := time.Now(); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		login, err := settings.Load()
		if err != nil || login.Server != "" {
			return login, err
		}
		if time.Since(start) > sshdial.StartupGrace {
			return login, model.Invalid.Errorf("you are not signed in to a server").
				WithHint("mend login https://HOST or [ORG@]HOST:PORT, or start a server of your own with mend serve")
		}
	}
	return settings.Settings{}, context.Cause(ctx)
}

func (a *App) newDialer(login settings.Settings) (d *sshdial.Dialer, err error) {
	d = &sshdial.Dialer{Command: os.Getenv(settings.SSHCommandEnv), Notify: func(text string) { a.Infof("%s", text) }}
	if d.Server, err = sshdial.ParseAddress(login.Server); err != nil {
		return nil, inSetting(settings.ServerEnv, err)
	}
	if login.HostKey != "" {
		if d.HostKey, err = sshdial.ParseFingerprint(login.HostKey); err != nil {
			return nil, inSetting(settings.HostKeyEnv, err)
		}
	}
	if login.Identity != "" {
		if d.Identity, err = settings.IdentityPath(login.Identity); err != nil {
			return nil, inSetting(settings.IdentityEnv, err)
		}
	}
	if dir, err := settings.ConfigDir(); err == nil {
		d.KnownHosts, d.OwnKey = filepath.Join(dir, "known_hosts"), filepath.Join(dir, settings.OwnKeyFile)
	}
	if a.CanAskSecret() {
		d.Passphrase = func(keyFile string) ([]byte, error) { return ui.AskSecret("Passphrase for " + keyFile + ": ") }
	}
	return d, nil
}

// inSetting says where a bad value came from: the variable, or else the saved settings.
func inSetting(variable string, err error) error {
	source := variable
	if path, noPlace := settings.Path(); os.Getenv(variable) == "" && noPlace == nil {
		source = path
	}
	return fmt.Errorf("%s: %w", source, err)
}
