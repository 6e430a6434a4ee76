package script

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"html"
	"io"
	"io/fs"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func cmdHolds(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: holds TEXT PATH...")
	}
	s, text := scriptOf(ts), []byte(args[0])
	for _, root := range args[1:] {
		found := filesHolding(ts, ts.MkAbs(root), text)
		if s.storage != nil && ts.MkAbs(root) == dataDir(ts) {
			if second := secondNode(dataDir(ts)); s.dataDirs[second] {
				found = append(found, filesHolding(ts, second, text)...)
			}
			for place, content := range s.storage.Content(s.t) {
				if holds(content, text) {
					found = append(found, place)
				}
			}
		}
		if neg == (len(found) > 0) {
			ts.Fatalf("under %s, %q is in %v", root, text, found)
		}
	}
}

func filesHolding(ts *testscript.TestScript, root string, text []byte) (found []string) {
	ts.Check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		var content []byte
		switch {
		case err != nil:
		case entry.IsDir() && strings.HasSuffix(path, ".git"):
			err = ts.Exec("git", "--git-dir", path, "cat-file", "--batch-all-objects", "--batch")
			content = []byte(ts.ReadFile("stdout"))
		case entry.Type().IsRegular():
			content, err = os.ReadFile(path)
		}
		if holds(content, text) {
			found = append(found, path)
		}
		return err
	}))
	return found
}

// holds reports whether content has text in it: plainly, in base64, or in a gzip stream that starts anywhere.
func holds(content, text []byte) bool {
	for skip := range 3 {
		whole := text[skip:][:(len(text)-skip)/3*3]
		if bytes.Contains(content, base64.StdEncoding.AppendEncode(nil, whole)) {
			return true
		}
	}
	for at := range content {
		if !bytes.HasPrefix(content[at:], []byte("\x1f\x8b\x08")) {
			continue
		}
		if stream, err := gzip.NewReader(bytes.NewReader(content[at:])); err == nil {
			if inside, _ := io.ReadAll(stream); holds(inside, text) { // what follows the stream is an error
				return true
			}
		}
	}
	return bytes.Contains(content, text)
}

func cmdCrawl(ts *testscript.TestScript, args []string) {
	ts.Check(ts.Exec("mend", "web"))
	link, err := url.Parse(strings.TrimSpace(ts.ReadFile("stdout")))
	ts.Check(err)
	jar, err := cookiejar.New(nil)
	ts.Check(err)
	browser, links := http.Client{Jar: jar}, regexp.MustCompile(`href="(/[^/"#][^"#]*)`)
	var pages []byte
	method, queue, seen := http.MethodPost, []string{link.Path}, map[string]bool{}
	for ; len(queue) > 0; method, queue = http.MethodGet, queue[1:] {
		request, err := http.NewRequestWithContext(scriptOf(ts).t.Context(), method, "http://"+ts.Getenv("HTTP_ADDR")+queue[0], nil)
		ts.Check(err)
		response, err := browser.Do(request)
		ts.Check(err)
		page, err := io.ReadAll(response.Body)
		ts.Check(err)
		ts.Check(response.Body.Close())
		if response.StatusCode != http.StatusOK {
			ts.Fatalf("%s answers %s", queue[0], response.Status)
		}
		pages = append(pages, page...)
		for _, match := range links.FindAllSubmatch(page, -1) {
			if next := html.UnescapeString(string(match[1])); !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), pages, 0o600))
}
