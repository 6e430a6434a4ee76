package webtest_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"golang.org/x/crypto/ssh"

	"mend/internal/service"
	"mend/internal/testing/servicetest"
	"mend/internal/testing/ssotest"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
	"mend/sshd"
	"mend/webui/webtest"
)

func furnishDevice(browser, *webtest.Site, service.Actor) []string { return []string{wire.DevicePath} }

// A laptop runs the built program in a home of its own.
type laptop struct {
	t             *testing.T
	program, home string
}

func newLaptop(t *testing.T) laptop {
	l := laptop{t, filepath.Join(t.TempDir(), "mend"), t.TempDir()}
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", l.program, "mend/cmd/mend").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return l
}

func (l laptop) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.t.Context(), program, args...)
	cmd.Dir, cmd.Env = l.home, []string{"HOME=" + l.home, "USER=grace", "PATH=" + filepath.Dir(l.program) + ":" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

// says runs a line of shell, and checks what it prints.
func (l laptop) says(line string, texts ...string) {
	l.t.Helper()
	out, _ := l.command("sh", "-c", line+`; echo "status $?"`).CombinedOutput()
	l.printed(line, string(out), texts)
}

func (l laptop) printed(line, out string, texts []string) {
	l.t.Helper()
	l.t.Logf("$ %s\n%s", line, out)
	for _, text := range texts {
		if !strings.Contains(out, text) {
			l.t.Errorf("%s did not print %q", line, text)
		}
	}
}

// login starts mend login, and returns the page and the code that it shows. finish waits for it, and checks what it printed.
func (l laptop) login(args ...string) (page, code string, finish func(texts ...string)) {
	l.t.Helper()
	cmd := l.command(l.program, append([]string{"login"}, args...)...)
	out := bufio.NewReader(testenv.Must(cmd.StdoutPipe())(l.t))
	cmd.Stderr = cmd.Stdout
	testenv.Check(l.t, cmd.Start())
	first, _ := out.ReadString('\n')
	shown := regexp.MustCompile(`(http\S+) .* ([A-Z]{4}-[A-Z]{4})`).FindStringSubmatch(first)
	if shown == nil {
		l.t.Fatalf("mend login printed %q", first)
	}
	return shown[1], shown[2], func(texts ...string) {
		l.t.Helper()
		rest := testenv.Must(io.ReadAll(out))(l.t)
		_ = cmd.Wait() // its status is among the texts
		l.printed("mend login", first+string(rest)+cmd.ProcessState.String(), texts)
	}
}

// startWithSSH returns a company that serves SSH too, and the port of that. The server runs in the test, which can move its clock.
func startWithSSH(t *testing.T) (_ company, port string) {
	listener, hostKey := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t), servicetest.NewKey(t)
	c := startCompany(t, func(c *service.Config) {
		c.PublicSSH, c.HostKey = listener.Addr().String(), ssh.FingerprintSHA256(hostKey.PublicKey())
	})
	door := sshd.New(c.Service, hostKey, c.Config.Log)
	go func() { _ = door.Serve(listener) }()
	t.Cleanup(func() { door.Shutdown(context.Background()) })
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return c, port
}

func TestATerminalSignsInLapsesAndIsRenewedInChromium(t *testing.T) {
	testenv.Need(t, "ssh")
	c, port := startWithSSH(t)
	l := newLaptop(t)
	b := browser{t, startBrowser(t)}
	axe, checked := loadAxe(b), 970
	check := func(texts ...string) {
		t.Helper()
		b.sees(texts...)
		checked++
		b.audit(axe, texts[0], checked)
		b.do(chromedp.EmulateViewport(1180, 900))
	}
	typeCode := func(code string) { b.load(fill("[name=code]", code), press("Continue")) }
	c.linkOwner()
	c.set(func(sso *wire.NewSSO) { sso.OwnerGroup = "admins" })
	c.Fill("docs", servicetest.Files{"a.md": "a\n"})
	grace := ssotest.Employee("grace", "admins")

	// Someone with no account and no key joins, all from one command.
	page, code, finish := l.login(c.URL)
	c.provider.Next(grace)
	b.open(page)
	b.load(press("Sign in with single sign-on"))
	b.load(press("Join"))
	check("Sign in a terminal")
	typeCode(strings.ToLower(code))
	check("Is this your terminal?", code, "grace@", "new")
	b.load(press("Sign it in"))
	check("Your terminal is signed in")
	finish("Signed in to acme@127.0.0.1:"+port+" as grace", "exit status 0")
	l.says("cat .config/mend/settings.toml", c.Config.HostKey)
	l.says("mend sso lapse 12h", "lapse after 12h", "your sign-in lasts until")
	b.open(c.URL + "/settings/sso")
	check("Signing in again", "required")
	l.says("git init -q repo && git -C repo -c user.name=g -c user.email=g@example.com commit -q --allow-empty -m first && "+
		"mend project create api && mend project select api --folder docs && cd repo && mend attach api --for claude", "status 0")

	// This session is running when the sign-in lapses, and ends before the next one.
	running := l.command(l.program, "session", "run", "api", "--", "sh", "-c", `echo started; read -r _; echo finished`)
	var complaints strings.Builder
	input, output := testenv.Must(running.StdinPipe())(t), bufio.NewReader(testenv.Must(running.StdoutPipe())(t))
	running.Stderr = &complaints
	testenv.Check(t, running.Start())
	testenv.Equal(t, testenv.Must(output.ReadString('\n'))(t), "started\n")

	c.Advance(13 * time.Hour)
	testenv.Check(t, input.Close())
	rest := testenv.Must(io.ReadAll(output))(t)
	testenv.Check(t, running.Wait())
	l.printed("a session through a lapse", string(rest)+complaints.String(), []string{"finished", "your sign-in has lapsed"})
	clone := "git -c core.sshCommand='ssh -F none -o IdentitiesOnly=yes -i " + l.home + "/.config/mend/id_ed25519 -o UserKnownHostsFile=" + l.home +
		"/.config/mend/known_hosts' clone ssh://acme@127.0.0.1:" + port + "/folders/docs.git"
	hook := `cd repo && echo '{"session_id":"1","hook_event_name":"SessionStart","source":"startup","cwd":"` + l.home + `/repo"}' | mend hook claude`
	for _, line := range []string{"mend whoami", "mend web", "mend folder push docs repo", "mend session run api -- true", clone, hook} {
		l.says(line, "your sign-in has lapsed", "mend login "+c.URL)
	}

	page, code, finish = l.login(c.URL + "/projects")
	b.open(page)
	check("Your sign-in has lapsed")
	c.provider.Next(grace)
	b.load(press("Sign in with single sign-on"))
	typeCode(code)
	b.sees("already yours")
	b.load(press("Sign it in"))
	finish("your sign-in lasts until", "exit status 0")
	l.says(clone, "status 0")
	l.says("mend session list", "ended (exit 0)")

	// A browser that is still signed in goes by the provider too, so signing in early starts a full term.
	c.Advance(11 * time.Hour)
	l.says("ssh-keygen -q -t rsa -b 2048 -N '' -f other", "status 0")
	page, code, finish = l.login(c.URL, "--identity", "other")
	c.provider.Next(grace)
	b.open(page)
	typeCode(code)
	b.load(press("Refuse"))
	check("The terminal was refused")
	finish("refused in the browser", "exit status 1")
	c.Advance(11 * time.Hour)
	l.says("mend whoami", "grace", "status 0")
	l.says("mend login "+c.URL+" --host-key "+ssh.FingerprintSHA256(c.Owner.Key.PublicKey()), "the server's host key is", "status 1")
}
