package service_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/githost"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

const fakeToken = "fake-token-sesame"

func (l *library) storeToken(url, token string) { l.storeTokenOf(l.Owner, url, token) }

func (l *library) storeTokenOf(who Person, url, token string) {
	Must(service.Call(l.t.Context(), l.Service, who.Actor, wire.SetGitToken, wire.NewGitToken{Host: Must(model.ParseHost(url))(l.t), Token: token}))(l.t)
}

func redirectTo(url string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, strings.TrimSuffix(url, "/lib.git")+r.URL.RequestURI(), http.StatusFound)
	})
}

func allowHosts(t *testing.T, hosts string) func(*service.Config) {
	return func(c *service.Config) { Check(t, c.AllowedHosts.UnmarshalText([]byte(hosts))) }
}

func TestTokenIsSealedAndServesOnlyItsOwner(t *testing.T) {
	l := newLibrary(t, allowHosts(t, "127.0.0.1"))
	url := l.serve(githost.Private(fakeToken, l.backend))
	Refused(t, Err(l.add("", url, "")), model.Forbidden, "mend git-access token 127.0.0.1:")
	l.storeToken(url, "wrong")
	Refused(t, Err(l.add("", url, "")), model.Forbidden, "refused your token")
	l.storeToken(url, fakeToken)
	l.Restart()
	l.holds(l.first)(l.add("", url, ""))
	Refused(t, Err(l.refresh(l.Join("bob", model.Owner), "lib")), model.Forbidden, "wants a login")
	Equal(t, fmt.Sprint(l.Holding(fakeToken)), "[]")
}

func TestTokenDoesNotFollowARedirect(t *testing.T) {
	l := newLibrary(t)
	elsewhere := l.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		Equal(t, r.Header.Get("Authorization"), "")
		l.backend.ServeHTTP(w, r)
	}))
	url := l.serve(githost.Private(fakeToken, redirectTo(elsewhere)))
	l.storeToken(url, fakeToken)
	l.holds(l.first)(l.add("", url, ""))

	private := l.serve(githost.Private(fakeToken, l.backend))
	l.storeToken(private, fakeToken)
	Refused(t, Err(l.add("moved", l.serve(redirectTo(private)), "")), model.Forbidden, "only to its own host")
}

func TestUnknownCertificateIsRefused(t *testing.T) {
	l := newLibrary(t)
	server := httptest.NewTLSServer(l.backend)
	defer server.Close()
	Refused(t, Err(l.add("", server.URL+"/lib.git", "")), model.Unavailable, "certificate")
}

// trap returns the address of a listener that fails the test if anything connects to it.
func trap(t *testing.T, network, address string) string {
	return githost.Listen(t, network, address, func(conn net.Conn) { t.Errorf("%s was dialled", conn.LocalAddr()) })
}

func TestGuardHoldsForEveryDialAndRedirect(t *testing.T) {
	closed := trap(t, "tcp", "127.0.0.1:0")
	open := githost.Serve(t, redirectTo("http://"+closed))
	l := newLibrary(t, allowHosts(t, open), func(c *service.Config) { c.Tenancy = model.MultiTenant })
	for _, url := range []string{"http://" + closed, "https://" + closed, "ssh://" + closed, "http://" + open} {
		Refused(t, Err(l.add("", url+"/lib.git", "")), model.Forbidden, "MEND_SOURCE_ALLOWED_HOSTS")
	}
}

func TestLoopbackIsTheOperatorsAlone(t *testing.T) {
	l := newLibrary(t)
	Must(l.add("", l.url, ""))(t)
	Refused(t, Err(l.refresh(l.Join("bob", model.Owner), "lib")), model.Forbidden, "loopback")
}

func (l *library) mendKey(who Person) string {
	return Must(service.Call(l.t.Context(), l.Service, who.Actor, wire.EnsureGitKey, wire.GitKey{}))(l.t).PublicKey
}

func TestMendKeyServesOnlyItsOwnerAndComesAfterAFullAgent(t *testing.T) {
	l, sshd := newLibrary(t, allowHosts(t, "127.0.0.1")), githost.StartSSHD(t)
	odd := filepath.Join(l.root, "it's $(odd)!.git")
	l.git("clone", "--bare", ".", odd)
	bob := l.Join("bob", model.Owner)
	sshd.Authorize(l.mendKey(l.Owner))
	Equal(t, l.mendKey(bob) == l.mendKey(l.Owner), false)
	keyring := agent.NewKeyring()
	for i := range byte(10) {
		Check(t, keyring.Add(agent.AddedKey{PrivateKey: ed25519.NewKeyFromSeed(bytes.Repeat([]byte{i}, 32))}))
	}
	req := wire.NewReference{Name: "lib", Origin: model.Origin{URL: model.RepoURL("ssh://" + sshd.Login + odd)}}
	l.holds(l.first)(l.AddReference(t.Context(), l.Owner.Actor, req, service.FetchOptions{Agent: keyring}))
	Refused(t, Err(l.refresh(bob, "lib")), model.Forbidden, "accepted none of your keys")
	Refused(t, Err(l.add("", "ssh://"+sshd.Login+l.root+"/none.git", "")), model.NotFound, "does not appear to be a git repository")
}

