package clustertest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"mend/internal/testing/testenv"
)

// The lines of the manual's configuration that hold an address. A server's line is the pattern for all in its section.
var (
	webBind   = regexp.MustCompile(`(?m)^\tbind :443 .*$`)
	sshBind   = regexp.MustCompile(`(?m)^\tbind :2222$`)
	webServer = regexp.MustCompile(`(?m)(?:^\tserver node\d \S+:8080(.*)\n)+`)
	sshServer = regexp.MustCompile(`(?m)(?:^\tserver node\d \S+:2222(.*)\n)+`)
	nodeName  = regexp.MustCompile(`node\d`)
)

// haproxyConfig is docs/deploy/haproxy.cfg with this cluster's addresses, and without TLS.
func (c *Cluster) haproxyConfig(t testing.TB) string {
	t.Helper()
	config := string(testenv.Must(os.ReadFile(filepath.Join(moduleRoot(t), "docs", "deploy", "haproxy.cfg")))(t))
	replace := func(lines *regexp.Regexp, with func(match []string) string) {
		match := lines.FindStringSubmatch(config)
		if match == nil {
			t.Fatalf("haproxy.cfg has no line like %s", lines)
		}
		config = strings.Replace(config, match[0], with(match), 1)
	}
	servers := func(addr func(*Node) string) func([]string) string {
		return func(match []string) (lines string) {
			for _, node := range c.Nodes {
				lines += fmt.Sprintf("\tserver %s %s%s\n", node.Name, addr(node), nodeName.ReplaceAllString(match[1], node.Name))
			}
			return lines
		}
	}
	replace(webBind, func([]string) string { return "\tbind " + c.HTTP })
	replace(sshBind, func([]string) string { return "\tbind " + c.SSH })
	replace(webServer, servers(func(n *Node) string { return n.HTTP }))
	replace(sshServer, servers(func(n *Node) string { return n.SSH }))
	return config
}

func (c *Cluster) startHAProxy(t testing.TB) {
	t.Helper()
	config := filepath.Join(c.dir, "haproxy.cfg")
	testenv.Check(t, os.WriteFile(config, []byte(c.haproxyConfig(t)), 0o600))
	cmd := exec.Command(testenv.Need(t, "haproxy"), "-db", "-f", config)
	cmd.Env = []string{}
	balancer := testenv.Must(startProcess(cmd, filepath.Join(c.dir, "haproxy.log"), syscall.SIGKILL, func() bool {
		conn, err := net.Dial("tcp", c.HTTP)
		return err == nil && conn.Close() == nil
	}))(t)
	t.Cleanup(func() { _ = balancer.end(syscall.SIGKILL) })
}

func moduleRoot(t testing.TB) string {
	t.Helper()
	for dir := testenv.Must(os.Getwd())(t); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("run this inside Mend's source tree")
	return ""
}
