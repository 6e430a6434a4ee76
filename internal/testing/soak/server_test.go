package soak

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"mend/internal/server/datadir"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire/sshkey"
)

var (
	long   = flag.Bool("soak", false, "run the long version of each test")
	seed   = flag.Uint64("seed", 1, "seed of the tests' random choices")
	kills  = flag.Int("kills", 0, "how often to kill the server and the nodes, instead of a few times, or 200 with -soak")
	binary = flag.String("mend", "", "the mend to test, instead of one built from this tree")
)

func scale(short, soak int) int {
	if *long {
		return soak
	}
	return short
}

func random(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

var buildDir string

func TestMain(m *testing.M) {
	defer func() { _ = os.RemoveAll(buildDir) }()
	m.Run()
}

var build = sync.OnceValues(func() (path string, err error) {
	if *binary != "" {
		return filepath.Abs(*binary)
	}
	if buildDir, err = os.MkdirTemp("", "mend-soak"); err != nil {
		return "", err
	}
	path = filepath.Join(buildDir, "mend")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "mend/cmd/mend").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
})

// A server is mend serve, as a process of its own. Its store must pass git fsck when the test ends.
type server struct {
	door
	t       *testing.T
	home    string
	data    datadir.Dir
	owner   ssh.Signer
	process *exec.Cmd
}

func serve(t *testing.T, data string) *server {
	s := &server{t: t, home: t.TempDir(), data: datadir.Dir(data)}
	s.owner = Must(sshkey.Ensure(filepath.Join(s.home, "owner")))(t)
	Check(t, os.WriteFile(filepath.Join(s.home, "owner.pub"), []byte(servicetest.PublicKey(s.owner)), 0o600))
	s.start()
	t.Cleanup(func() {
		s.kill()
		FsckStore(t, s.data.Store())
	})
	return s
}

func (s *server) command(args ...string) *exec.Cmd {
	cmd := exec.Command(Must(build())(s.t), args...)
	cmd.Dir, cmd.Env = s.home, []string{"HOME=" + s.home, "MEND_DATA=" + string(s.data)}
	return cmd
}

func (s *server) start() {
	s.t.Helper()
	log := Must(os.Create(filepath.Join(s.home, "log")))(s.t)
	defer log.Close()
	s.process = s.command("serve", "--ssh", "127.0.0.1:0", "--http", "127.0.0.1:0", "--source-allowed-hosts", "127.0.0.1",
		"--org", string(servicetest.Org), "--owner", "ada", "--owner-key", "owner.pub")
	s.process.Stderr = log
	Check(s.t, s.process.Start())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if lines := s.logged("listening"); len(lines) > 0 {
			s.door = door{lines[0].SSH, lines[0].HostKey}
			return
		}
	}
	s.kill()
	s.t.Fatalf("the server did not start:\n%s", s.log())
}

// kill sends SIGKILL, and fails the test if the server had ended by itself.
func (s *server) kill() {
	if s.process.ProcessState != nil {
		return
	}
	_, _ = s.process.Process.Kill(), s.process.Wait() // the state says how it ended
	if s.process.ProcessState.Exited() {
		s.t.Errorf("the server ended by itself:\n%s", s.log())
	}
}

func (s *server) log() []byte { return Must(os.ReadFile(filepath.Join(s.home, "log")))(s.t) }

type logLine struct {
	Msg, SSH string
	HostKey  string `json:"host_key"`
}

// logged returns the lines with this message since the last start.
func (s *server) logged(msg string) (found []logLine) {
	for text := range bytes.Lines(s.log()) {
		if line := (logLine{}); json.Unmarshal(text, &line) == nil && line.Msg == msg {
			found = append(found, line)
		}
	}
	return found
}

// check holds the data directory to mend admin check and git fsck --strict.
func (s *server) check() {
	s.t.Helper()
	if out, err := s.command("admin", "check").CombinedOutput(); err != nil {
		s.t.Fatalf("mend admin check: %v\n%s", err, out)
	}
	FsckStore(s.t, s.data.Store())
}

func (s *server) repo(folder string) string {
	return filepath.Join(s.data.Store(), string(servicetest.Org), "folders", folder+".git")
}
