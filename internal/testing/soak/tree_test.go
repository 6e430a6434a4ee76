package soak

import (
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"mend/gitstore/object"
	"mend/internal/client"
	"mend/internal/model"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// A heldTree is what a client knows after it has fetched a tree.
type heldTree struct {
	source model.PlanSource
	dirs   map[model.Path]object.Tree
	files  listing
	// sent are the files that travelled, and hadBase says whether the server took the base.
	sent    []model.Path
	hadBase bool
	// onFile, if set, is called after each file.
	onFile func()
}

func (u user) planTree(t testing.TB, project model.Name) *heldTree {
	t.Helper()
	plan := Must(call(u, wire.OpenLaunch, wire.Launch{Project: project, Command: []string{"true"}, Trees: true}))(t)
	return &heldTree{source: plan.Sources[0], dirs: map[model.Path]object.Tree{}, files: listing{}}
}

func (h *heldTree) fetch(u user, base *heldTree) error {
	req := wire.TreeWanted{Key: h.source.Key, Base: base.source.Tree, BaseKey: base.source.Key}
	return Err(client.Stream(u.ctx, u.Client, wire.FetchTree, req, func(c *wire.Conn) (wire.None, error) {
		r, err := wire.ReceiveTree(c)
		if h.hadBase = !r.Base.IsZero(); !h.hadBase {
			base = &heldTree{}
		}
		if err == nil {
			err = h.readDir(r, base, "", h.source.Tree, true)
		}
		if err == nil {
			err = r.End()
		}
		return wire.None{}, err
	}))
}

func (h *heldTree) readDir(r wire.TreeReader, base *heldTree, dir model.Path, id object.ID, sent bool) (err error) {
	if h.dirs[dir] = base.dirs[dir]; sent {
		h.dirs[dir], err = r.Dir(id, base.dirs[dir])
	}
	for _, e := range h.dirs[dir] {
		switch path, changed := dir.Join(e.Name), !slices.Contains(base.dirs[dir], e); {
		case e.IsDir():
			err = h.readDir(r, base, path, e.ID, changed)
		case changed:
			h.files[path], h.sent, err = e.ID, append(h.sent, path), h.readFile(r, e.ID)
		default:
			h.files[path] = e.ID
		}
		if err != nil {
			break
		}
	}
	return err
}

func (h *heldTree) readFile(r wire.TreeReader, id object.ID) error {
	entry, long, err := r.File()
	if long != nil {
		entry, err = io.ReadAll(long)
	}
	if err != nil {
		return err
	}
	if h.onFile != nil {
		h.onFile()
	}
	return entry.Verify(id)
}

func (u user) takeTree(t testing.TB, project model.Name, base *heldTree) *heldTree {
	t.Helper()
	h := u.planTree(t, project)
	Check(t, h.fetch(u, base))
	return h
}

func serveDocs(t *testing.T, files Files) (*server, user) {
	s := serve(t, t.TempDir())
	u := s.as(t, s.owner)
	Must(u.fill("docs", files))(t)
	u.project(t, "docs")
	return s, u
}

func TestAnyTreeArrivesAsItsDifferenceFromTheLast(t *testing.T) {
	s, u := serveDocs(t, Files{})
	held := u.takeTree(t, "docs", &heldTree{})
	rapid.Check(t, func(r *rapid.T) {
		files := Files{}
		for _, path := range rapid.SliceOfN(anyPath, 0, 12).Draw(r, "paths") {
			put(files, path, rapid.SampledFrom([]string{"", "x"}).Draw(r, "content"))
		}
		Must(u.fill("docs", files))(t)
		before := held
		held = u.takeTree(t, "docs", before)
		changed := listingOf(files)
		maps.DeleteFunc(changed, func(path model.Path, id object.ID) bool { return before.files[path] == id })
		if !held.hadBase || !maps.Equal(held.files, listingOf(files)) || !slices.Equal(held.sent, slices.Sorted(maps.Keys(changed))) {
			r.Fatalf("%q arrived as %v, by sending %q", files, held.files, held.sent)
		}
	})
	archives := filepath.Join(string(s.data), "archives", "*", "*.tar.gz")
	Equal(t, len(Must(filepath.Glob(archives))(t)), 0)
	Must(client.Fetch(u.ctx, u.Client, wire.Download, wire.ArchiveRef{Key: held.source.Key}, io.Discard))(t)
	Equal(t, len(Must(filepath.Glob(archives))(t)), 1)
}

func TestABaseIsTakenOnlyWithProofThatItIsOfTheSource(t *testing.T) {
	_, u := serveDocs(t, Files{"a": "1", "b": "secret"})
	first := u.takeTree(t, "docs", &heldTree{})
	Must(u.fill("other", Files{"a": "1", "b": "secret"}))(t)
	u.project(t, "other")
	other := u.takeTree(t, "other", &heldTree{})
	Must(u.fill("docs", Files{"a": "1", "b": "2"}))(t)
	second := u.takeTree(t, "docs", first)
	Equal(t, len(second.sent), 1)

	withKey := func(key model.ArchiveKey) *heldTree {
		base := *first
		base.source.Key = key
		return &base
	}
	for _, base := range []*heldTree{other, withKey(""), withKey("unknown"), withKey(second.source.Key)} {
		got := u.takeTree(t, "docs", base)
		Equal(t, got.hadBase, false)
		Equal(t, len(got.sent), 2)
	}

	Must(call(u, wire.Purge, Folder("docs")))(t)
	Equal(t, u.takeTree(t, "docs", first).hadBase, false)
	Equal(t, u.takeTree(t, "docs", second).hadBase, true)
	Refused(t, first.fetch(u, &heldTree{}), model.NotFound, "purged")
}

func TestAPackArrivesAsADifferenceUnlessAnItemWasPurged(t *testing.T) {
	s := serve(t, t.TempDir())
	u := s.as(t, s.owner)
	Must(call(u, wire.CreateSource, wire.Description{SourceRef: model.SourceRef{Kind: model.Pack, Name: "p"}}))(t)
	Must(call(u, wire.CreateProject, wire.ProjectSettings{Project: "api", Pack: new(model.Name("p"))}))(t)
	add := func(name model.Name) {
		note := wire.PackAddition{Pack: "p", Name: name, Origin: model.ItemOrigin{Type: model.ItemNote}, Upload: wire.UploadOf([]byte(name))}
		Must(client.Upload(u.ctx, u.Client, wire.AddToPack, note))(t)
	}
	add("kept")
	add("dropped")
	first := u.takeTree(t, "api", &heldTree{})
	Must(call(u, wire.DropFromPack, wire.PackItem{Pack: "p", Item: "dropped"}))(t)
	add("new")
	second := u.takeTree(t, "api", first)
	Equal(t, len(second.files), 3)
	Equal(t, len(second.sent), 2)

	Must(call(u, wire.Erase, model.SourceRef{Kind: model.Item, Name: "dropped"}))(t)
	Equal(t, u.takeTree(t, "api", first).hadBase, false)
	Refused(t, first.fetch(u, &heldTree{}), model.NotFound, "purged")
}

func TestATreeCutByAKillIsAnErrorAndItsBaseOutlivesTheServer(t *testing.T) {
	files, r := Files{"kept": "1"}, random(0)
	s, u := serveDocs(t, files)
	base := u.takeTree(t, "docs", &heldTree{})
	// It is more than the connection's buffers hold.
	block := noise(r, 1<<20)
	for _, name := range "abcdefghijklmnop" {
		files[model.Path(name)] = block
	}
	Must(u.fill("docs", files))(t)
	cut := u.planTree(t, "docs")
	cut.onFile = func() {
		cut.onFile = nil
		s.kill()
	}
	Equal(t, errors.Is(cut.fetch(u, base), wire.ErrCut), true)
	s.start()
	again := s.as(t, s.owner).takeTree(t, "docs", base)
	Equal(t, maps.Equal(again.files, listingOf(files)), true)
	Equal(t, len(again.sent), len(files)-1)
}

func TestFlippedByteInAPackEndsATreeWithTheReason(t *testing.T) {
	s, u := serveDocs(t, Files{"a": noise(random(0), 100_000)})
	h := u.planTree(t, "docs")
	packs := filepath.Join(s.repo("docs"), "objects", "pack", "*.pack")
	flipMiddleByte(t, packs)
	Refused(t, h.fetch(u, &heldTree{}), model.Damaged, "is damaged")
	flipMiddleByte(t, packs)
	Check(t, h.fetch(u, &heldTree{}))
}
