package clustertest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A Node is one mend serve of a Cluster. It keeps its addresses when it starts again. Its methods that start and
// end it return errors, so that any goroutine can call them, one at a time.
type Node struct {
	Name      string
	SSH, HTTP string
	// Data is the directory of its caches.
	Data string

	cluster *Cluster
	// process is nil before the first start, and after Stop or Kill.
	process *process
}

func (c *Cluster) newNode(t testing.TB, name string) *Node {
	t.Helper()
	n := &Node{Name: name, SSH: freeAddr(t), HTTP: freeAddr(t), Data: filepath.Join(c.dir, name), cluster: c}
	t.Cleanup(func() {
		if err := n.Kill(); err != nil {
			t.Errorf("%v", err)
		}
		if t.Failed() {
			lines := strings.SplitAfter(n.Log(), "\n")
			t.Logf("the end of the log of %s:\n%s", name, strings.Join(lines[max(len(lines)-40, 0):], ""))
		}
	})
	return n
}

// Start runs the node, and waits until it is ready. The balancer takes up to a second more to notice.
func (n *Node) Start() (err error) {
	if n.process != nil {
		return fmt.Errorf("%s has been started already", n.Name)
	}
	c := n.cluster
	cmd := n.AtHost(append([]string{
		"serve", "--ssh", n.SSH, "--http", n.HTTP, "--public-ssh", c.SSH, "--public-url", "http://" + c.HTTP,
		"--trusted-proxies", "127.0.0.1", "--org", "acme", "--owner", "ada", "--owner-key", c.OwnerKey + ".pub",
	}, c.flags...)...)
	n.process, err = startProcess(cmd, n.logFile(), syscall.SIGKILL, n.Ready)
	return err
}

// Running reports whether the node has a process, which may be paused.
func (n *Node) Running() bool { return n.process != nil && !n.process.hasExited() }

// Ready reports whether the node asks the balancer for connections. It waits for a node that is paused.
func (n *Node) Ready() bool { return answersOK("http://" + n.HTTP + "/readyz") }

// Stop sends SIGTERM, and waits for the node to end cleanly.
func (n *Node) Stop() error {
	stopping := n.process
	if n.process = nil; stopping == nil {
		return nil
	}
	if err := stopping.end(syscall.SIGTERM); err != nil {
		return fmt.Errorf("%s did not stop cleanly: %w", n.Name, err)
	}
	return nil
}

// Kill ends the node with SIGKILL. It is an error if the node has ended by itself.
func (n *Node) Kill() error {
	dying := n.process
	if n.process = nil; dying == nil {
		return nil
	}
	if dying.hasExited() {
		return fmt.Errorf("%s had ended by itself (%v)", n.Name, dying.exitErr)
	}
	_ = dying.end(syscall.SIGKILL)
	return nil
}

// Pause freezes the node with its connections open, as a suspended virtual machine is.
// It returns once every thread has stopped, which on a busy machine is well after the signal.
func (n *Node) Pause() error {
	if err := n.signal(syscall.SIGSTOP); err != nil {
		return err
	}
	for {
		if _, err := syscall.Wait4(n.PID(), nil, syscall.WUNTRACED, nil); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// Resume lets a paused node go on.
func (n *Node) Resume() error { return n.signal(syscall.SIGCONT) }

func (n *Node) signal(signal syscall.Signal) error {
	if n.process == nil {
		return fmt.Errorf("%s is not running", n.Name)
	}
	return n.process.cmd.Process.Signal(signal)
}

// Wipe kills the node, and deletes its disk.
func (n *Node) Wipe() error { return errors.Join(n.Kill(), os.RemoveAll(n.Data)) }

// PID is that of a node that runs.
func (n *Node) PID() int { return n.process.cmd.Process.Pid }

func (n *Node) logFile() string { return n.Data + ".log" }

// Log returns what all of the node's runs have logged.
func (n *Node) Log() string {
	text, _ := os.ReadFile(n.logFile()) // there is none before the first start
	return string(text)
}

// Command prepares a run of mend as ada that reaches this node, past the balancer.
func (n *Node) Command(args ...string) *exec.Cmd {
	return n.cluster.command(n.cluster.LoginEnv(n.SSH), args...)
}

// Mend runs Command, which must succeed, and returns its standard output.
func (n *Node) Mend(t testing.TB, args ...string) string {
	t.Helper()
	return output(t, n.Command(args...))
}

// AtHost prepares a run of mend with the node's own settings, as mend admin needs.
func (n *Node) AtHost(args ...string) *exec.Cmd {
	return n.cluster.command(append(n.cluster.Env(), "MEND_DATA="+n.Data), args...)
}
