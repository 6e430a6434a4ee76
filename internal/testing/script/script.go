// Package script holds the commands of the end-to-end scripts, which testscript runs.
//
// A script starts in $WORK with HOME=$WORK/home, MEND_DATA=$WORK/data and nothing of the user's
// environment but PATH. When it ends, its server must stop cleanly, and each repository in the store
// must pass git fsck --strict. Beside testscript's own commands, it has these:
//
//	mend ARG...                   run the program; "exec mend" and a shell find it too
//	serve [-plain] [FLAG...]      start the server, as --org acme --owner ada unless -plain is given. It sets
//	                              $SSH_ADDR, $SSH_PORT, $HTTP_ADDR, $HOST_KEY and $SERVER_PID, and logs to
//	                              $WORK/server.log. A later serve listens on the same ports.
//	                              It runs $SERVER_PROGRAM in place of mend, if that is set.
//	                              After -one-node, a cluster has one node and no balancer.
//	lose-data                     delete all that the stopped server has stored
//	lose-packfiles                delete every copy of the content of its repositories
//	new-cluster                   from here on, use an empty database, bucket and key directory
//	stop-server [-kill]           stop it, gracefully or with SIGKILL
//	[!] store-git PATH ARG...     run git, to read, in the server's repository of a source; PATH is like folders/docs
//	sql STATEMENTS                change a cluster's database behind the back of its nodes
//	cut-proxy STEP                relay $PROXY_ADDR to $SSH_ADDR, and cut the nth connection after n*STEP bytes
//	git-http [TOKEN]              serve the repositories in $WORK at $UPSTREAM; with a token, privately over TLS
//	registry DIR                  serve the files in DIR at $REGISTRY, with the script's variables expanded, as the only
//	                              registry of npm and proxy of go
//	provider                      run an OpenID Connect provider at $ISSUER, for $CLIENT_ID and the file client-secret
//	git-sshd FILE.pub             run OpenSSH's sshd for that key; $UPSTREAM is USER@HOST:PORT
//	agent FILE                    run an ssh-agent that holds that key, at $SSH_AUTH_SOCK
//	tls-proxy                     relay https at $PROXY_URL to $HTTP_ADDR, with a certificate that the script trusts
//	free-port VAR...              set each $VAR to a port on which nothing listens
//	exec listen HOST:PORT         say so on stdout, and accept connections there until killed
//	silently ADDR PROGRAM ARG...  run a program while ADDR takes connections and never answers
//	keygen FILE                   write a new SSH key to FILE and FILE.pub
//	add-member NAME [FLAG...]     register an account whose key is $WORK/keys/NAME
//	as NAME                       from here on, act with that key and a HOME of its own; "as ada" goes back
//	status N PROGRAM ARG...       run a program that must exit with status N
//	[!] unprivileged PROGRAM ...  run a program that file permissions bind, even when the tests run as root
//	need PROGRAM...               skip the script if one is missing, or fail if CI=true
//	[!] json FIELD VALUE          check stdout as JSON; FIELD is like sources.0.name or, for a length, 'sources.#'
//	capture-json VAR FIELD        set $VAR to such a field
//	capture VAR FILE REGEXP       set $VAR to the first group of a match in FILE, stdout or stderr
//	await FILE [REGEXP]           wait until FILE exists, and matches
//	[!] holds TEXT PATH...        search under each path, also in Git objects, gzip streams and base64
//	crawl FILE                    sign in on the web, follow every link, and write all the answers to FILE
//	mkfile [-random] PATH SIZE    write zeros, or bytes that do not compress; SIZE is like 10 or 1MiB, and
//	                              PATH takes Go's escapes, as in 'Icon\r'
//	mkfiles [-random] DIR N SIZE  write N such files, named from 00000
//
// The conditions [root] and [bwrap] say whether the tests run as root, and whether bubblewrap works here.
//
// With MEND_TEST_BACKEND=cluster, the condition [cluster] holds, and each script has a database and a bucket. Then serve
// starts two nodes, whose caches are $MEND_DATA and $MEND_DATA-node2, and each connection goes to the other node than the
// last. $SERVER_PID is the first node's. A holds in $MEND_DATA searches both nodes, the database and the bucket.
package script

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mend/internal/testing/clustertest"
)

