// Package servicetest runs a real service in a scratch directory, for the tests of the service and its doors.
package servicetest

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/server/admin"
	"mend/internal/server/backend"
	"mend/internal/server/datadir"
	"mend/internal/service"
	"mend/internal/testing/clustertest"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
	"mend/internal/wire/sshkey"
)

// Org is the organization that a Server starts with.
const Org model.Name = "acme"

const archiveCache = 1 << 30

// A Server is a service with one organization, which Owner owns. When the test ends, every repository
// must pass git fsck --strict.
type Server struct {
	*service.Service
	Config   service.Config
	Backends backend.Set
	Owner    Person
	// Cluster and Storage are nil on one machine.
	Cluster *backend.Cluster
	Storage *clustertest.Storage

	t    testing.TB
	disk gitstore.Disk
	// ahead is how many nanoseconds the service's clock is ahead of the real one.
	ahead *atomic.Int64
}

// A Person is an account with its key.
type Person struct {
	service.Actor
	Key ssh.Signer
}

// Start opens a new service: on one machine, or on a cluster if MEND_TEST_BACKEND=cluster. Each option may change its configuration.
func Start(t testing.TB, options ...func(*service.Config)) *Server {
	t.Helper()
	if clustertest.Selected() {
		return StartCluster(t, options...)
	}
	return StartOn(t, func(datadir.Dir) gitstore.Disk { return gitstore.RealDisk{} }, options...)
}

// StartOn opens a new service on one machine, with the disk through which the store of a data directory writes.
func StartOn(t testing.TB, disk func(datadir.Dir) gitstore.Disk, options ...func(*service.Config)) *Server {
	t.Helper()
	s := newServer(t, options)
	s.run(func() (func() error, error) {
		unlock, err := s.Config.Data.Lock()
		s.disk = disk(s.Config.Data)
		return unlock, err
	})
	s.setUp()
	return s
}

func newServer(t testing.TB, options []func(*service.Config)) *Server {
	s := &Server{t: t, ahead: new(atomic.Int64), Config: service.Config{
		Data: datadir.Dir(t.TempDir()), Log: slog.New(slog.DiscardHandler), Tenancy: model.SingleTenant,
		PublicURL: "http://127.0.0.1:8080", PublicSSH: "127.0.0.1:2222",
	}}
	for _, option := range options {
		option(&s.Config)
	}
	return s
}

// run takes the lock of the server's directory, and keeps the server open until the test ends.
func (s *Server) run(lock func() (unlock func() error, err error)) {
	s.t.Helper()
	unlock := testenv.Must(lock())(s.t)
	testenv.Check(s.t, s.Reopen())
	s.t.Cleanup(func() {
		testenv.Check(s.t, s.Close())
		testenv.Check(s.t, unlock())
		testenv.FsckStore(s.t, s.Config.Data.Store())
	})
}

func (s *Server) setUp() {
	s.t.Helper()
	key := NewKey(s.t)
	testenv.Must(s.SetUp(s.t.Context(), Org, "ada", PublicKey(key)))(s.t)
	s.Owner = s.SignIn(Org, key)
}

// Open opens a data directory that exists. The caller closes the server, which has no Owner.
func Open(t testing.TB, disk gitstore.Disk, config service.Config) (*Server, error) {
	s := &Server{t: t, Config: config, disk: disk, ahead: new(atomic.Int64)}
	return s, s.Reopen()
}

// Reopen opens a server that is closed, with its Config as it is now.
func (s *Server) Reopen() (err error) {
	if s.Cluster == nil {
		s.Backends, err = backend.Open(s.t.Context(), s.Config.Data, s.disk, archiveCache)
	} else {
		s.Backends, err = backend.OpenNode(s.t.Context(), *s.Cluster, s.Config.Data, s.disk, archiveCache, s.Config.Log)
	}
	if err != nil {
		return err
	}
	s.Backends.Now = func() time.Time { return time.Now().UTC().Add(time.Duration(s.ahead.Load())) }
	if s.Service, err = service.Open(s.t.Context(), s.Config, s.Backends); err != nil {
		return errors.Join(err, s.Backends.Close())
	}
	return nil
}

