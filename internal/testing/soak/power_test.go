package soak

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/datadir"
	"mend/internal/service"
	"mend/internal/testing/githost"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// redundantSyncs says why a cut does no harm without each of these.
var redundantSyncs = map[syncSite]string{
	"keepOnly syncs REPO/objects": "a purge syncs every directory of the repository, and this one holds only directories, which stay",
}

func TestPowerCut(t *testing.T) {
	s := recordStory(t)
	if !t.Run("loses nothing acknowledged and leaves nothing by halves", func(t *testing.T) {
		Check(t, s.cutAtEachMoment(""))
		t.Logf("%d moments, and %d different disks started", len(s.disk.moments), len(s.sound))
	}) {
		return
	}
	t.Run("does harm if any one sync is left out", func(t *testing.T) {
		sites := map[syncSite]bool{}
		for _, m := range s.disk.moments {
			sites[m.site] = true
		}
		delete(sites, "")
		for site := range redundantSyncs {
			if !sites[site] {
				t.Errorf("%q is listed as redundant, but never happens", site)
			}
		}
		for _, site := range slices.Sorted(maps.Keys(sites)) {
			harm, isHarm := errors.AsType[*harm](s.cutAtEachMoment(site))
			switch why := redundantSyncs[site]; {
			case isHarm && why != "":
				t.Errorf("%q is listed as redundant, but without it %v", site, harm)
			case isHarm:
				t.Logf("%s, or else in %s: %v", site, harm.during, harm.found)
			case why == "":
				t.Errorf("no cut shows that %q is needed: add a use case that does, or say why it is redundant", site)
			default:
				t.Logf("%s, which is redundant: %s", site, why)
			}
		}
	})
}

// A useCase is one call of the service, with what people could see before and after it.
type useCase struct {
	name          string
	before, after string
	// erases are bytes that no file may hold once the use case has taken effect.
	erases [][]byte
}

// A story is a recording of use cases on one server.
type story struct {
	t    *testing.T
	live *Server
	disk *recorder
	// sound holds the cuts that did no harm, so that none is tried twice.
	sound map[cut]bool
}

// A cut is all that decides whether a start goes well.
type cut struct {
	during       *useCase
	acknowledged bool
	// database counts the changes to it so far.
	database int
	store    string
}

func recordStory(t *testing.T) *story {
	s := &story{t: t, disk: &recorder{t: t}, sound: map[cut]bool{}}
	ctx, docs := t.Context(), Folder("docs")
	// Nobody can be told anything before the first use case, but what the starts leave unsynced stays so.
	s.disk.during = &useCase{}
	s.live = StartOn(t, func(data datadir.Dir) gitstore.Disk {
		s.disk.data = data
		return s.disk
	})
	s.live.Restart()
	live, ada := s.live, s.live.Owner.Actor

	secret := Edit(".env", "a token that was pushed by mistake")
	s.tell("a first push", func() {
		Must(live.Push(live.Owner, wire.PushRequest{SourceRef: docs, Create: true}, Edit("keep", "1"), secret))(t)
	})
	s.disk.rest()
	var pushed model.Outcome
	s.tell("a push", func() { pushed = live.Fill("docs", Files{"keep": "1", "dir/new": "2"}) })
	s.tell("a repack", func() { Equal(t, Must(Administer(ctx, live.Service, wire.AdminGC, wire.None{}))(t).Packs, 2) })
	s.disk.rest()
	s.tell("a git push", func() {
		Must(live.GitFill("docs", pushed.Commit, Files{"keep": "3"}, Files{"keep": "1", "dir/new": "4"}))(t)
	})

	erases := [][]byte{secret.Entry, s.leaveWhatStockGitDoes("docs")}
	s.disk.rest()
	s.tell("a purge", func() { Must(service.Call(ctx, live.Service, ada, wire.Purge, docs))(t) }, erases...)

	root := t.TempDir()
	githost.Commit(t, filepath.Join(root, "lib"), map[string]string{"a": "1"})
	origin := model.Origin{URL: model.RepoURL("http://" + githost.Serve(t, githost.Backend(t, root)) + "/lib")}
	Must(live.AddReference(ctx, ada, wire.NewReference{Name: "lib", Origin: origin}, service.FetchOptions{}))(t)
	githost.Commit(t, filepath.Join(root, "lib"), map[string]string{"dir/b": "2"})
	s.disk.rest()
	s.tell("a refresh", func() {
		Equal(t, Must(live.RefreshReference(ctx, ada, wire.ReferenceRef{Name: "lib"}, service.FetchOptions{}))(t).Added, 1)
	})

	other := Edit(".env", "a token in a folder that was then removed")
	Must(live.Push(live.Owner, wire.PushRequest{SourceRef: Folder("old"), Create: true}, other))(t)
	Must(service.Call(ctx, live.Service, ada, wire.RemoveSource, Folder("old")))(t)
	s.disk.rest()
	s.tell("the purge of a removed folder", func() { Must(service.Call(ctx, live.Service, ada, wire.Purge, Folder("old")))(t) }, other.Entry)
	s.tell("a first push that is only a trial", func() {
		Must(live.Push(live.Owner, wire.PushRequest{SourceRef: Folder("trial"), Create: true, DryRun: true}, Edit("a", "1")))(t)
	})
	s.tellOfDeltas()
	return s
}

