package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"mend/gitstore"
	"mend/internal/client/settings"
	"mend/internal/content/disk"
	"mend/internal/model"
	"mend/internal/server/backend"
	"mend/internal/server/datadir"
	"mend/internal/service"
)

// dataFlag says where a server keeps things. It is shared by the commands that run on the server's machine.
type dataFlag struct {
	Data     string `placeholder:"DIR" help:"The server's data directory, or a node's cache: by default $$MEND_DATA, or mend under the XDG data directory. Where the client keeps its files there too, as on macOS, it is mend-server, unless mend already holds a server's data."`
	Database string `group:"Cluster" env:"MEND_DATABASE_URL" placeholder:"URL" help:"The PostgreSQL database that the nodes share, like postgres://USER@HOST/NAME."`
	Bucket   string `group:"Cluster" env:"MEND_BUCKET_URL" placeholder:"URL" help:"The bucket that the nodes share, like s3://BUCKET/PREFIX?endpoint=URL. Its credentials come from the AWS_ variables."`
	Keys     string `group:"Cluster" env:"MEND_KEYS" placeholder:"DIR" help:"The directory of keys, the same on every node. The first start fills an empty one."`
}

func (f dataFlag) dir() (datadir.Dir, error) {
	if f.Data == "" {
		path, err := settings.DataDir()
		return datadir.Dir(path), err
	}
	path, err := settings.AbsPath(f.Data)
	return datadir.Dir(path), err
}

// cluster returns nil for one machine.
func (f dataFlag) cluster() (*backend.Cluster, error) {
	var given, missing []string
	for _, flag := range []struct{ name, value string }{
		{"--database (MEND_DATABASE_URL)", f.Database}, {"--bucket (MEND_BUCKET_URL)", f.Bucket}, {"--keys (MEND_KEYS)", f.Keys},
	} {
		if strings.TrimSpace(flag.value) == "" {
			missing = append(missing, flag.name)
		} else {
			given = append(given, flag.name)
		}
	}
	if len(given) == 0 {
		return nil, nil
	} else if len(missing) > 0 {
		return nil, model.Invalid.Errorf("a cluster needs %s as well as %s", model.And(missing), model.And(given)).
			WithHint("give all three; or none, for one machine")
	}
	// A value from a file of variables may end in a carriage return.
	keys, err := settings.AbsPath(strings.TrimSpace(f.Keys))
	if err == nil {
		err = f.requireOutsideCache(keys)
	}
	return &backend.Cluster{DatabaseURL: strings.TrimSpace(f.Database), BucketURL: strings.TrimSpace(f.Bucket), Keys: datadir.KeyDir(keys)}, err
}

func (f dataFlag) requireOutsideCache(keys string) error {
	data, err := f.dir()
	if err != nil {
		return err
	}
	outer, outerErr := disk.Real(string(data))
	inner, innerErr := disk.Real(keys)
	if err := errors.Join(outerErr, innerErr); err != nil || !disk.Within(outer, inner) {
		return err
	}
	return model.Invalid.Errorf("the keys cannot be in %s: a node's --data is a cache, which may be deleted", data).WithHint("give --keys a directory outside it")
}

// A storage is one machine's data directory, or a node's cache and its cluster.
type storage struct {
	data datadir.Dir
	// cluster is nil on one machine.
	cluster *backend.Cluster
}

func (f dataFlag) storage() (s storage, err error) {
	if s.cluster, err = f.cluster(); err == nil {
		s.data, err = f.dir()
	}
	return s, err
}

// existingStorage is storage for a command that needs a server to have been there.
func (f dataFlag) existingStorage() (storage, error) {
	s, err := f.storage()
	if err == nil && s.cluster == nil && !s.data.Exists() && !s.data.IsCache() {
		err = model.NotFound.Errorf("%s holds no server's data", s.data).WithHint("name its data directory with --data DIR")
	}
	return s, err
}

// lock holds the directory, or returns datadir.ErrInUse if a server does.
func (s storage) lock() (unlock func() error, err error) {
	if s.cluster != nil {
		return s.data.LockCache()
	}
	return s.data.Lock()
}

// open opens the back ends. The caller holds the lock.
func (s storage) open(ctx context.Context, archiveCache model.Size, log *slog.Logger) (backend.Set, error) {
	if s.cluster != nil {
		return backend.OpenNode(ctx, *s.cluster, s.data, gitstore.RealDisk{}, archiveCache, log)
	}
	return backend.Open(ctx, s.data, gitstore.RealDisk{}, archiveCache)
}

// openService opens the back ends, and a service on them. The caller holds the lock.
func (s storage) openService(ctx context.Context, config service.Config, archiveCache model.Size) (svc *service.Service, closeBoth func() error, err error) {
	backends, err := s.open(ctx, archiveCache, config.Log)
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