// Close closes the service and its back ends.
func (s *Server) Close() error {
	s.Service.Close()
	return s.Backends.Close()
}

// Restart closes the service and opens its data directory again.
func (s *Server) Restart() {
	s.t.Helper()
	testenv.Check(s.t, s.Close())
	testenv.Check(s.t, s.Reopen())
}

// Advance moves the service's clock forward.
func (s *Server) Advance(by time.Duration) { s.ahead.Add(int64(by)) }

// Administer runs one of the operator's operations.
func Administer[Req, Reply any](ctx context.Context, svc *service.Service, op wire.Op[Req, Reply], req Req) (Reply, error) {
	server := &client.Client{Dial: admin.InProcess(svc)}
	defer server.Close()
	return client.Call(ctx, server, op, req)
}

// SignIn returns the person whose key this is.
func (s *Server) SignIn(org model.Name, key ssh.Signer) Person {
	s.t.Helper()
	credential := testenv.Must(s.FindKey(s.t.Context(), string(org), key.PublicKey()))(s.t)
	return Person{testenv.Must(s.Identify(s.t.Context(), credential))(s.t), key}
}

// Join adds a person to the organization. It hides the use case of that name.
func (s *Server) Join(name model.Name, role model.Role) Person {
	s.t.Helper()
	key := NewKey(s.t)
	testenv.Must(service.Call(s.t.Context(), s.Service, s.Owner.Actor, wire.AddMember, wire.NewMember{Name: name, Role: role, Key: PublicKey(key)}))(s.t)
	return s.SignIn(Org, key)
}

// Files maps paths to content.
type Files map[model.Path]string

// Fill makes a folder hold exactly these files, and creates it if need be.
func (s *Server) Fill(name model.Name, files Files) model.Outcome {
	s.t.Helper()
	return testenv.Must(s.Push(s.Owner, wire.PushRequest{SourceRef: Folder(name), Create: true, Replace: true}, Edits(files)...))(s.t)
}

// Push sends edits to an empty listing, as a client does.
func (s *Server) Push(who Person, req wire.PushRequest, edits ...wire.Edit) (model.Outcome, error) {
	push, err := s.BeginPush(s.t.Context(), who.Actor, req)
	if err != nil {
		return model.Outcome{}, err
	}
	defer push.Close(s.t.Context())
	for _, edit := range edits {
		if err := push.Add(edit); err != nil {
			return model.Outcome{}, err
		}
	}
	return push.Finish(s.t.Context(), End(edits...))
}

// End returns the record that ends these edits to an empty listing.
func End(edits ...wire.Edit) wire.PushEnd {
	end := wire.PushEnd{Edits: len(edits), FromEmpty: true}
	for _, edit := range edits {
		end.Bytes += int64(len(edit.Entry))
	}
	return end
}

// Edit puts one file.
func Edit(path model.Path, content string) wire.Edit {
	return wire.Edit{
		Path: path, Node: object.Node{Mode: object.ModeFile, ID: object.Hash(object.TypeBlob, []byte(content))},
		Entry: object.AppendEntry(nil, object.TypeBlob, []byte(content)),
	}
}

// Edits puts each file.
func Edits(files Files) (edits []wire.Edit) {
	for path, content := range files {
		edits = append(edits, Edit(path, content))
	}
	return edits
}

// Folder picks a folder.
func Folder(name model.Name) model.SourceRef { return model.SourceRef{Kind: model.Folder, Name: name} }

// NewKey returns a new SSH key.
func NewKey(t testing.TB) ssh.Signer {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	testenv.Check(t, err)
	return testenv.Must(ssh.NewSignerFromKey(private))(t)
}

// PublicKey returns the text of a key's .pub file.
func PublicKey(key ssh.Signer) string { return sshkey.Format(key.PublicKey(), "") }
