package service_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
)

func searchResults(found model.Found) (results []string) {
	for _, file := range found.Files {
		if file.NameMatches {
			results = append(results, fmt.Sprintf("%s/%s", file.Name, file.Path))
		}
		for _, line := range file.Lines {
			results = append(results, fmt.Sprintf("%s/%s:%d:%s", file.Name, file.Path, line.Number, line.Text))
		}
	}
	return results
}

func TestSearchReadsFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	s := servicetest.Start(t)
	s.Fill("docs", servicetest.Files{
		"bom": "\ufeffKey\r\n", "copy": "\ufeffKey\r\n", "latin": "caf\xe9 key", "wide": "\xff\xfe\n\x00k\x00e\x00y\x00",
		"key.bin": "\x00\x00\x00key", "late.bin": strings.Repeat("key\n", 50_000) + "\x00", "empty": "",
	})
	got := searchResults(testenv.Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.Search, wire.SearchRequest{Text: "KEY"}))(t))
	want := []string{"docs/bom:1:Key", "docs/copy:1:Key", "docs/key.bin", "docs/latin:1:café key", "docs/wide:2:key"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALimitGivesTheFirstResults(t *testing.T) {
	t.Parallel()
	s := servicetest.Start(t)
	files := servicetest.Files{}
	for i := range 20 {
		files[model.Path(fmt.Sprintf("%02d-%s", i, []string{"hit", "miss"}[i%2]))] = strings.Repeat("hit\n", i%3) + fmt.Sprint(i%8)
	}
	s.Fill("a", files)
	s.Fill("b", files)
	all := searchResults(testenv.Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.Search, wire.SearchRequest{Text: "hit"}))(t))
	if len(all) != 2*(10+19) {
		t.Fatalf("got %d results: %q", len(all), all)
	}
	for limit := 1; limit <= len(all); limit++ {
		found := testenv.Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.Search, wire.SearchRequest{Text: "hit", Limit: limit}))(t)
		if got := searchResults(found); !slices.Equal(got, all[:limit]) || found.Results != limit || found.Truncated != (limit < len(all)) {
			t.Errorf("limit %d: got %q, truncated: %v", limit, got, found.Truncated)
		}
	}
}

func TestADamagedSourceDoesNotHideTheOthersFromASearch(t *testing.T) {
	servicetest.OneMachineOnly(t, "packfiles that exist only on the disk")
	t.Parallel()
	s := servicetest.Start(t)
	s.Fill("broken", servicetest.Files{"a": "key"})
	s.Fill("sound", servicetest.Files{"a": "key"})
	packs := filepath.Join(s.Config.Data.Store(), string(servicetest.Org), "folders", "broken.git", "objects", "pack")
	testenv.Check(t, os.Rename(packs, packs+".aside"))
	testenv.Check(t, os.Mkdir(packs, 0o700))
	found, err := service.Call(t.Context(), s.Service, s.Owner.Actor, wire.Search, wire.SearchRequest{Text: "key"})
	testenv.Check(t, os.Remove(packs))
	testenv.Check(t, os.Rename(packs+".aside", packs))
	if err != nil || !slices.Equal(searchResults(found), []string{"sound/a:1:key"}) ||
		len(found.Problems) != 1 || found.Problems[0].Name != "broken" || !strings.Contains(found.Problems[0].Message, "damaged") {
		t.Errorf("got %+v, %v", found, err)
	}
}

// searchAndIndex searches, and waits for the fills that the search starts.
func searchAndIndex(t testing.TB, s *servicetest.Server, text model.SearchText) []string {
	found := testenv.Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.Search, wire.SearchRequest{Text: text}))(t)
	s.Service.SearchIndex().Wait()
	return searchResults(found)
}

func TestAPushIsFoundAtOnceInAnIndexedSource(t *testing.T) {
	t.Parallel()
	s := servicetest.Start(t)
	s.Fill("docs", servicetest.Files{"a": "old words", "b": "other"})
	if got := searchAndIndex(t, s, "fresh"); got != nil || s.Service.SearchIndex().Size() == 0 {
		t.Fatalf("got %q, and an index of %s", got, s.Service.SearchIndex().Size())
	}
	s.Fill("docs", servicetest.Files{"a": "fresh words", "b": "other", "fresh": "other"})
	for range 2 {
		if got, want := searchAndIndex(t, s, "fresh"), []string{"docs/a:1:fresh words", "docs/fresh"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPurgeErasesTheSearchIndex(t *testing.T) {
	t.Parallel()
	for _, removed := range []bool{false, true} {
		s := servicetest.Start(t)
		s.Fill("docs", servicetest.Files{"a": "hunter2"})
		if searchAndIndex(t, s, "hunter2"); s.Service.SearchIndex().Size() == 0 {
			t.Fatal("nothing was indexed")
		}
		s.Fill("docs", servicetest.Files{"a": "clean"})
		if removed {
			testenv.Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.RemoveSource, servicetest.Folder("docs")))(t)
		}
		testenv.Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.Purge, servicetest.Folder("docs")))(t)
		if size := s.Service.SearchIndex().Size(); size != 0 {
			t.Errorf("removed: %v: the index still holds %s", removed, size)
		}
	}
}

// BenchmarkSearch searches the Go toolchain's src directory: with an empty index, as after a restart, with a full one, and
// with ripgrep if that is installed.
func BenchmarkSearch(b *testing.B) {
	root := strings.TrimSpace(string(testenv.Must(exec.Command("go", "env", "GOROOT").Output())(b)))
	src, files := os.DirFS(filepath.Join(root, "src")), servicetest.Files{}
	testenv.Check(b, fs.WalkDir(src, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(src, path)
		if _, skip := model.Folder.Policy().SkipFile(model.Path(path), model.Size(len(content))); skip == "" {
			files[model.Path(path)] = string(content)
		}
		return err
	}))
	s := servicetest.Start(b)
	size := s.Fill("go", files).Bytes
	b.Logf("%s, %s", model.Count(len(files), "file"), size)
	dir := b.TempDir()
	for path, content := range files {
		name := filepath.Join(dir, string(path))
		testenv.Check(b, os.MkdirAll(filepath.Dir(name), 0o700))
		testenv.Check(b, os.WriteFile(name, []byte(content), 0o600))
	}
	for _, text := range []model.SearchText{"text that is nowhere", "ErrDeadlineExceeded", "func"} {
		search := func(b *testing.B) {
			found := testenv.Must(service.Call(b.Context(), s.Service, s.Owner.Actor, wire.Search, wire.SearchRequest{Text: text}))(b)
			b.ReportMetric(float64(found.Results), "results")
		}
		b.Run(string(text)+"/cold", func(b *testing.B) {
			s.Service.SearchIndex().Close() // a closed index stays empty
			for b.Loop() {
				search(b)
			}
		})
		s.Restart()
		b.Run(string(text)+"/warm", func(b *testing.B) {
			searchAndIndex(b, s, text)
			for b.Loop() {
				search(b)
			}
			b.ReportMetric(float64(s.Service.SearchIndex().Size())/float64(size), "index/text")
		})
		b.Run(string(text)+"/rg", func(b *testing.B) {
			if _, err := exec.LookPath("rg"); err != nil {
				b.Skip("ripgrep is not installed")
			}
			for b.Loop() {
				rg := exec.Command("rg", "--no-config", "--no-ignore", "--hidden", "-iF", string(text), dir)
				// It exits with 1 if nothing matches.
				if _, err := rg.Output(); err != nil && rg.ProcessState.ExitCode() != 1 {
					b.Fatal(err)
				}
			}
		})
	}
}
