// Package sshdial opens the mend subsystem of a server, with the keys, agent, configuration and known
// hosts that the user has for OpenSSH. It never writes to OpenSSH's files. Begin with Dialer.
package sshdial

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"mend/internal/model"
	"mend/internal/wire/connwatch"
)

const (
	// StartupGrace is how long Dial retries a refused connection to this machine, in case the server is still starting.
	StartupGrace = 2 * time.Second
	retryPause   = 10 * time.Millisecond
	// connectTimeout is long enough for a person to approve a signature, if their ssh-agent asks them to.
	connectTimeout = 30 * time.Second
)

// AgentAccess says whether the server may use the user's ssh-agent while the connection lasts.
type AgentAccess int

// The kinds of access. ForwardAgent in ~/.ssh/config is ignored.
const (
	WithholdAgent AgentAccess = iota
	ForwardAgent
)

// A Dialer connects to one server. It is safe for concurrent use.
type Dialer struct {
	Server Address
	// Identity, if set, is the only key that is offered.
	Identity string
	// OwnKey is the key file that Mend made for the person. It is offered last, and need not exist.
	OwnKey string
	// HostKey, if set, is the only host key that is accepted.
	HostKey Fingerprint
	// KnownHosts is the file in which new host keys are remembered.
	KnownHosts string
	// Command, if set, is a shell command that takes ssh's arguments and connects in Mend's place.
	Command string
	// Passphrase asks the person for a key's passphrase, and is nil when there is nobody to ask. It is not called after the
	// first connection, because a session's command may have the terminal by then.
	Passphrase func(keyFile string) ([]byte, error)
	// Notify tells the person about a host key that is seen for the first time.
	Notify func(text string)

	mu        sync.Mutex // held for a whole Dial; guards the fields below
	connected bool
	trusted   Fingerprint
	unlocked  map[string]ssh.Signer
	// lastSeen, when called, saves the latest connection's host key in KnownHosts. It is nil before the first connection.
	lastSeen func() error
}

// Dial returns a stream that speaks package wire. The context bounds the dialling, not the stream's life.
func (d *Dialer) Dial(ctx context.Context, access AgentAccess) (io.ReadWriteCloser, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	dial := d.dialDirect
	if d.Command != "" {
		dial = d.startCommand
	}
	stream, err := dial(ctx, access)
	d.connected = d.connected || err == nil
	return stream, err
}

// RememberHostKey saves the latest connection's host key in KnownHosts, in place of any other for that server. A key that was
// accepted because of HostKey is then still trusted without HostKey.
func (d *Dialer) RememberHostKey() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lastSeen == nil {
		return nil
	}
	return d.lastSeen()
}

func (d *Dialer) mayPrompt() bool { return d.Passphrase != nil && !d.connected }

func (d *Dialer) dialDirect(ctx context.Context, access AgentAccess) (io.ReadWriteCloser, error) {
	t, err := resolve(ctx, d.Server)
	if err != nil {
		return nil, err
	}
	if t.proxy != "" {
		return nil, model.Invalid.Errorf("~/.ssh/config reaches %s with %s, which only OpenSSH itself can follow", d.Server.Host, t.proxy).
			WithHint("export MEND_SSH_COMMAND=ssh")
	}
	for {
		stream, ring, err := d.attempt(ctx, t, access)
		if !errors.Is(err, errNoMoreKeys) {
			return stream, err
		}
		locked := ring.worthUnlocking()
		if locked == "" {
			return nil, ring.refusal(d.Server)
		}
		if err := d.unlock(locked); err != nil {
			return nil, err
		}
	}
}

