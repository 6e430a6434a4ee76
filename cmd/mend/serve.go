package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"mend/internal/client/settings"
	"mend/internal/model"
	"mend/internal/server/admin"
	"mend/internal/server/datadir"
	"mend/internal/server/fetch/netguard"
	"mend/internal/server/metrics"
	"mend/internal/server/proxies"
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
	ArchiveCache cacheSize          `default:"4GiB" placeholder:"SIZE" help:"Disk space for the cache of archives that other executors and older clients download (default: ${default})."`
	AllowedHosts netguard.AllowList `name:"source-allowed-hosts" env:"MEND_SOURCE_ALLOWED_HOSTS" placeholder:"HOST,..." help:"Private hosts or CIDR ranges that every owner may fetch from."`
	SessionStore model.SessionStore `env:"MEND_SESSION_STORE" enum:"captured,colocated" default:"captured" help:"Give sessions copies (captured), or mount shared checkouts on this machine (colocated, deprecated)."`
	Checkouts    string             `env:"MEND_CHECKOUTS" placeholder:"DIR" help:"Where colocated mode keeps its checkouts: by default beside the data directory."`
	firstStart

	SourceCache     cacheSize       `group:"Cluster" default:"20GiB" placeholder:"SIZE" help:"Disk space for a node's copies of sources (default: ${default})."`
	DirectDownloads bool            `group:"Cluster" env:"MEND_DIRECT_DOWNLOADS" help:"Let executors download archives from the bucket itself, with links that last a few minutes."`
	TrustedProxies  proxies.Trusted `group:"Behind a balancer" env:"MEND_TRUSTED_PROXIES" placeholder:"CIDR,..." help:"Take a client's address from the X-Forwarded-For or PROXY header that these addresses send."`
	Drain           time.Duration   `group:"Behind a balancer" env:"MEND_DRAIN" default:"5s" placeholder:"TIME" help:"If a balancer watches /readyz, fail it for this long after SIGTERM while still serving (default: ${default})."`
}

func (c *serveCmd) Validate() error { return c.SessionStore.Check(c.Tenancy) }

// checkedStorage returns where the server keeps things, if the other flags suit that.
func (c *serveCmd) checkedStorage() (storage, error) {
	where, err := c.storage()
	switch {
	case err != nil:
	case where.cluster == nil && c.DirectDownloads:
		err = model.Invalid.Errorf("--direct-downloads needs a bucket, which only a cluster has").WithHint("leave it out, or give --database, --bucket and --keys")
	case where.cluster != nil && c.SessionStore == model.Colocated:
		err = model.ErrColocatedCluster
	case where.cluster != nil:
		where.cluster.DirectDownloads = c.DirectDownloads
	}
	return where, err
}

// stopOnSignal returns a context that ends after SIGINT, or after SIGTERM and a call of drain. A second signal ends the process
// at once, which loses nothing that was acknowledged.
func stopOnSignal(ctx context.Context, drain func()) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		defer stop()
		var received os.Signal
		select {
		case received = <-signals:
		case <-ctx.Done():
		}
		if signal.Stop(signals); received == syscall.SIGTERM {
			drain()
		}
	}()
	return ctx, stop
}

func (c *serveCmd) Run(ctx context.Context, a *app) (err error) {
	log := a.Logger()
	var serving atomic.Pointer[service.Service]
	ctx, stop := stopOnSignal(ctx, func() {
		if svc := serving.Load(); svc != nil && svc.Drain() && c.Drain > 0 {
			log.Info("draining", "for", c.Drain.String())
			time.Sleep(c.Drain)
		}
	})
	defer stop()

	where, err := c.checkedStorage()
	if err != nil {
		return err
	}
	data := where.data
	if c.Checkouts != "" {
		if c.Checkouts, err = settings.AbsPath(c.Checkouts); err != nil {
			return err
		}
	}
	unlock, err := where.lock()
	if errors.Is(err, datadir.ErrInUse) {
		return model.Conflict.Errorf("another mend is using %s", data).WithHint("stop it, or give this one a --data of its own")
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	defer func() { err = upkeep.ExplainToOperator(err) }()
	backends, err := where.open(ctx, model.Size(c.ArchiveCache), log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, backends.Close()) }()
	backends.Store.LimitCache(model.Size(c.SourceCache))
	hostKey, err := ssh.ParsePrivateKey(backends.Keys[datadir.SSHHostKey])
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

	fingerprint := ssh.FingerprintSHA256(hostKey.PublicKey())
	numbers := metrics.New()
	svc, err := service.Open(ctx, service.Config{
		Data: data, Log: log, Tenancy: c.Tenancy, AllowedHosts: c.AllowedHosts,
		PublicURL: c.PublicURL.or(httpListener), PublicSSH: c.PublicSSH.or(sshListener), HostKey: fingerprint, Observer: numbers.Observe,
		SessionStore: c.SessionStore, Checkouts: c.Checkouts,
	}, backends)
	if err != nil {
		return err
	}
	defer svc.Close()
	ownersAddress := localAddress(sshListener)
	if where.cluster != nil {
		ownersAddress = svc.Site().SSH // a login must outlast this node
	}
	if err := c.setUp(ctx, a, svc, log, ownersAddress); err != nil {
		return err
	}

	adminListener, err := admin.Listen(data)
	if err != nil {
		return err
	}
	serving.Store(svc)
	doors, ctx := errgroup.WithContext(ctx)
	doors.Go(func() error { return admin.Serve(ctx, adminListener, svc) })
	sshServer := sshd.New(svc, hostKey, log)
	runDoor(ctx, doors, func() error { return sshServer.Serve(c.TrustedProxies.Listener(sshListener)) }, sshServer.Shutdown)
	runHTTP(ctx, doors, c.TrustedProxies.Listener(httpListener), c.TrustedProxies.Handler(webui.New(svc, log)), log)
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
