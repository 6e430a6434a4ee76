package push

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mend/gitstore/object"
	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/wire"
)

type files = map[model.Path]object.Node

// A fakeServer implements the push protocol in memory. It refuses any data that the client did not need to send.
type fakeServer struct {
	head    object.ID
	commits map[object.ID]files
	chunks  bool
	// afterBase, if set, runs once the client has been sent its base. Its error ends the push.
	afterBase func() error
	// listed counts the changes that the server sent as the latest push's base, and edits are the edits that the client sent.
	listed int
	edits  []wire.Edit
}

func (s *fakeServer) commit(tree files) {
	s.head = object.Hash(object.TypeCommit, []byte(rand.Text()))
	s.commits[s.head] = tree
}

func (s *fakeServer) dial(context.Context) (io.ReadWriteCloser, error) {
	near, far := net.Pipe()
	server := wire.Server{
		Routes: []wire.Route{wire.Push.HandleStream(s.push)},
		Finish: func(_ wire.OpName, err error) *model.Error {
			if err == nil {
				return nil
			}
			return model.KindOf(err).Errorf("%v", err)
		},
	}
	go func() {
		defer far.Close()
		_ = server.Serve(context.Background(), wire.NewConn(far, wire.MaxClientFrame))
	}()
	return near, nil
}

func (s *fakeServer) push(_ context.Context, conn *wire.Conn, req wire.PushRequest) (out model.Outcome, err error) {
	since, known := s.commits[req.Since]
	base := s.commits[s.head]
	s.listed = sendDiff(conn, since, base)
	if err = wire.Send(conn, wire.FrameEnd, wire.PushBase{Head: s.head, Full: !known, Chunks: s.chunks}); err == nil && s.afterBase != nil {
		err = s.afterBase()
	}
	if err != nil {
		return out, err
	}
	tree, err := s.receive(conn, base)
	if err != nil {
		return out, err
	}
	out.Previous = s.head
	if !req.Replace {
		tree = overlay(s.commits[s.head], tree)
	}
	if out.Committed = sendDiff(conn, s.commits[s.head], tree) > 0 && !req.DryRun; out.Committed {
		s.commit(tree)
	}
	out.Commit, out.Files = s.head, len(tree)
	return out, nil
}

func (s *fakeServer) receive(conn *wire.Conn, base files) (files, error) {
	blobs := map[object.ID]bool{}
	for _, node := range base {
		blobs[node.ID] = true
	}
	var edits []wire.Edit
	var size int64
	end, err := conn.ReceiveEdits(model.Folder.Policy(), func(edit wire.Edit) error {
		edit.Entry = slices.Clone(edit.Entry)
		if edits = append(edits, edit); len(edit.Entry) == 0 {
			return nil
		}
		if blobs[edit.ID] {
			return fmt.Errorf("%s was sent needlessly", edit.Path)
		}
		blobs[edit.ID], size = true, size+int64(len(edit.Entry))
		return edit.Entry.Verify(edit.ID)
	})
	if err != nil {
		return nil, err
	}
	if s.edits = edits; end.Edits != len(edits) || end.Bytes != size {
		return nil, fmt.Errorf("the end record %+v miscounts", end)
	}
	tree := files{}
	if !end.FromEmpty {
		maps.Copy(tree, base)
	}
	for i, edit := range edits {
		for j, other := range edits {
			if i != j && edit.Path.Within(other.Path) && edit.IsZero() == other.IsZero() {
				return nil, fmt.Errorf("edits of %s and %s overlap", edit.Path, other.Path)
			}
		}
		if edit.IsZero() {
			maps.DeleteFunc(tree, func(path model.Path, _ object.Node) bool { return path.Within(edit.Path) })
		} else if !blobs[edit.ID] {
			return nil, fmt.Errorf("%s has no content", edit.Path)
		}
	}
	for _, edit := range edits {
		if !edit.IsZero() {
			tree[edit.Path] = edit.Node
		}
	}
	return tree, nil
}

func overlay(under, over files) files {
	tree := files{}
	maps.Copy(tree, under)
	for path := range over {
		maps.DeleteFunc(tree, func(old model.Path, _ object.Node) bool { return old.Within(path) || path.Within(old) })
	}
	maps.Copy(tree, over)
	return tree
}

func sendDiff(conn *wire.Conn, from, to files) (count int) {
	send := func(status model.Status, path model.Path) {
		count++
		_ = conn.WriteChange(model.Change{Status: status, Path: path, Node: to[path]}) // the flush reports it
	}
	for path, node := range from {
		if to[path].IsZero() {
			send(model.Removed, path)
		} else if to[path] != node {
			send(model.Changed, path)
		}
	}
	for path := range to {
		if from[path].IsZero() {
			send(model.Added, path)
		}
	}
	return count
}

type fixture struct {
	*fakeServer
	Pusher
	root string
}

func newFixture(t *testing.T) fixture {
	server := &fakeServer{commits: map[object.ID]files{}}
	server.commit(files{})
	c := &client.Client{Dial: server.dial}
	t.Cleanup(func() { _ = c.Close() })
	return fixture{server, Pusher{Client: c, CacheDir: t.TempDir()}, t.TempDir()}
}

