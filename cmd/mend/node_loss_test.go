package main

import (
	"bufio"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"mend/internal/model"
	"mend/internal/testing/clustertest"
	"mend/internal/testing/testenv"
)

func TestASessionSurvivesTheLossOfItsNodes(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, testenv.Must(exec.LookPath("mend"))(t), 2)
	first, second := c.Nodes[0], c.Nodes[1]
	c.Mend(t, "project", "create", "api")
	testenv.Check(t, second.Kill())

	run := c.Command("session", "run", "api", "--mounts", "none", "--", "sh", "-c", `echo "$MEND_SESSION"; read line; exit 7`)
	input, output := testenv.Must(run.StdinPipe())(t), testenv.Must(run.StdoutPipe())(t)
	var messages strings.Builder
	run.Stderr = &messages
	testenv.Check(t, run.Start())
	defer input.Close()
	id := strings.TrimSpace(testenv.Must(bufio.NewReader(output).ReadString('\n'))(t))
	show := func(node *clustertest.Node) (session model.Session) {
		testenv.Check(t, json.Unmarshal([]byte(node.Mend(t, "session", "show", id, "--json")), &session))
		return session
	}
	// replace starts a node, waits until the balancer uses it, and then wipes the other.
	replace := func(old, fresh *clustertest.Node) {
		testenv.Check(t, fresh.Start())
		testenv.Equal(t, show(fresh).State, model.SessionRunning)
		lists := strings.Count(fresh.Log(), "project.list")
		testenv.Equal(t, eventually(func() bool {
			c.Mend(t, "project", "list")
			return strings.Count(fresh.Log(), "project.list") > lists
		}), true)
		testenv.Check(t, old.Wipe())
	}

	replace(first, second)
	testenv.Equal(t, eventually(func() bool {
		return strings.Contains(second.Log(), "launch.attach") && show(second).State == model.SessionRunning
	}), true)

	// The command ends before its supervisor has noticed this loss.
	replace(second, first)
	testenv.Check(t, input.Close())
	if err := run.Wait(); run.ProcessState.ExitCode() != 7 {
		t.Fatalf("%v\n%s", err, &messages)
	}
	if ended := show(first); ended.State != model.SessionEnded || *ended.ExitCode != 7 {
		t.Errorf("the session is recorded as %+v\n%s", ended, &messages)
	}
}
