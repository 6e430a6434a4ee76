package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"mend/internal/content/disk"
	"mend/internal/model"
	"mend/internal/testing/clustertest"
)

// A lab is a scratch directory with its servers. Nothing in it sees the user's home or environment.
type lab struct {
	dir, binary string
	sshd, mend  *exec.Cmd
	// Where OpenSSH listens, and where the running Mend server listens for SSH and for Prometheus.
	sshdAddress, mendAddress, metricsAddress string
	// route, if set, is the proxy through which Mend's commands connect.
	route *proxy
	// login, if set, is the variables that send Mend's commands to a node. nodes count as Mend's server while they are set.
	login []string
	nodes []*clustertest.Node

	rounds int
	// keep, if set, is where git's copies of the corpora stay between runs.
	keep    string
	corpora map[string]*corpus
	// edits counts the edits so far, so that no two are alike.
	edits               int
	peaks, tenfoldPeaks peaks
	// setAside counts the directories that discard has moved.
	setAside int
}

func (l *lab) path(parts ...string) string {
	return filepath.Join(append([]string{l.dir}, parts...)...)
}

func (l *lab) command(words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	ssh := "ssh -F " + l.path("ssh_config")
	cmd.Dir, cmd.Env = l.dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + l.path("home"), "MEND_DATA=" + l.path("data"), "RSYNC_RSH=" + ssh, "GIT_SSH_COMMAND=" + ssh,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + l.path("gitconfig"),
	}
	cmd.Env = append(cmd.Env, l.login...)
	if l.route != nil {
		cmd.Env = append(cmd.Env, "MEND_SERVER="+l.route.Addr().String())
	}
	return cmd
}

// cli returns a command of Mend's.
func (l *lab) cli(words string) []string {
	return append([]string{l.binary}, strings.Fields(words)...)
}

// run returns what a program printed.
func (l *lab) run(words ...string) []byte { return l.start(words...)() }

// start starts a program. The function that it returns waits for it, and returns what it printed.
func (l *lab) start(words ...string) func() []byte {
	var output, complaints bytes.Buffer
	cmd := l.command(words...)
	cmd.Stdout, cmd.Stderr = &output, &complaints
	check(cmd.Start())
	return func() []byte {
		err := cmd.Wait()
		expect(err == nil, "%s: %v\n%s", strings.Join(words, " "), err, &complaints)
		if usage, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage); slices.Contains(words, l.binary) {
			l.peaks.client = max(l.peaks.client, model.Size(usage.Maxrss<<10))
		}
		return output.Bytes()
	}
}

func (l *lab) write(name, content string) {
	check(os.MkdirAll(filepath.Dir(l.path(name)), 0o700))
	check(os.WriteFile(l.path(name), []byte(content), 0o600))
}

func (l *lab) remove(names ...string) {
	for _, name := range names {
		check(disk.Remove(l.path(name)))
	}
}

// discard moves directories out of the way until the run ends. A deletion leaves the file system with work, which
// would count against whichever tool came next.
func (l *lab) discard(names ...string) {
	for _, name := range names {
		l.setAside++
		if err := os.Rename(l.path(name), l.path(fmt.Sprint("discarded-", l.setAside))); !os.IsNotExist(err) {
			check(err)
		}
	}
}

func freeAddress() string {
	probe := must(net.Listen("tcp", "127.0.0.1:0"))
	defer probe.Close()
	return probe.Addr().String()
}

func portOf(address string) string {
	_, port, _ := strings.Cut(address, ":")
	return port
}

// startSSHD starts OpenSSH as the host "peer", with AES-GCM, and a HOME that holds no profile.
func (l *lab) startSSHD() {
	l.sshdAddress = freeAddress()
	port := portOf(l.sshdAddress)
	for _, key := range []string{"host_key", "user_key"} {
		l.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
	}
	l.write("gitconfig", "[user]\nname = bench\nemail = bench@example.com\n[gc]\nauto = 0\n[init]\ndefaultBranch = main\n")
	l.write("ssh_config", fmt.Sprintf("Host peer\nHostName 127.0.0.1\nPort %s\nIdentityFile %s\nIdentitiesOnly yes\nIdentityAgent none\n"+
		"UserKnownHostsFile %s\nStrictHostKeyChecking accept-new\nCiphers aes128-gcm@openssh.com\nKexAlgorithms curve25519-sha256\n", port, l.path("user_key"), l.path("known_hosts")))
	l.write("sshd_config", fmt.Sprintf("ListenAddress 127.0.0.1:%s\nHostKey %s\nAuthorizedKeysFile %s\nStrictModes no\nUsePAM no\n"+
		"PermitUserRC no\nPidFile none\nSetEnv HOME=%s\n", port, l.path("host_key"), l.path("user_key.pub"), l.dir))
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		sshd = "/usr/sbin/sshd"
	}
	l.run(sshd, "-t", "-f", l.path("sshd_config"))
	l.sshd = l.command(sshd, "-D", "-e", "-f", l.path("sshd_config"))
	check(l.sshd.Start())
	for tries := 0; tries < 50 && l.command("ssh", "-F", "ssh_config", "peer", "true").Run() != nil; tries++ {
		time.Sleep(100 * time.Millisecond)
	}
}

// restartMend starts a server with no data, and a client with no caches.
func (l *lab) restartMend() {
	l.stopMend()
	l.discard("data", "home")
	l.metricsAddress = freeAddress()
	l.mend = l.command(l.binary, "serve", "--ssh", "127.0.0.1:0", "--http", "127.0.0.1:0", "--metrics", l.metricsAddress, "--org", "bench")
	log := must(l.mend.StderrPipe())
	check(l.mend.Start())
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var line struct{ Msg, SSH string }
		if json.Unmarshal(lines.Bytes(), &line) == nil && line.Msg == "listening" {
			l.mendAddress = line.SSH
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	check(errors.New("mend serve did not start"))
}

func (l *lab) stopMend() {
	if l.mend != nil {
		l.peaks.server = max(l.peaks.server, l.serverPeak())
	}
	l.closeRoute()
	stop(l.mend)
	l.mend = nil
}

func stop(server *exec.Cmd) {
	if server != nil && server.Process != nil {
		_, _ = server.Process.Kill(), server.Wait() // it may be gone, and its status is that of the kill
	}
}

func (l *lab) close() {
	stop(l.mend)
	stop(l.sshd)
	l.remove("")
}

// closeOnSignal stops the servers and removes the scratch files if the run is interrupted.
func (l *lab) closeOnSignal() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		defer os.Exit(1)
		l.close()
	}()
}
