package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/text/encoding/unicode"

	"mend/internal/content/note"
	"mend/internal/model"
	"mend/internal/testing/testenv"
)

type arguments = map[string]any

// A lab is the SDK's client, connected to a Server for the folders docs and more.
type lab struct {
	t      *testing.T
	root   string
	client *sdk.ClientSession
}

func newLab(t *testing.T, files map[string]string) *lab {
	t.Parallel()
	l := &lab{t: t, root: t.TempDir()}
	for _, dir := range []string{"home/docs", "home/more"} {
		testenv.Check(t, os.MkdirAll(l.path(dir), 0o700))
	}
	for name, text := range files {
		testenv.Check(t, os.MkdirAll(filepath.Dir(l.path(name)), 0o700))
		testenv.Check(t, os.WriteFile(l.path(name), []byte(text), 0o600))
	}
	server := &Server{Open: func(context.Context) (Session, error) {
		return Session{Dir: l.root, OpenSource: Inside{Workspace: l.root}.openSource, Note: note.Note{Arrived: []model.Revision{{Kind: model.Folder, Name: "more"}, {Kind: model.Folder, Name: "docs"}}}}, nil
	}}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	ended := make(chan error)
	go func() { ended <- server.Run(context.Background(), serverIn, serverOut) }()
	transport := &sdk.IOTransport{Reader: clientIn, Writer: clientOut}
	l.client = testenv.Must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))(t)
	t.Cleanup(func() {
		testenv.Check(t, l.client.Close())
		testenv.Check(t, <-ended)
	})
	return l
}

func (l *lab) path(name string) string { return filepath.Join(l.root, name) }

func (l *lab) result(tool string, args arguments) *sdk.CallToolResult {
	return testenv.Must(l.client.CallTool(l.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args}))(l.t)
}

// call returns an answer's text, and the remarks that follow it.
func (l *lab) call(tool string, args arguments) (text, remarks string) {
	l.t.Helper()
	result := l.result(tool, args)
	text = result.Content[0].(*sdk.TextContent).Text
	if result.IsError || len(text) > maxReply {
		l.t.Fatalf("%s %v: an error, or too long at %d bytes: %.200s", tool, args, len(text), text)
	}
	if len(result.Content) > 1 {
		remarks = result.Content[1].(*sdk.TextContent).Text
	}
	return text, remarks
}

func (l *lab) want(tool string, args arguments, want string) {
	l.t.Helper()
	text, _ := l.call(tool, args)
	testenv.Equal(l.t, text, want)
}

func (l *lab) wantRefusal(tool string, args arguments, want string) {
	l.t.Helper()
	result := l.result(tool, args)
	if text := result.Content[0].(*sdk.TextContent).Text; !result.IsError || !strings.Contains(text, want) {
		l.t.Errorf("%s %v: got %q, want an error with %q", tool, args, text, want)
	}
}

var nextArgument = regexp.MustCompile(`(offset|start_line|skip) (\d+)`)

// all follows each answer's remark to the next page, as an agent would.
func (l *lab) all(tool string, args arguments) (whole string, pages int) {
	for {
		text, remarks := l.call(tool, args)
		whole, pages = whole+text, pages+1
		next := nextArgument.FindAllStringSubmatch(remarks, -1)
		if next == nil {
			return whole, pages
		}
		delete(args, "skip")
		for _, match := range next {
			args[match[1]] = testenv.Must(strconv.Atoi(match[2]))(l.t)
		}
	}
}

func TestOnlyTheReadingToolsAreMarkedReadOnly(t *testing.T) {
	l := newLab(t, nil)
	marks := map[string]bool{}
	for _, tool := range testenv.Must(l.client.ListTools(t.Context(), nil))(t).Tools {
		marks[tool.Name] = tool.Annotations.ReadOnlyHint
	}
	testenv.Equal(t, fmt.Sprint(marks), "map[handoff:false list:true propose:false read:true search:true]")
}

func TestPagesAddUpToTheWhole(t *testing.T) {
	files := map[string]string{"home/docs/long.txt": strings.Repeat("a line of prose\n", 3000) + strings.Repeat("é😀", 9000) + "\nno line break"}
	var listed, found string
	for i := range 330 {
		name := fmt.Sprintf("home/more/%s%03d", strings.Repeat("n", 90), i)
		files[name] = "needle\n"
		listed, found = listed+fmt.Sprintf("%s (%s)\n", name, model.Size(7)), found+name+":1: needle\n"
	}
	files["home/docs/needle.md"], found = "", "home/docs/needle.md\n"+found
	l := newLab(t, files)
	for _, c := range []struct {
		tool string
		args arguments
		want string
	}{
		{"read", arguments{"path": "home/docs/long.txt"}, files["home/docs/long.txt"]},
		{"list", arguments{"path": "home/more/"}, listed},
		{"search", arguments{"text": "NEEDLE"}, found},
	} {
		if got, pages := l.all(c.tool, c.args); got != c.want || pages < 2 {
			t.Errorf("%s: got %d bytes in %d pages, want %d in several", c.tool, len(got), pages, len(c.want))
		}
	}
}

