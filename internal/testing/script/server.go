package script

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/crypto/ssh"

	"mend/internal/testing/testenv"
)

// A scriptServer is what one serve command started: a process, or the nodes of a cluster with their balancers.
type scriptServer struct {
	processes []*serverProcess
	balancers []net.Listener
}

// A serverProcess is one run of mend serve.
type serverProcess struct {
	process *os.Process
	ready   readyLine
	logFile string
	// logStart is where this run's lines begin.
	logStart int64
	// exitErr may be read once exited is closed.
	exited  chan struct{}
	exitErr error
}

type addresses struct {
	SSH  string `json:"ssh"`
	HTTP string `json:"http"`
}

type readyLine struct {
	addresses
	Msg     string `json:"msg"`
	HostKey string `json:"host_key"`
}

func dataDir(ts *testscript.TestScript) string { return ts.MkAbs(ts.Getenv("MEND_DATA")) }

// withDefaults adds each flag, with its value, that is not there yet.
func withDefaults(flags []string, defaults ...[]string) []string {
	for _, flag := range defaults {
		if !slices.Contains(flags, flag[0]) {
			flags = append(flags, flag...)
		}
	}
	return flags
}

func cmdServe(ts *testscript.TestScript, flags []string) {
	s := scriptOf(ts)
	if s.server != nil {
		ts.Fatalf("a server is running already")
	}
	s.server = &scriptServer{}
	flags, plain := cutFlag(flags, "-plain")
	flags, oneNode := cutFlag(flags, "-one-node")
	if !plain {
		flags = withDefaults(flags, []string{"--org", "acme"}, []string{"--owner", "ada"})
	}
	data := dataDir(ts)
	public := addresses{SSH: cmp.Or(ts.Getenv("SSH_ADDR"), freeAddr(ts)), HTTP: cmp.Or(ts.Getenv("HTTP_ADDR"), freeAddr(ts))}
	if ts.Getenv("MEND_DATABASE_URL") == "" || oneNode {
		public = s.startProcess(ts, data, withDefaults(flags, []string{"--ssh", public.SSH}, []string{"--http", public.HTTP})).ready.addresses
	} else {
		s.startCluster(ts, public, flags, data, secondNode(data))
	}
	first := s.server.processes[0]
	ts.Setenv("SSH_ADDR", public.SSH)
	ts.Setenv("SSH_PORT", portOf(ts, public.SSH))
	ts.Setenv("HTTP_ADDR", public.HTTP)
	ts.Setenv("HOST_KEY", first.ready.HostKey)
	ts.Setenv("SERVER_PID", strconv.Itoa(first.process.Pid))
}

// startProcess adds a process to the script's server, and waits until it listens.
func (s *script) startProcess(ts *testscript.TestScript, data string, flags []string) *serverProcess {
	s.dataDirs[data] = true
	p := runServe(ts, flags)
	s.server.processes = append(s.server.processes, p)
	found := testenv.Eventually(func() bool {
		for line := range bytes.Lines(p.log()) {
			if json.Unmarshal(line, &p.ready) == nil && p.ready.Msg == "listening" {
				return true
			}
		}
		return p.hasExited()
	})
	if !found || p.ready.Msg != "listening" {
		ts.Fatalf("the server did not start:\n%s", p.log())
	}
	return p
}

