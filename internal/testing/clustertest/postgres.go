package clustertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"mend/internal/testing/testenv"
)

// DatabasePassword is in the URL of every database, so a test can look for it in logs and errors.
const DatabasePassword = "fake-database-password"

// A Postgres is a PostgreSQL server. As with a hosted one, the user in its URLs owns the database and is no superuser,
// and text sorts as in English and not by bytes.
type Postgres struct {
	programs, dir, addr string
	settings            []string
	// user is nil unless the tests run as root, which PostgreSQL refuses.
	user      *syscall.Credential
	process   *process
	databases atomic.Int64
}

// StartPostgres starts a server for this test alone, which syncs to disk. Each setting is NAME=VALUE.
func StartPostgres(t testing.TB, settings ...string) *Postgres {
	t.Helper()
	p := testenv.Must(startPostgres(postgresPrograms(t), scratchFor(t), settings...))(t)
	t.Cleanup(p.Crash)
	return p
}

// postgresPrograms returns the directory of initdb and postgres, which Debian keeps off the PATH.
func postgresPrograms(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 { // the pattern is valid
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(testenv.Need(t, "initdb"))
}

func startPostgres(programs, dir string, settings ...string) (p *Postgres, err error) {
	p = &Postgres{programs: programs, dir: dir, settings: settings}
	if p.addr, err = testenv.FreeAddr(); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		if p.user, err = giveToNobody(dir); err != nil {
			return nil, err
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "password"), []byte(DatabasePassword), 0o644); err != nil {
		return nil, err
	}
	// SCRAM would spend more on each connection than most tests do on their queries.
	initdb := p.command("initdb", "--pgdata=data", "--username=postgres", "--pwfile=password", "--auth=md5", "--no-sync",
		"--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US")
	if out, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, out)
	}
	if err := p.start(); err != nil {
		return nil, err
	}
	return p, p.administer("CREATE ROLE mend LOGIN PASSWORD '" + DatabasePassword + "'")
}

func giveToNobody(dir string) (*syscall.Credential, error) {
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.programs, program), args...)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "HOME=" + p.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.user}
	return cmd
}

func (p *Postgres) start() error {
	host, port, err := net.SplitHostPort(p.addr)
	if err != nil {
		return err
	}
	args := []string{"-D", "data", "-h", host, "-p", port, "-k", "", "-c", "max_connections=400", "-c", "max_wal_size=256MB"}
	for _, setting := range p.settings {
		args = append(args, "-c", setting)
	}
	started, err := startProcess(p.command("postgres", args...), filepath.Join(p.dir, "log"), syscall.SIGQUIT, func() bool {
		return p.administer("SELECT 1") == nil
	})
	if err == nil {
		p.process = started
	}
	return err
}

func (p *Postgres) url(user, database string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", user, DatabasePassword, p.addr, database)
}

// SuperuserURL is for reading the server's statistics.
func (p *Postgres) SuperuserURL() string { return p.url("postgres", "postgres") }

func (p *Postgres) administer(statement string) error {
	_, err := query(p.SuperuserURL(), statement)
	return err
}

// Query runs statements on a connection of their own, and returns the rows of the last as text.
func Query(t testing.TB, databaseURL, statements string) [][]string {
	t.Helper()
	return testenv.Must(query(databaseURL, statements))(t)
}

func query(databaseURL, statements string) ([][]string, error) {
	ctx := context.Background() // a test's own has ended by the time of its cleanup
	conn, err := pgconn.Connect(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, statements).ReadAll()
	if err != nil || len(results) == 0 {
		return nil, err
	}
	var rows [][]string
	for _, fields := range results[len(results)-1].Rows {
		row := make([]string, len(fields))
		for i, field := range fields {
			row[i] = string(field)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// dumpTables returns the rows of each table, with every value's bytes as they were stored.
func dumpTables(databaseURL string) (map[string][]byte, error) {
	tables, err := query(databaseURL, "SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = 'public'")
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	dump := map[string][]byte{}
	for _, table := range tables {
		var rows bytes.Buffer
		if _, err := conn.CopyTo(ctx, &rows, "COPY "+table[0]+" TO STDOUT (FORMAT binary)"); err != nil {
			return nil, err
		}
		dump[table[0]] = rows.Bytes()
	}
	return dump, nil
}

// NewDatabase returns the URL of an empty database, which is dropped when the test ends.
func (p *Postgres) NewDatabase(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("mend", p.databases.Add(1))
	testenv.Check(t, p.administer("CREATE DATABASE "+name+" OWNER mend"))
	t.Cleanup(func() {
		if !p.process.hasExited() {
			testenv.Check(t, p.administer("DROP DATABASE "+name+" WITH (FORCE)"))
		}
	})
	return p.url("mend", name)
}

// Stop shuts the server down in good order, and ends its connections.
func (p *Postgres) Stop(t testing.TB) {
	t.Helper()
	testenv.Check(t, p.process.end(syscall.SIGINT))
}

// Crash ends the server at once, so that its next start has to recover from its log.
func (p *Postgres) Crash() { _ = p.process.end(syscall.SIGQUIT) }

// Start starts a server that has stopped or crashed, at the same address.
func (p *Postgres) Start(t testing.TB) {
	t.Helper()
	testenv.Check(t, p.start())
}

// Restart is Stop and then Start.
func (p *Postgres) Restart(t testing.TB) {
	t.Helper()
	p.Stop(t)
	p.Start(t)
}
