package releases

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"mend/internal/testing/script"
)

// scriptParams adds these commands to those of package script:
//
//	client old|new               from here on, mend on the PATH is the release, or the version under test
//	server old|new               and so is the program that serve starts
//	mend ARG...                  run the client
//	machine NAME                 go to $WORK/NAME, which has a HOME and a data directory of its own
//	step NAME ARG...             run testdata/steps/NAME.sh
//	web-page FILE                serve the file at $PAGE_URL
//	keeps-lines OLD NEW          each line of the first file is in the second
//	keeps-fields OLD NEW         the JSON files in the second directory have each field of those in the first
//	keeps-values OLD NEW         and the same values
//	                             (with -microseconds first, times are compared only as finely as PostgreSQL keeps them)
//	ask-routes                   the server has each web route of the release; it must serve metrics at $METRICS_PORT
//	exec ask-operations DOOR     list the release's operations that a socket serves; see askOperationsMain
func scriptParams(t *testing.T, old, current version) testscript.Params {
	var names []string
	for _, op := range operations(t, loadModule(t, old)) {
		names = append(names, op.name)
	}
	params := script.Params(*scriptsDir,
		"STEPS="+absolute(t, filepath.Join("testdata", "steps")), "OPERATIONS="+strings.Join(names, " "), "ROUTES="+webRoutes(t, old))
	programs := map[string]string{"old": installed(t, old), "new": installed(t, current)}
	for name, command := range map[string]func(*testscript.TestScript, []string){
		"client": func(ts *testscript.TestScript, args []string) {
			ts.Setenv("PATH", filepath.Dir(programs[args[0]])+string(os.PathListSeparator)+ts.Getenv("PATH"))
		},
		"server":       func(ts *testscript.TestScript, args []string) { ts.Setenv("SERVER_PROGRAM", programs[args[0]]) },
		"machine":      cmdMachine,
		"step":         cmdStep,
		"web-page":     cmdWebPage,
		"keeps-lines":  cmdKeepsLines,
		"keeps-fields": cmdKeepsFields,
		"keeps-values": cmdKeepsValues,
		"ask-routes":   cmdAskRoutes,
	} {
		params.Cmds[name] = script.Positive(0, command)
	}
	params.Cmds["mend"] = func(ts *testscript.TestScript, neg bool, args []string) {
		if err := ts.Exec("mend", args...); (err != nil) != neg {
			ts.Fatalf("unexpected result of mend %s: %v", strings.Join(args, " "), err)
		}
	}
	return params
}

// installed returns a path to the binary that ends in mend, in a directory that holds nothing else.
func installed(t testing.TB, v version) string {
	link := filepath.Join(t.TempDir(), "mend")
	check(t, os.Symlink(v.binary, link))
	return link
}

func cmdMachine(ts *testscript.TestScript, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), args[0])
	ts.Check(os.MkdirAll(filepath.Join(dir, "home"), 0o700))
	ts.Check(ts.Chdir(dir))
	ts.Setenv("HOME", filepath.Join(dir, "home"))
	ts.Setenv("MEND_DATA", filepath.Join(dir, "data"))
}

func cmdStep(ts *testscript.TestScript, args []string) {
	file := filepath.Join(ts.Getenv("STEPS"), args[0]+".sh")
	if err := ts.Exec("sh", append([]string{"-eux", file}, args[1:]...)...); err != nil {
		ts.Fatalf("the step %s failed: %v", args[0], err)
	}
}

func cmdWebPage(ts *testscript.TestScript, args []string) {
	file := ts.MkAbs(args[0])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) }))
	ts.Defer(server.Close)
	ts.Setenv("PAGE_URL", server.URL+"/"+filepath.Base(file))
}

func cmdKeepsLines(ts *testscript.TestScript, args []string) {
	linesOf := func(file string) facts {
		found := facts{}
		for line := range strings.Lines(ts.ReadFile(file)) {
			found.add("%s", strings.TrimSpace(line))
		}
		return found
	}
	ts.Check(linesOf(args[0]).keptIn(linesOf(args[1])))
}

func cmdKeepsFields(ts *testscript.TestScript, args []string) {
	fieldsOf := func(dir string) facts {
		found := facts{}
		for _, leaf := range jsonLeaves(ts, dir) {
			found.add("%s is a %s", leaf.field, leaf.kind())
		}
		return found
	}
	ts.Check(fieldsOf(args[0]).keptIn(fieldsOf(args[1])))
}

func cmdKeepsValues(ts *testscript.TestScript, args []string) {
	roundTimes := args[0] == "-microseconds"
	if roundTimes {
		args = args[1:]
	}
	valuesOf := func(dir string) facts {
		found := facts{}
		for _, leaf := range jsonLeaves(ts, dir) {
			var at time.Time
			if roundTimes && leaf.kind() == "string" && json.Unmarshal(leaf.value, &at) == nil {
				found.add("%s = %s", leaf.place, at.Truncate(time.Microsecond))
			} else {
				found.add("%s = %s", leaf.place, leaf.value)
			}
		}
		return found
	}
	ts.Check(valuesOf(args[0]).keptIn(valuesOf(args[1])))
}

// A jsonLeaf is a string, a number or a boolean in a document.
type jsonLeaf struct {
	// place is like list.items[2].name, and field is the same without the index.
	place, field string
	value        json.RawMessage
}

func (l jsonLeaf) kind() string {
	switch l.value[0] {
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	default:
		return "number"
	}
}

func jsonLeaves(ts *testscript.TestScript, dir string) (leaves []jsonLeaf) {
	var walk func(place, field string, value json.RawMessage)
	walk = func(place, field string, value json.RawMessage) {
		var items []json.RawMessage
		var members map[string]json.RawMessage
		switch {
		case json.Unmarshal(value, &items) == nil:
			for i, item := range items {
				walk(fmt.Sprintf("%s[%d]", place, i), field+"[]", item)
			}
		case json.Unmarshal(value, &members) == nil:
			for name, member := range members {
				// The keys of get_urls are data, and differ from server to server.
				if strings.HasSuffix(field, ".get_urls") {
					name = "*"
				}
				walk(place+"."+name, field+"."+name, member)
			}
		default:
			leaves = append(leaves, jsonLeaf{place, field, value})
		}
	}
	files, err := filepath.Glob(filepath.Join(ts.MkAbs(dir), "*.json"))
	ts.Check(err)
	for _, file := range files {
		var document json.RawMessage
		if err := json.Unmarshal([]byte(ts.ReadFile(file)), &document); err != nil {
			ts.Fatalf("%s: %v", file, err)
		}
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		walk(name, name, document)
	}
	return leaves
}