func runServe(ts *testscript.TestScript, flags []string) *serverProcess {
	// Only a child process can tell all that the script's environment now holds.
	ts.Check(ts.Exec("env", "-0"))
	cmd := exec.Command(cmp.Or(ts.Getenv("SERVER_PROGRAM"), "mend"), append([]string{"serve"}, flags...)...)
	cmd.Env = strings.Split(strings.TrimSuffix(ts.ReadFile("stdout"), "\x00"), "\x00")
	cmd.Dir = ts.MkAbs(".")

	log, err := os.OpenFile(filepath.Join(ts.Getenv("WORK"), "server.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	ts.Check(err)
	defer log.Close()
	info, err := log.Stat()
	ts.Check(err)
	cmd.Stdout, cmd.Stderr = log, log
	ts.Check(cmd.Start())
	server := &serverProcess{process: cmd.Process, logFile: log.Name(), logStart: info.Size(), exited: make(chan struct{})}
	go func() {
		server.exitErr = cmd.Wait()
		close(server.exited)
	}()
	return server
}

func cmdStopServer(ts *testscript.TestScript, args []string) {
	s := scriptOf(ts)
	server := s.server
	if s.server = nil; server == nil {
		ts.Fatalf("no server is running")
	}
	if _, kill := cutFlag(args, "-kill"); kill {
		server.kill()
		return
	}
	ts.Check(server.stop())
}

func (s *scriptServer) stop() (err error) {
	s.closeBalancers()
	for _, p := range s.processes {
		err = errors.Join(err, p.stop())
	}
	return err
}

func (s *scriptServer) kill() {
	s.closeBalancers()
	for _, p := range s.processes {
		p.kill()
	}
}

func (s *scriptServer) closeBalancers() {
	for _, listener := range s.balancers {
		_ = listener.Close()
	}
}

func (s *serverProcess) log() []byte {
	text, _ := os.ReadFile(s.logFile) // a script may remove it
	return text[min(s.logStart, int64(len(text))):]
}

func (s *serverProcess) hasExited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// stop also reports a crash or a data race, since both show in the exit status.
func (s *serverProcess) stop() error {
	_ = s.process.Signal(syscall.SIGTERM) // it may be gone already
	if !testenv.Eventually(s.hasExited) {
		s.kill()
	}
	if s.exitErr != nil {
		return fmt.Errorf("the server did not stop cleanly: %w\n%s", s.exitErr, s.log())
	}
	return nil
}

func (s *serverProcess) kill() {
	_ = s.process.Kill() // it may be gone already
	<-s.exited
}

func cmdCutProxy(ts *testscript.TestScript, args []string) {
	step, err := strconv.ParseInt(args[0], 10, 64)
	ts.Check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Defer(func() { _ = listener.Close() })
	ts.Setenv("PROXY_ADDR", listener.Addr().String())
	target := ts.Getenv("SSH_ADDR")
	go func() {
		for limit := step; ; limit += step {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, target, limit)
		}
	}()
}

// relay hangs up on both sides once the client has sent limit bytes.
func relay(client net.Conn, target string, limit int64) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	_, _ = io.CopyN(server, client, limit)
}

func cmdKeygen(ts *testscript.TestScript, args []string) {
	file := ts.MkAbs(args[0])
	_, key, err := ed25519.GenerateKey(nil)
	ts.Check(err)
	private, err := ssh.MarshalPrivateKey(key, "")
	ts.Check(err)
	public, err := ssh.NewPublicKey(key.Public())
	ts.Check(err)
	ts.Check(os.MkdirAll(filepath.Dir(file), 0o700))
	ts.Check(os.WriteFile(file, pem.EncodeToMemory(private), 0o600))
	ts.Check(os.WriteFile(file+".pub", ssh.MarshalAuthorizedKey(public), 0o600))
}

func memberKey(ts *testscript.TestScript, name string) string {
	return filepath.Join(ts.Getenv("WORK"), "keys", name)
}

func cmdAddMember(ts *testscript.TestScript, args []string) {
	key := memberKey(ts, args[0])
	cmdKeygen(ts, []string{key})
	ts.Check(ts.Exec("mend", append([]string{"member", "add", "--key", key + ".pub"}, args...)...))
}

func cmdAs(ts *testscript.TestScript, args []string) {
	name, home := args[0], filepath.Join(ts.Getenv("WORK"), "home")
	var server, identity, hostKey string
	if name != "ada" {
		home += "-" + name
		server, identity, hostKey = "acme@"+ts.Getenv("SSH_ADDR"), memberKey(ts, name), ts.Getenv("HOST_KEY")
	}
	ts.Check(os.MkdirAll(home, 0o700))
	ts.Setenv("HOME", home)
	ts.Setenv("USER", name)
	ts.Setenv("MEND_SERVER", server)
	ts.Setenv("MEND_IDENTITY", identity)
	ts.Setenv("MEND_HOST_KEY", hostKey)
}
