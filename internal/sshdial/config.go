package sshdial

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/kevinburke/ssh_config"

	"mend/internal/model"
)

// What a server has when neither its address nor ~/.ssh/config says otherwise.
const (
	defaultPort = "2222"
	defaultUser = "mend"
)

// A target is an Address with what ~/.ssh/config says about it.
type target struct {
	user string
	// addr is HOST:PORT for the network, and knownAs the same for known_hosts.
	addr, knownAs string
	// proxy is the keyword that asks for a proxy, if one does.
	proxy          string
	identities     []string
	identitiesOnly bool
	agentSocket    string
	knownHosts     []string
	// strict forbids trusting a host key at first sight.
	strict bool
}

func resolve(ctx context.Context, server Address) (target, error) {
	config, err := loadConfig(ctx, server)
	if err != nil {
		return target{}, model.Invalid.Errorf("cannot read ~/.ssh/config: %v", err).
			WithHint("correct it, or set MEND_SSH_COMMAND to connect through a program that can")
	}
	get := func(keyword string) string {
		value, _ := config.Get(server.Host, keyword) // it fails only on a node type that its parser never makes
		return value
	}
	isYes := func(keyword string) bool {
		return strings.EqualFold(get(keyword), "yes") || strings.EqualFold(get(keyword), "true")
	}

	host := strings.NewReplacer("%%", "%", "%h", server.Host).Replace(cmp.Or(get("HostName"), "%h"))
	port := cmp.Or(get("Port"), defaultPort)
	if server.Port != 0 {
		port = strconv.Itoa(int(server.Port))
	}
	if _, ok := parsePort(port); !ok {
		return target{}, model.Invalid.Errorf("~/.ssh/config gives %s the port %q", server.Host, port).WithHint("use a port from 1 to 65535")
	}
	t := target{
		user:           cmp.Or(string(server.Org), get("User"), defaultUser),
		addr:           net.JoinHostPort(host, port),
		identitiesOnly: isYes("IdentitiesOnly"),
		strict:         isYes("StrictHostKeyChecking"),
	}
	t.knownAs = strings.ToLower(t.addr)
	if alias := get("HostKeyAlias"); alias != "" {
		t.knownAs = net.JoinHostPort(alias, "22") // known_hosts writes port 22 as no port, and an alias has none
	}
	for _, keyword := range []string{"ProxyJump", "ProxyCommand"} {
		if !isOff(get(keyword)) {
			t.proxy = keyword
		}
	}

	tokens := strings.NewReplacer("%%", "%", "%d", "~", "%h", host, "%n", server.Host, "%p", port, "%r", t.user, "%u", os.Getenv("USER"))
	paths := func(values ...string) (paths []string) {
		for _, value := range values {
			if path := inHome(tokens.Replace(os.ExpandEnv(value))); !isOff(path) {
				paths = append(paths, path)
			}
		}
		return paths
	}
	identities, _ := config.GetAll(server.Host, "IdentityFile") // as for Get
	t.identities = paths(identities...)
	t.knownHosts = paths(append(
		splitPaths(cmp.Or(get("UserKnownHostsFile"), "~/.ssh/known_hosts ~/.ssh/known_hosts2")),
		splitPaths(cmp.Or(get("GlobalKnownHostsFile"), "/etc/ssh/ssh_known_hosts"))...)...)
	socket := get("IdentityAgent")
	if socket == "" || socket == "SSH_AUTH_SOCK" {
		t.agentSocket = os.Getenv("SSH_AUTH_SOCK")
	} else {
		t.agentSocket = cmp.Or(paths(socket)...)
	}
	return t, nil
}

func isOff(value string) bool { return value == "" || strings.EqualFold(value, "none") }

// pathStart finds where the next path of a list begins. Quotes are no guide: the parser strips the
// outer pair, and ssh -G prints none.
var pathStart = regexp.MustCompile(`"? +"?([/~%$])`)

func splitPaths(value string) []string {
	return strings.Split(pathStart.ReplaceAllString(strings.Trim(value, `"`), "\n$1"), "\n")
}

// inHome expands a leading ~. Without a HOME, such a path comes back empty.
func inHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path
	}
	if home := os.Getenv("HOME"); home != "" {
		return filepath.Join(home, rest)
	}
	return ""
}

// beyondLibrary finds what ssh_config refuses or misreads: most Match criteria, and Includes, for
// which it ignores HOME.
var beyondLibrary = regexp.MustCompile(`(?im)^\s*(match|include)[\s=]`)

func loadConfig(ctx context.Context, server Address) (*ssh_config.Config, error) {
	path := inHome("~/.ssh/config")
	text, err := os.ReadFile(path)
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	if beyondLibrary.Match(text) {
		if ssh, err := exec.LookPath("ssh"); err == nil {
			if text, err = evaluate(ctx, ssh, path, server); err != nil {
				return nil, err
			}
		}
	}
	return ssh_config.Decode(strings.NewReader(strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\t", " ").Replace(string(text))))
}

// isAbsent includes what cannot be reached: a service's HOME is often another user's, or /dev/null.
func isAbsent(err error) bool {
	if failed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrPermission) {
		_, err := os.Lstat(failed.Path)
		return err != nil
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// evaluate has OpenSSH work out a configuration for one server, without connecting.
func evaluate(ctx context.Context, ssh, config string, server Address) ([]byte, error) {
	// The first value that ssh reads wins, so a wrapper is the only place for defaults that differ from its own.
	wrapper, err := os.CreateTemp("", "mend-ssh-config-*")
	if err != nil {
		return nil, err
	}
	defer os.Remove(wrapper.Name())
	_, err = fmt.Fprintf(wrapper, "Include %q\nHost *\nPort %s\nUser %s\nIdentityFile none\nUserKnownHostsFile %q %q\n",
		config, defaultPort, defaultUser, inHome("~/.ssh/known_hosts"), inHome("~/.ssh/known_hosts2"))
	if err := cmp.Or(err, wrapper.Close()); err != nil {
		return nil, err
	}
	out, err := exec.CommandContext(ctx, ssh, append([]string{"-G", "-F", wrapper.Name()}, destination(server)...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, errors.New(string(bytes.TrimSpace(bytes.ReplaceAll(exit.Stderr, []byte("\r"), nil))))
	}
	// The output is itself a configuration, apart from a first line that repeats the name.
	return regexp.MustCompile(`(?m)^host .*\n`).ReplaceAll(out, nil), err
}

// destination is the last of ssh's options, and the host.
func destination(server Address) (args []string) {
	if server.Org != "" {
		args = append(args, "-l", string(server.Org))
	}
	if server.Port != 0 {
		args = append(args, "-p", strconv.Itoa(int(server.Port)))
	}
	return append(args, server.Host)
}