func TestChangedHostKeyIsRefusedUntilAnOwnerAcceptsIt(t *testing.T) {
	l, sshd := newLibrary(t), githost.StartSSHD(t)
	sshd.Authorize(l.mendKey(l.Owner))
	Equal(t, Must(l.add("", "ssh://"+sshd.Login+l.dir, ""))(t).NewHostKey.Host, model.Host(sshd.Host))
	trust := func(who Person, fingerprint string) error {
		return Err(service.Call(t.Context(), l.Service, who.Actor, wire.TrustHost, wire.Trust{Host: model.Host(sshd.Host), Fingerprint: fingerprint}))
	}
	Refused(t, trust(l.Owner, ""), model.Conflict, "no key but the trusted one")
	changed := ssh.FingerprintSHA256(sshd.NewHostKey())
	for range 2 {
		Refused(t, Err(l.refresh(l.Owner, "lib")), model.Forbidden, "mend reference trust "+sshd.Host+" "+changed)
	}
	Refused(t, trust(l.Join("bob", model.Member), changed), model.Forbidden, "only an owner")
	Refused(t, trust(l.Owner, "SHA256:other"), model.Conflict, "not the key that you gave")
	Check(t, trust(l.Owner, ""))
	Equal(t, Must(l.refresh(l.Owner, "lib"))(t).NewHostKey, nil)
}

func TestHostKeysAreRememberedPerOrganization(t *testing.T) {
	l, sshd := newLibrary(t, allowHosts(t, "127.0.0.1"), func(c *service.Config) { c.Tenancy = model.MultiTenant }), githost.StartSSHD(t)
	for _, who := range []service.Actor{l.Owner.Actor, Must(l.SetUp(t.Context(), "other", "eve", PublicKey(NewKey(t))))(t)} {
		l.Owner.Actor = who
		sshd.Authorize(l.mendKey(l.Owner))
		want := ssh.FingerprintSHA256(sshd.NewHostKey())
		Equal(t, Must(l.add("", "ssh://"+sshd.Login+l.dir, ""))(t).NewHostKey.Fingerprint, want)
	}
}

func TestServersOwnAccessAndSettingsAreNeverUsed(t *testing.T) {
	home := Home(t)
	l, sshd := newLibrary(t), githost.StartSSHD(t)
	private := l.serve(githost.Private(fakeToken, l.backend))
	key := ed25519.NewKeyFromSeed(make([]byte, 32))
	sshd.Authorize(PublicKey(Must(ssh.NewSignerFromKey(key))(t)))
	decoy := trap(t, "tcp", "127.0.0.1:0")
	_, decoyPort, _ := strings.Cut(decoy, ":")
	Check(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
	for name, content := range map[string]string{
		".ssh/id_ed25519":  string(pem.EncodeToMemory(Must(ssh.MarshalPrivateKey(key, ""))(t))),
		".ssh/config":      "Host *\n  Port " + decoyPort + "\n  ProxyJump " + decoy + "\n",
		".ssh/known_hosts": knownhosts.Line([]string{sshd.Host}, NewKey(t).PublicKey()) + "\n",
		".netrc":           "default login git password " + fakeToken + "\n",
		".git-credentials": strings.Replace(private, "//", "//git:"+fakeToken+"@", 1) + "\n",
		".gitconfig":       "[credential]\n\thelper = store\n[http]\n\tproxy = http://" + decoy + "\n",
	} {
		Check(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o600))
	}
	// A socket's path must be short.
	t.Chdir(home)
	t.Setenv("SSH_AUTH_SOCK", trap(t, "unix", "agent"))
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"} {
		t.Setenv(name, "socks5://"+decoy)
	}
	Refused(t, Err(l.add("", private, "")), model.Forbidden, "wants a login")
	Refused(t, Err(l.add("", "ssh://"+sshd.Login+l.dir, "")), model.Forbidden, "you have offered none")
	sshd.Authorize(l.mendKey(l.Owner))
	l.holds(l.first)(l.add("", "ssh://"+sshd.Login+l.dir, ""))
}
