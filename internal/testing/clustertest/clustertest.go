// Package clustertest runs what a cluster stands on, on loopback: PostgreSQL, MinIO, HAProxy and the nodes themselves.
//
// Most tests need only NewDatabase and NewBucket. These share one PostgreSQL and one MinIO, which start at their first
// use, skip syncing where they can, and end with the test binary, even if it is killed. A test that restarts or times a
// server starts its own, with StartPostgres or StartMinIO.
package clustertest

import (
	"os"
	"sync"
	"testing"

	"mend/internal/testing/testenv"
)

// Selected reports whether MEND_TEST_BACKEND asks for the service's tests and the scripts to run on a cluster.
func Selected() bool { return selected }

// It is read at the start, because tests clear the MEND_ variables.
var selected = os.Getenv("MEND_TEST_BACKEND") == "cluster"

// NewDatabase returns the URL of an empty database, which is dropped when the test ends.
func NewDatabase(t testing.TB) string {
	t.Helper()
	programs := postgresPrograms(t)
	server := sharedPostgres.get(t, func(dir *scratch) (*Postgres, error) { return startPostgres(programs, dir.path, "fsync=off") })
	return server.NewDatabase(t)
}

// NewBucket returns an empty prefix of a bucket, which is emptied when the test ends.
func NewBucket(t testing.TB) Bucket {
	t.Helper()
	program := testenv.Need(t, "minio")
	server := sharedMinIO.get(t, func(dir *scratch) (*MinIO, error) { return startMinIO(program, dir.path) })
	return server.NewBucket(t)
}

var (
	sharedPostgres shared[*Postgres]
	sharedMinIO    shared[*MinIO]
)

// A shared is a server that all the tests of a binary use.
type shared[Server any] struct {
	once   sync.Once
	dir    *scratch
	server Server
	err    error
}

func (s *shared[Server]) get(t testing.TB, start func(*scratch) (Server, error)) Server {
	t.Helper()
	s.once.Do(func() {
		if s.dir, s.err = newScratch(quickestDisk()); s.err == nil {
			s.server, s.err = start(s.dir)
		}
	})
	testenv.Check(t, s.err)
	return s.server
}