func TestARangeIsOfWholeLines(t *testing.T) {
	l := newLab(t, map[string]string{"home/docs/a.md": "one\ntwo\nthree\n"})
	l.want("read", arguments{"path": "home/docs/a.md", "start_line": 2, "end_line": 2}, "two\n")
	l.want("read", arguments{"path": "/workspace/home/docs/a.md", "start_line": 3, "end_line": 9}, "three\n")
	l.wantRefusal("read", arguments{"path": "home/docs/a.md", "start_line": 4}, "ends at line 3")
	l.wantRefusal("read", arguments{"path": "home/docs/a.md", "start_line": 3, "end_line": 1}, "is before")
	l.wantRefusal("read", arguments{"path": "home/docs/a.md", "start_line": -1}, "minimum")
	l.wantRefusal("read", arguments{"path": "home/docs"}, "not a file")
	l.wantRefusal("read", arguments{"path": "home/docs/b.md"}, "there is no")
	l.wantRefusal("list", arguments{"path": "home/docs", "offset": 1}, "past the end")
	l.wantRefusal("search", arguments{"text": " "}, "nothing to search for")
	l.wantRefusal("handoff", arguments{}, "nothing to write")
	l.want("list", arguments{"path": "home"}, "home/docs/\nhome/more/\n")
	l.want("search", arguments{"text": "two", "path": "home/docs/a.md"}, "home/docs/a.md:2: two\n")
	l.want("search", arguments{"text": "two", "path": "home/more"}, "Nothing matches.")
	l.want("search", arguments{"text": "Two", "match_case": true}, "Nothing matches.")
	l.want("search", arguments{"text": "^T[vw]o$", "regex": true}, "home/docs/a.md:2: two\n")
	l.want("search", arguments{"text": "^T[vw]o$", "regex": true, "match_case": true}, "Nothing matches.")
	l.want("search", arguments{"text": "^T[vw]o$"}, "Nothing matches.")
	l.wantRefusal("search", arguments{"text": "two(", "regex": true}, "missing closing )")
}

func TestAFileComesAsWhatItIs(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
	l := newLab(t, map[string]string{
		"home/docs/wide.txt":  testenv.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Größe\r\n"))(t),
		"home/docs/latin.txt": "caf\xe9\n", "home/docs/empty": "", "home/docs/a.bin": "\x00\x01\x02",
		"home/docs/shot": png, "home/docs/huge.png": png + strings.Repeat("x", int(maxImageSize)),
	})
	l.want("read", arguments{"path": "home/docs/wide.txt"}, "Größe\r\n")
	l.want("search", arguments{"text": "größe"}, "home/docs/wide.txt:1: Größe\n")
	for name, want := range map[string]string{"latin.txt": "not in UTF-8", "empty": "is empty", "a.bin": "is a binary file", "huge.png": "only those of up to"} {
		if text, remarks := l.call("read", arguments{"path": "home/docs/" + name}); !strings.Contains(text+remarks, want) {
			t.Errorf("%s: got %q and %q, want %q", name, text, remarks, want)
		}
	}
	image := l.result("read", arguments{"path": "home/docs/shot"}).Content[0].(*sdk.ImageContent)
	testenv.Equal(t, image.MIMEType+string(image.Data), "image/png"+png)
}

func TestAPathCannotLeaveTheSources(t *testing.T) {
	l := newLab(t, map[string]string{"home/docs/a.md": "shared\n", "harness-home/own": "private\n", "home/docs2/own": "private\n"})
	for link, target := range map[string]string{"in": "a.md", "out": "../../harness-home/own", "dir": l.path("harness-home")} {
		testenv.Check(t, os.Symlink(target, l.path("home/docs/"+link)))
	}
	testenv.Check(t, syscall.Mkfifo(l.path("home/docs/pipe"), 0o600))
	l.want("read", arguments{"path": "home/docs/in"}, "shared\n")
	l.want("search", arguments{"text": "private"}, "Nothing matches.")
	l.wantRefusal("read", arguments{"path": "home/docs/pipe"}, "not a file")
	testenv.Check(t, errors.Join(os.Remove(l.path("home/more")), os.Symlink("../harness-home", l.path("home/more"))))
	for path, want := range map[string]string{
		"home/more/own": "no longer a directory", "harness-home/own": "in none of", "home/docs/../../harness-home/own": "in none of", l.path("harness-home/own"): "in none of",
		"home/docs2/own": "in none of", "..": "in none of", "home/docs/out": "cannot open", "home/docs/dir/own": "cannot open", "home/docs/dir": "cannot open",
	} {
		l.wantRefusal("read", arguments{"path": path}, want)
		l.wantRefusal("list", arguments{"path": path}, want)
		l.wantRefusal("search", arguments{"path": path, "text": "private"}, want)
	}
}

func TestAPathMayBeAsTheNoteGivesIt(t *testing.T) {
	l := newLab(t, map[string]string{"home/docs/a.md": "Retries.\n", "own.md": "Not a source.\n"})
	l.want("read", arguments{"path": l.path("home/docs/a.md")}, "Retries.\n")
	l.want("search", arguments{"text": "retries", "path": l.root}, "home/docs/a.md:1: Retries.\n")
	l.wantRefusal("read", arguments{"path": l.path("own.md")}, "in none of this session's sources")
}

func TestTheLastPageOfASearchNamesNoOffset(t *testing.T) {
	l := newLab(t, map[string]string{"home/docs/a.md": strings.Repeat("needle\n", 2*maxSearchOffset)})
	_, remarks := l.call("search", arguments{"text": "needle", "offset": maxSearchOffset})
	testenv.Equal(t, remarks, "There are more results. Narrow the search to see them.")
}
