package script

import (
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"mend/internal/testing/clustertest"
)

// secondNode returns the cache directory of the node that runs beside the one in data.
func secondNode(data string) string { return data + "-node2" }

// useNewStorage points a script at an empty database, bucket and key directory.
func (s *script) useNewStorage(setenv func(name, value string)) {
	s.storage = new(clustertest.NewStorage(s.t))
	for _, variable := range s.storage.Env() {
		name, value, _ := strings.Cut(variable, "=")
		setenv(name, value)
	}
}

func cmdNewCluster(ts *testscript.TestScript, _ []string) { scriptOf(ts).useNewStorage(ts.Setenv) }

func cmdLoseData(ts *testscript.TestScript, _ []string) {
	s, data := scriptOf(ts), dataDir(ts)
	if s.server != nil {
		ts.Fatalf("stop the server first")
	}
	ts.Check(os.RemoveAll(data))
	if s.storage != nil {
		ts.Check(os.RemoveAll(secondNode(data)))
		s.useNewStorage(ts.Setenv)
	}
}

func cmdSQL(ts *testscript.TestScript, args []string) {
	clustertest.Query(scriptOf(ts).t, ts.Getenv("MEND_DATABASE_URL"), args[0])
}

// startCluster starts a node in each directory, and a balancer at the public addresses.
func (s *script) startCluster(ts *testscript.TestScript, public addresses, flags []string, dirs ...string) {
	flags = withDefaults(flags, []string{"--public-ssh", public.SSH}, []string{"--public-url", "http://" + public.HTTP})
	var ssh, http []string
	for _, dir := range dirs {
		node := s.startProcess(ts, dir, slices.Concat(flags, []string{"--data", dir, "--ssh", freeAddr(ts), "--http", freeAddr(ts)}))
		ssh, http = append(ssh, node.ready.SSH), append(http, node.ready.HTTP)
	}
	for addr, targets := range map[string][]string{public.SSH: ssh, public.HTTP: http} {
		listener, err := net.Listen("tcp", addr)
		ts.Check(err)
		s.server.balancers = append(s.server.balancers, listener)
		go alternate(listener, targets)
	}
}

// alternate relays each connection to the next target. Unlike a real balancer, it never skips one.
func alternate(listener net.Listener, targets []string) {
	for turn := 0; ; turn++ {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go join(client, targets[turn%len(targets)])
	}
}

// join passes on all that either side sends, and its end.
func join(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.(*net.TCPConn).CloseWrite()
	}
	var both sync.WaitGroup
	both.Go(func() { pass(server, client) })
	both.Go(func() { pass(client, server) })
	both.Wait()
}