// Params runs the scripts in dir. Each gets vars, as NAME=VALUE, in its environment. The program mend
// must be on the PATH.
func Params(dir string, vars ...string) testscript.Params {
	return testscript.Params{
		Dir:                dir,
		Setup:              func(env *testscript.Env) error { return setUpScript(env, vars) },
		Condition:          scriptCondition,
		RequireUniqueNames: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"serve":          Positive(0, cmdServe),
			"stop-server":    Positive(0, cmdStopServer),
			"lose-data":      Positive(0, cmdLoseData),
			"new-cluster":    Positive(0, cmdNewCluster),
			"store-git":      cmdStoreGit,
			"sql":            Positive(1, cmdSQL),
			"lose-packfiles": Positive(0, cmdLosePackfiles),
			"cut-proxy":      Positive(1, cmdCutProxy),
			"git-http":       Positive(0, cmdGitHTTP),
			"registry":       Positive(1, cmdRegistry),
			"provider":       Positive(0, cmdProvider),
			"git-sshd":       Positive(1, cmdGitSSHD),
			"agent":          Positive(1, cmdAgent),
			"tls-proxy":      Positive(0, cmdTLSProxy),
			"free-port":      Positive(1, cmdFreePort),
			"silently":       Positive(2, cmdSilently),
			"keygen":         Positive(1, cmdKeygen),
			"add-member":     Positive(1, cmdAddMember),
			"as":             Positive(1, cmdAs),
			"status":         Positive(2, cmdStatus),
			"unprivileged":   cmdUnprivileged,
			"need":           Positive(1, cmdNeed),
			"json":           cmdJSON,
			"capture-json":   Positive(2, cmdCaptureJSON),
			"capture":        Positive(3, cmdCapture),
			"await":          Positive(1, cmdAwait),
			"holds":          cmdHolds,
			"crawl":          Positive(1, cmdCrawl),
			"mkfile":         Positive(2, cmdMkfile),
			"mkfiles":        Positive(3, cmdMkfiles),
		},
	}
}

// Positive adapts a command that cannot be negated.
func Positive(minArgs int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if neg || len(args) < minArgs {
			ts.Fatalf("this command takes no !, and at least %d arguments", minArgs)
		}
		run(ts, args)
	}
}

// A script is the state that one script's commands share.
type script struct {
	t      testing.TB
	env    []string
	server *scriptServer
	// storage is nil unless the script runs on a cluster.
	storage *clustertest.Storage
	// dataDirs are those of every server that the script has started.
	dataDirs map[string]bool
}

type scriptKey struct{}

func scriptOf(ts *testscript.TestScript) *script { return ts.Value(scriptKey{}).(*script) }

func setUpScript(env *testscript.Env, vars []string) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Vars = append(env.Vars,
		"HOME="+home, "USER=ada", "MEND_DATA="+filepath.Join(env.WorkDir, "data"),
		"GORACE=atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=ada", "GIT_AUTHOR_EMAIL=ada@example.com",
		"GIT_COMMITTER_NAME=ada", "GIT_COMMITTER_EMAIL=ada@example.com")
	env.Vars = append(env.Vars, vars...)
	s := &script{t: env.T().(testing.TB), env: env.Vars, dataDirs: map[string]bool{}}
	if clustertest.Selected() {
		s.useNewStorage(env.Setenv)
	}
	env.Values[scriptKey{}] = s
	env.Defer(s.finish)
	return os.MkdirAll(home, 0o700)
}

func (s *script) finish() {
	if s.server != nil {
		if err := s.server.stop(); err != nil {
			s.t.Error(err)
		}
		if s.t.Failed() && len(s.server.processes) > 0 {
			s.t.Logf("the server's log:\n%s", s.server.processes[0].log())
		}
	}
	for data := range s.dataDirs {
		repos, _ := filepath.Glob(filepath.Join(data, "store", "*", "repos", "*.git")) // the pattern is valid
		for _, repo := range repos {
			fsck := exec.Command("git", "--git-dir", repo, "fsck", "--strict", "--no-dangling")
			fsck.Env = s.env
			if out, err := fsck.CombinedOutput(); err != nil {
				s.t.Errorf("git fsck in %s: %v\n%s", repo, err, out)
			}
		}
	}
}

var tryBwrap = sync.OnceValue(func() error {
	return exec.Command("bwrap", "--dev-bind", "/", "/", "true").Run()
})

func scriptCondition(name string) (bool, error) {
	switch name {
	case "cluster":
		return clustertest.Selected(), nil
	case "root":
		return os.Geteuid() == 0, nil
	case "bwrap":
		err := tryBwrap()
		if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") == "true" {
			return false, err
		}
		return err == nil, nil
	default:
		return false, fmt.Errorf("unknown condition %q", name)
	}
}
