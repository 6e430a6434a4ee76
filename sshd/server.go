// Package sshd is the SSH server: it signs keys in, and serves the "mend" subsystem.
// It calls only the service, which checks all rights.
package sshd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gliderlabs/ssh"
	gossh "golang.org/x/crypto/ssh"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/wire"
)

const (
	// maxAuthTries lets an agent offer many unknown keys before the right one.
	maxAuthTries = 64
	// maxChannels bounds the open channels of one connection.
	maxChannels = 16
	// closeDelay is the wait before a revoked key's channel is closed, so that an owner who removes themselves still gets the reply.
	closeDelay = 100 * time.Millisecond
	// keepAlive is how often a connection is asked for a sign of life, so that a client which is waiting for long work is not
	// dropped as idle.
	keepAlive = wire.IdleTimeout / 5
)

// A Server serves SSH connections.
type Server struct {
	service *service.Service
	log     *slog.Logger
	ssh     *ssh.Server
	lobby   *lobby

	// stopping is cancelled when no more operations may begin.
	stopping context.Context
	stop     context.CancelFunc
	// busy is read-locked by every operation, so that Shutdown can wait for them all by locking it.
	busy sync.RWMutex
}

// New returns a server that presents hostKey.
func New(svc *service.Service, hostKey gossh.Signer, log *slog.Logger) *Server {
	s := &Server{service: svc, log: log, lobby: newLobby(handshakeTimeout)}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.ssh = &ssh.Server{
		Version:              "Mend",
		HostSigners:          []ssh.Signer{hostKey},
		IdleTimeout:          wire.IdleTimeout,
		ConnCallback:         s.admit,
		ServerConfigCallback: s.config,
		// Without this handler, gliderlabs/ssh lets everyone in. It runs before the client has proved that it holds the key, so
		// it only says whether the key is known. VerifiedPublicKeyCallback, in config, does the signing in.
		PublicKeyHandler: func(ctx ssh.Context, key ssh.PublicKey) bool {
			_, err := s.findKey(ctx, ctx.User(), key)
			return err == nil || s.farewell(ctx, ctx.User(), key) != ""
		},
		PtyCallback:       func(ssh.Context, ssh.Pty) bool { return false },
		ChannelHandlers:   map[string]ssh.ChannelHandler{"session": s.openChannel},
		Handler:           s.guard(s.serveCommand),
		SubsystemHandlers: map[string]ssh.SubsystemHandler{wire.Subsystem: ssh.SubsystemHandler(s.guard(s.serveSubsystem))},
	}
	return s
}

// Serve accepts connections until Shutdown.
func (s *Server) Serve(listener net.Listener) error {
	defer context.AfterFunc(s.stopping, func() { _ = listener.Close() })()
	if err := s.ssh.Serve(listener); s.stopping.Err() == nil {
		return err
	}
	return nil
}

// Shutdown lets the operations that have begun finish, until ctx ends, and then closes every connection.
func (s *Server) Shutdown(ctx context.Context) {
	s.stop()
	hangUp := func() { _ = s.ssh.Close() } // the listener is closed already
	defer context.AfterFunc(ctx, hangUp)()
	s.busy.Lock()
	defer s.busy.Unlock()
	hangUp()
}

// The keys of a connection's context.
type (
	credentialKey struct{}
	channelsKey   struct{}
	socketKey     struct{}
	bannersKey    struct{}
)

func (s *Server) admit(ctx ssh.Context, conn net.Conn) net.Conn {
	s.lobby.enter(ctx, conn)
	ctx.SetValue(socketKey{}, conn)
	ctx.SetValue(channelsKey{}, make(chan struct{}, maxChannels))
	return conn
}

func (s *Server) config(ctx ssh.Context) *gossh.ServerConfig {
	return &gossh.ServerConfig{
		MaxAuthTries:        maxAuthTries,
		PreAuthConnCallback: func(conn gossh.ServerPreAuthConn) { ctx.SetValue(bannersKey{}, conn) },
		// This runs only after the client has proved that it holds the private key.
		VerifiedPublicKeyCallback: func(conn gossh.ConnMetadata, key gossh.PublicKey, _ *gossh.Permissions, _ string) (*gossh.Permissions, error) {
			credential, err := s.findKey(ctx, conn.User(), key)
			if err != nil {
				// The key is still refused, so a client that has another goes on to try it.
				return nil, &gossh.BannerError{Err: err, Message: s.farewell(ctx, conn.User(), key)}
			}
			s.lobby.leave(ctx)
			ctx.SetValue(credentialKey{}, credential)
			return &gossh.Permissions{}, nil
		},
	}
}

