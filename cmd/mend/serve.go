package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"mend/gitstore"
	"mend/internal/client/settings"
	"mend/internal/model"
	"mend/internal/server/admin"
	"mend/internal/server/backend"
	"mend/internal/server/datadir"
	"mend/internal/server/fetch/netguard"
	"mend/internal/server/metrics"
	"mend/internal/server/upkeep"
	"mend/internal/service"
	"mend/sshd"
	"mend/webui"
)

// stopTimeout is how long the operations that have begun get to finish.
const stopTimeout = 30 * time.Second

type serveCmd struct {
	dataFlag
	SSH          string             `name:"ssh" default:"127.0.0.1:2222" placeholder:"ADDR" help:"Listen for SSH at this address (default: ${default})."`
	HTTP         string             `name:"http" default:"127.0.0.1:8080" placeholder:"ADDR" help:"Listen for HTTP at this address (default: ${default})."`
	Metrics      string             `placeholder:"ADDR" help:"Serve Prometheus metrics here, to anyone who can connect."`
	PublicURL    publicURL          `name:"public-url" placeholder:"URL" help:"The URL that people use for the web pages, if it differs from --http, as it does behind a TLS proxy."`
	PublicSSH    publicSSH          `name:"public-ssh" placeholder:"HOST:PORT" help:"The address that people use for SSH, if it differs from --ssh."`
	Tenancy      model.Tenancy      `env:"MEND_TENANCY" enum:"single,multi" default:"single" help:"Hold one organization (single) or several (multi)."`
	ArchiveCache cacheSize          `default:"4GiB" placeholder:"SIZE" help:"Disk space for the cache of archives that sessions download (default: ${default})."`
	AllowedHosts netguard.AllowList `name:"source-allowed-hosts" env:"MEND_SOURCE_ALLOWED_HOSTS" placeholder:"HOST,..." help:"Private hosts or CIDR ranges that every owner may fetch from."`
	SessionStore model.SessionStore `env:"MEND_SESSION_STORE" enum:"captured,colocated" default:"captured" help:"Give sessions copies (captured), or mount shared checkouts on this machine (colocated, deprecated)."`
	Checkouts    string             `env:"MEND_CHECKOUTS" placeholder:"DIR" help:"Where colocated mode keeps its checkouts: by default beside the data directory."`
	firstStart
}

func (c *serveCmd) Validate() error { return c.SessionStore.Check(c.Tenancy) }

func (c *serveCmd) Run(ctx context.Context, a *app) (err error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once, which loses nothing that was acknowledged.
	context.AfterFunc(ctx, stop)

	data, err := c.dir()
	if err != nil {
		return err
	}
	if c.Checkouts != "" {
		if c.Checkouts, err = settings.AbsPath(c.Checkouts); err != nil {
			return err
		}
	}
	unlock, err := data.Lock()
	if errors.Is(err, datadir.ErrInUse) {
		return model.Conflict.Errorf("another mend is using %s", data).WithHint("stop it, or give this one a --data of its own")
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	defer func() { err = upkeep.ExplainToOperator(err) }()
	keys, err := data.OpenKeys()
	if err != nil {
		return err
	}
	hostKey, err := ssh.ParsePrivateKey(keys[datadir.SSHHostKey])
	if err != nil {
		return err
	}
	sshListener, err := listen(ctx, "ssh", c.SSH)
	if err != nil {
		return err
	}
	defer sshListener.Close()
	httpListener, err := listen(ctx, "http", c.HTTP)
	if err != nil {
		return err
	}
	defer httpListener.Close()
	var metricsListener net.Listener
	if c.Metrics != "" {
		if metricsListener, err = listen(ctx, "metrics", c.Metrics); err != nil {
			return err
		}
		defer metricsListener.Close()
	}

	log, fingerprint := a.Logger(), ssh.FingerprintSHA256(hostKey.PublicKey())
	numbers := metrics.New()
	svc, closeService, err := openService(ctx, service.Config{
		Data: data, Log: log, Tenancy: c.Tenancy, AllowedHosts: c.AllowedHosts,
		PublicURL: c.PublicURL.or(httpListener), PublicSSH: c.PublicSSH.or(sshListener), HostKey: fingerprint, Observer: numbers.Observe,
		SessionStore: c.SessionStore, Checkouts: c.Checkouts,
	}, model.Size(c.ArchiveCache))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeService()) }()
	if err := c.setUp(ctx, a, svc, log, localAddress(sshListener)); err != nil {
		return err
	}

	adminListener, err := admin.Listen(data)
	if err != nil {
		return err
	}
	doors, ctx := errgroup.WithContext(ctx)
	doors.Go(func() error { return admin.Serve(ctx, adminListener, svc) })
	sshServer := sshd.New(svc, hostKey, log)
	runDoor(ctx, doors, func() error { return sshServer.Serve(sshListener) }, sshServer.Shutdown)
	runHTTP(ctx, doors, httpListener, webui.New(svc, log), log)
	if metricsListener != nil {
		numbers.CountArchives(svc.ArchivesBuilt)
		numbers.MeasureSearchIndex(svc.SearchIndexSize)
		runHTTP(ctx, doors, metricsListener, numbers.Handler(), log)
		log.Info("serving metrics", "address", metricsListener.Addr().String())
	}
	log.Info("listening", "ssh", sshListener.Addr().String(), "http", httpListener.Addr().String(), "host_key", fingerprint, "data", data)
	defer log.Info("stopped")
	return doors.Wait()
}

// openService opens the back ends in a data directory whose lock the caller holds, and a service on them.
func openService(ctx context.Context, config service.Config, archiveCache model.Size) (svc *service.Service, closeBoth func() error, err error) {
	backends, err := backend.Open(ctx, config.Data, gitstore.RealDisk{}, archiveCache)
	if err != nil {
		return nil, nil, err
	}
	if svc, err = service.Open(ctx, config, backends); err != nil {
		return nil, nil, errors.Join(err, backends.Close())
	}
	return svc, func() error {
		svc.Close()
		return backends.Close()
	}, nil
}

// runDoor serves until ctx ends, and then shuts down within stopTimeout.
func runDoor(ctx context.Context, doors *errgroup.Group, serve func() error, shutdown func(context.Context)) {
	doors.Go(serve)
	doors.Go(func() error {
		<-ctx.Done()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		shutdown(ctx)
		return nil
	})
}

func runHTTP(ctx context.Context, doors *errgroup.Group, listener net.Listener, handler http.Handler, log *slog.Logger) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	runDoor(ctx, doors, func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}, func(ctx context.Context) {
		if server.Shutdown(ctx) != nil {
			_ = server.Close() // the listener is closed already
		}
	})
}