// attempt makes one connection, with the keys that need no passphrase.
func (d *Dialer) attempt(ctx context.Context, t target, access AgentAccess) (io.ReadWriteCloser, *keyring, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout,
		model.Unavailable.Errorf("gave up on %s after %v: it, or your ssh-agent, does not answer", t.addr, connectTimeout))
	defer cancel()
	hosts, err := d.loadKnownHosts(t)
	if err != nil {
		return nil, nil, err
	}
	ring, err := d.gatherKeys(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	conn, err := connect(ctx, t.addr)
	if err != nil {
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	stream, err := d.handshake(connwatch.Watch(conn), t, hosts, ring, access)
	if !stop() {
		return nil, nil, context.Cause(ctx)
	}
	if err != nil {
		_ = conn.Close() // the handshake's error is the one to report
		return nil, ring, err
	}
	return stream, ring, nil
}

func connect(ctx context.Context, addr string) (net.Conn, error) {
	for start := time.Now(); ; time.Sleep(retryPause) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err == nil {
			return conn, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		hint := "check the address, and that the server listens beyond its own machine (mend serve --ssh)"
		if failed, ok := errors.AsType[*net.OpError](err); ok {
			err = failed.Err
			if tcp, ok := failed.Addr.(*net.TCPAddr); ok && tcp.IP.IsLoopback() {
				if errors.Is(err, syscall.ECONNREFUSED) && time.Since(start) < StartupGrace {
					continue
				}
				hint = "start the server with mend serve"
			}
		}
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			err = errno
		}
		return nil, model.Unavailable.Errorf("cannot reach %s: %v", addr, err).WithHint("%s", hint)
	}
}

func (d *Dialer) handshake(conn *connwatch.Conn, t target, hosts []hostsFile, ring *keyring, access AgentAccess) (io.ReadWriteCloser, error) {
	var hostKey ssh.PublicKey
	config := &ssh.ClientConfig{
		User:              t.user,
		AuthCallback:      ring.next,
		BannerCallback:    ring.noteBanner,
		HostKeyAlgorithms: hostKeyAlgorithms(hosts, t),
		HostKeyCallback: func(_ string, remote net.Addr, key ssh.PublicKey) error {
			if hostKey == nil {
				hostKey = key
				return d.checkHostKey(hosts, t, remote, key)
			}
			// A later key exchange runs outside Dial's lock, so it must not touch d.
			if !sameKey(key, hostKey) {
				return errors.New("the host key changed during the connection")
			}
			return nil
		},
		// Prefer AES-GCM, which most processors run in hardware. That makes large pushes faster.
		Config: ssh.Config{Ciphers: []string{ssh.CipherAES128GCM, ssh.CipherAES256GCM, ssh.CipherChaCha20Poly1305, ssh.CipherAES128CTR, ssh.CipherAES256CTR}},
	}
	secured, channels, requests, err := ssh.NewClientConn(conn, t.addr, config)
	if err != nil && ring.outage != "" {
		return nil, model.Unavailable.Errorf("%s cannot check your key: %s", t.addr, ring.outage).WithHint("try again in a moment")
	} else if err != nil {
		return nil, explainHandshake(conn, t.addr, err)
	}
	d.lastSeen = func() error { return remember(d.KnownHosts, t, plainKey(hostKey)) }
	forwarded := ""
	if access == ForwardAgent {
		forwarded = t.agentSocket
	}
	return openSubsystem(ssh.NewClient(secured, channels, requests), t.addr, forwarded)
}

// explainHandshake checks for a broken connection first, because x/crypto/ssh reports a key as refused when the server just
// did not answer.
func explainHandshake(conn *connwatch.Conn, addr string, err error) error {
	const checkPort = "check that this is the server's SSH port, not its HTTP port"
	if refused, ok := errors.AsType[*model.Error](err); ok {
		return refused
	}
	switch cut := conn.Failure() != nil; {
	case cut && conn.Speaks() == model.SSH:
		return errLost(addr)
	case cut && conn.Silent():
		return errLost(addr).WithHint("try again; if it goes on, " + checkPort + ". A balancer also hangs up while none of its nodes is ready")
	case errors.Is(err, errNoMoreKeys):
		return err
	case conn.Speaks() == model.SSH:
		return model.Unavailable.Errorf("cannot set up SSH with %s: %v", addr, err).WithHint("check that this is Mend's port, whose default is %s", defaultPort)
	default:
		return model.Unavailable.Errorf("cannot set up SSH with %s: %v", addr, err).WithHint(checkPort)
	}
}

func errLost(addr string) *model.Error {
	return model.Unavailable.Errorf("connection lost while signing in to %s", addr).WithHint("try again")
}