// leaveWhatStockGitDoes gives a purge something to remove from each directory. It returns the file of a loose object.
func (s *story) leaveWhatStockGitDoes(folder string) []byte {
	repo := filepath.Join(s.live.Config.Data.Store(), string(Org), "folders", folder+".git")
	Git(s.t, repo, "tag", "packed", "main~")
	Git(s.t, repo, "pack-refs")
	for _, ref := range []string{"refs/stash", "refs/heads/old", "refs/tags/old"} {
		Git(s.t, repo, "update-ref", ref, "main~")
	}
	id := Git(s.t, repo, "commit-tree", "-m", "Loose", "main~^{tree}")
	return Must(os.ReadFile(filepath.Join(repo, "objects", id[:2], id[2:])))(s.t)
}

func (s *story) tell(name string, do func(), erases ...[]byte) {
	c := &useCase{name: name, before: Must(s.visible(s.live))(s.t), erases: erases}
	for _, erased := range erases {
		if Must(fileHolding(s.live.Config.Data.Store(), erased))(s.t) == "" {
			s.t.Fatalf("the store does not hold what %s is to erase", name)
		}
	}
	s.disk.record(c, do)
	c.after = Must(s.visible(s.live))(s.t)
}

// visible describes each source's files and history, and the audit log.
func (s *story) visible(server *Server) (string, error) {
	var text strings.Builder
	ctx, ada := s.t.Context(), server.Owner.Actor
	for _, kind := range []model.Kind{model.Folder, model.Reference} {
		sources, err := service.Call(ctx, server.Service, ada, wire.ListSources, wire.OfKind{Kind: kind})
		if err != nil {
			return "", err
		}
		for _, source := range sources {
			whole := wire.SourcePath{SourceRef: model.SourceRef{Kind: kind, Name: source.Name}}
			listed, listErr := service.Call(ctx, server.Service, ada, wire.ListFiles, whole)
			log, logErr := service.Call(ctx, server.Service, ada, wire.Log, wire.LogRequest{SourcePath: whole})
			if err := errors.Join(listErr, logErr); err != nil {
				return "", err
			}
			for _, file := range listed.Files {
				fmt.Fprintf(&text, "%s has %s as %s; ", source.Name, file.Path, file.ID.Short())
			}
			for _, commit := range log.Commits {
				fmt.Fprintf(&text, "%s has commit %s by %s; ", source.Name, commit.ID.Short(), commit.Author)
			}
		}
	}
	audit, err := service.Call(ctx, server.Service, ada, wire.Audit, wire.AuditFilter{})
	for _, event := range audit.Events {
		fmt.Fprintf(&text, "%s of %s by %s; ", event.Action, event.Subject, event.Actor)
	}
	return text.String(), err
}