// fill replaces the directory's files with contents, and returns the files that it made.
// It skips a path that collides with an earlier file or directory.
func (f fixture) fill(t rapid.TB, contents map[string]string) files {
	if err := os.RemoveAll(f.root); err != nil || os.Mkdir(f.root, 0o755) != nil {
		t.Fatalf("cannot clear the directory: %v", err)
	}
	made := files{}
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		file, content := filepath.Join(f.root, path), []byte(contents[path])
		if os.MkdirAll(filepath.Dir(file), 0o755) == nil && os.WriteFile(file, content, 0o644) == nil {
			made[model.Path(path)] = object.Node{Mode: object.ModeFile, ID: object.Hash(object.TypeBlob, content)}
		}
	}
	return made
}

func (f fixture) run(req wire.PushRequest) (Result, error) {
	req.SourceRef = model.SourceRef{Kind: model.Folder, Name: "docs"}
	return f.Run(context.Background(), f.root, req)
}

func (f fixture) mustRun(t rapid.TB, req wire.PushRequest) Result {
	t.Helper()
	result, err := f.run(req)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func numbered(pattern string, n int) map[string]string {
	contents := map[string]string{}
	for i := range n {
		contents[fmt.Sprintf(pattern, i)] = fmt.Sprint(i)
	}
	return contents
}

func TestAnySeriesOfPushesMatchesTheModel(t *testing.T) {
	t.Parallel()
	path := rapid.StringMatching(`(a|a-b|a0|b)(/(a|a\.x|b)){0,2}`)
	directory := rapid.MapOfN(path, rapid.StringMatching(`[xy]?`), 0, 12)
	rapid.Check(t, func(rt *rapid.T) {
		f := newFixture(t)
		for range 5 {
			req := wire.PushRequest{Replace: rapid.Bool().Draw(rt, "replace"), DryRun: rapid.IntRange(0, 4).Draw(rt, "dry") == 4}
			want := f.commits[f.head]
			f.afterBase = nil
			if rapid.Bool().Draw(rt, "race") {
				raced := overlay(want, f.fill(rt, directory.Draw(rt, "theirs")))
				want, f.afterBase = raced, func() error { f.commit(raced); return nil }
			}
			switch local := f.fill(rt, directory.Draw(rt, "ours")); {
			case req.DryRun:
			case req.Replace:
				want = local
			default:
				want = overlay(want, local)
			}
			if f.mustRun(rt, req); !maps.Equal(f.commits[f.head], want) {
				rt.Fatalf("the head holds %v, want %v", f.commits[f.head], want)
			}
		}
	})
}

func TestFramesFollowTheSizeOfTheChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	contents := numbered("kept/%d", 50)
	maps.Copy(contents, numbered("old/%d/file", 50))
	f.fill(t, contents)
	f.mustRun(t, wire.PushRequest{})

	for _, step := range []struct {
		name   string
		change func()
		edits  int
	}{
		{"nothing", func() {}, 0},
		{"one file", func() { contents["kept/7"] = "new" }, 1},
		{"a directory gone", func() {
			maps.DeleteFunc(contents, func(path, _ string) bool { return strings.HasPrefix(path, "old/") })
		}, 1},
		{"all but two files gone", func() { contents = numbered("kept/%d", 2) }, 2},
	} {
		step.change()
		f.fill(t, contents)
		f.mustRun(t, wire.PushRequest{Replace: true})
		if f.listed != 0 || len(f.edits) != step.edits || len(f.commits[f.head]) != len(contents) {
			t.Errorf("%s: %d files listed, %d edits, %d files after", step.name, f.listed, len(f.edits), len(f.commits[f.head]))
		}
	}
}

func TestServersRefusalIsHeardWhileSending(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	contents := map[string]string{}
	for i := range 8 {
		noise := make([]byte, 1<<20)
		_, _ = rand.Read(noise)
		contents[fmt.Sprint(i)] = string(noise)
	}
	f.fill(t, contents)
	f.afterBase = func() error { return model.Unavailable.Errorf("the disk is full") }
	if _, err := f.run(wire.PushRequest{}); err == nil || err.Error() != "the disk is full" {
		t.Errorf("got %v", err)
	}
}

func TestFileThatVanishesMidPushIsNamedAndNothingIsCommitted(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.fill(t, numbered("%02d", 50))
	before := f.head
	f.OnProgress = func(_, _ model.Size) { _ = os.Remove(filepath.Join(f.root, "49")) }
	if _, err := f.run(wire.PushRequest{}); err == nil || !strings.Contains(err.Error(), "/49 vanished") || f.head != before {
		t.Errorf("got %v, and the head went from %s to %s", err, before, f.head)
	}
}

func TestLosingARaceToCreateIsTriedOnceMore(t *testing.T) {
	t.Parallel()
	for conflicts, want := range map[int]model.ErrorKind{1: "", 2: model.Conflict} {
		f := newFixture(t)
		local := f.fill(t, numbered("%d", 3))
		f.afterBase = func() error {
			if conflicts--; conflicts >= 0 {
				return model.Conflict.Errorf("the folder exists")
			}
			return nil
		}
		_, err := f.run(wire.PushRequest{Create: true})
		if model.KindOf(err) != want || err == nil && !maps.Equal(f.commits[f.head], local) {
			t.Errorf("got %v and %v, want an error of kind %q", err, f.commits[f.head], want)
		}
	}
}
