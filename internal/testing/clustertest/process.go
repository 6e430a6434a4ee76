package clustertest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"mend/internal/testing/testenv"
)

// A watchdog is a shell that runs a script if this process ends first, however it ends. It learns of that from a pipe.
type watchdog struct {
	shell *exec.Cmd
	pipe  io.WriteCloser
}

func startWatchdog(script, arg string) (*watchdog, error) {
	shell := exec.Command("/bin/sh", "-c", "read -r _ || { "+script+"; }", "sh", arg)
	shell.Dir, shell.Env = "/", []string{"PATH=/usr/bin:/bin"}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of the reach of Ctrl+C
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &watchdog{shell, pipe}, shell.Start()
}

// dismiss ends the shell without running its script.
func (w *watchdog) dismiss() error {
	_, err := io.WriteString(w.pipe, "\n")
	return errors.Join(err, w.shell.Wait())
}

// A scratch is a directory that does not outlive this process. Unlike a test's own, it can be given to another user.
type scratch struct {
	path     string
	watchdog *watchdog
}

func newScratch(parent string) (*scratch, error) {
	path, err := os.MkdirTemp(parent, "mend-cluster-")
	if err != nil {
		return nil, err
	}
	// The pause lets the server in it end.
	dog, err := startWatchdog(`sleep 2; rm -rf "$1"`, path)
	return &scratch{path, dog}, err
}

// scratchFor returns a directory on an ordinary disk, which is removed when the test ends.
func scratchFor(t testing.TB) string {
	t.Helper()
	dir := testenv.Must(newScratch(os.TempDir()))(t)
	t.Cleanup(func() { testenv.Check(t, errors.Join(os.RemoveAll(dir.path), dir.watchdog.dismiss())) })
	return dir.path
}

// quickestDisk is a file system in memory, if there is one with room.
func quickestDisk() string {
	const inMemory, room = "/dev/shm", 4 << 30
	var stat syscall.Statfs_t
	if syscall.Statfs(inMemory, &stat) == nil && stat.Bavail*uint64(stat.Bsize) >= room {
		return inMemory
	}
	return os.TempDir()
}

// A process is one run of a server, which does not outlive this process.
type process struct {
	cmd     *exec.Cmd
	logFile string
	// exitErr may be read once exited is closed.
	exited  chan struct{}
	exitErr error
}

// startProcess appends the command's output to logFile, and waits until it is ready.
// The signal abort must end it and its children at once.
func startProcess(cmd *exec.Cmd, logFile string, abort syscall.Signal, ready func() bool) (*process, error) {
	log, err := os.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true // so that Ctrl+C leaves the order of stopping to this process
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	dog, err := startWatchdog(fmt.Sprintf(`kill -%d "$1"`, abort), strconv.Itoa(cmd.Process.Pid))
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Signal(abort), cmd.Wait())
	}
	p := &process{cmd: cmd, logFile: logFile, exited: make(chan struct{})}
	go func() {
		p.exitErr = errors.Join(cmd.Wait(), dog.dismiss())
		close(p.exited)
	}()
	if !testenv.Eventually(func() bool { return p.hasExited() || ready() }) || p.hasExited() {
		return nil, fmt.Errorf("%s did not start (%v):\n%s", cmd.Path, p.end(abort), p.log())
	}
	return p, nil
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// end sends a signal, waits for the process, and returns how it ended.
func (p *process) end(signal syscall.Signal) error {
	// It may be gone already, or paused.
	_ = p.cmd.Process.Signal(signal)
	_ = p.cmd.Process.Signal(syscall.SIGCONT)
	if !testenv.Eventually(p.hasExited) {
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
	return p.exitErr
}

func (p *process) log() string {
	text, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