// findKey looks a key up. If the server cannot tell whether it knows the key, it says why and hangs up. Refusing the key would
// make the client report that it has lost its access, or go on to a key of another account.
func (s *Server) findKey(ctx ssh.Context, user string, key gossh.PublicKey) (service.KeyCredential, error) {
	credential, err := s.service.FindKey(ctx, user, key)
	if kind := model.KindOf(err); err == nil || kind == model.Forbidden || kind == model.NotFound {
		return credential, err
	}
	// The client may be gone.
	if conn, ok := ctx.Value(bannersKey{}).(gossh.ServerPreAuthConn); ok {
		_ = conn.SendAuthBanner(wire.OutagePrefix + s.service.Explain(ctx, "sign-in", err).Message + "\n")
	}
	if socket, ok := ctx.Value(socketKey{}).(net.Conn); ok {
		_ = socket.Close()
	}
	return credential, err
}

// farewell returns the banner for a removed person's key, or "" for any other.
func (s *Server) farewell(ctx context.Context, user string, key gossh.PublicKey) string {
	reason, err := s.service.KeyFarewell(ctx, user, key)
	if err != nil || reason == "" {
		return ""
	}
	return wire.FarewellPrefix + reason + "\n"
}

func (s *Server) openChannel(server *ssh.Server, conn *gossh.ServerConn, channel gossh.NewChannel, ctx ssh.Context) {
	open, _ := ctx.Value(channelsKey{}).(chan struct{})
	select {
	case open <- struct{}{}:
		defer func() { <-open }()
		ssh.DefaultSessionHandler(server, conn, channel, ctx)
	default:
		_ = channel.Reject(gossh.ResourceShortage, "too many open channels") // the client may be gone
	}
}

// A signedInChannel is one channel of a connection that has signed in.
type signedInChannel struct {
	ssh.Session
	credential service.Credential
	conn       *gossh.ServerConn
}

// guard gives a handler a context that ends with its channel, and sends an exit status that says whether it failed.
// gliderlabs reports success for a handler that just returns, and lets a panic end the process.
func (s *Server) guard(handler func(context.Context, signedInChannel) error) ssh.Handler {
	return func(session ssh.Session) {
		ctx, cancel := context.WithCancel(session.Context())
		err := errors.New("the handler did not return")
		defer func() {
			cancel()
			if cause := recover(); cause != nil {
				s.log.Error("panic", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			}
			status := 0
			if err != nil {
				status = 1
			}
			_ = session.Exit(status) // the client may be gone
		}()
		ch := signedInChannel{Session: session}
		ch.credential, _ = ctx.Value(credentialKey{}).(service.KeyCredential)
		ch.conn, _ = ctx.Value(ssh.ContextKeyConn).(*gossh.ServerConn)
		ctx, stop := s.service.WhileValid(ctx, ch.credential)
		defer stop()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(closeDelay, func() { _ = session.Close() }) })()
		err = handler(ctx, ch)
	}
}

// operate looks up the account of the channel's key again, runs one operation as that account, and logs the result.
func (s *Server) operate(ctx context.Context, ch signedInChannel, op wire.OpName, operation func(service.Actor) error) (err error) {
	var who service.Actor
	defer func(start time.Time) { s.logOperation(ctx, string(op), who, start, err) }(time.Now())
	if s.stopping.Err() != nil {
		return errStopping
	}
	s.busy.RLock()
	defer s.busy.RUnlock()
	if s.stopping.Err() != nil {
		return errStopping
	}
	if who, err = s.service.Identify(ctx, ch.credential); err != nil {
		return err
	}
	defer ch.keepAlive(ctx)()
	return operation(who)
}

func (ch signedInChannel) keepAlive(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for tick := time.Tick(keepAlive); ; {
			select {
			case <-tick:
				_, _, _ = ch.conn.SendRequest("keepalive@openssh.com", true, nil) // any reply resets the idle timeout
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}
