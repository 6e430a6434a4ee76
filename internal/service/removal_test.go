package service_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/datadir"
	"mend/internal/server/upkeep"
	"mend/internal/service"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

func countRepositories(t *testing.T, s *Server) int {
	return len(Must(filepath.Glob(filepath.Join(s.Config.Data.Store(), "*", "repos", "*.git")))(t))
}

// startStalledRefresh adds a URL item, and begins a refresh that hangs until finish is called and then fails. Later refreshes succeed.
func startStalledRefresh(t *testing.T, s *Server) (item model.PackedItem, finish func() error) {
	var requests atomic.Int32
	arrived, release, done := make(chan struct{}), make(chan struct{}), make(chan error)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 2 {
			close(arrived)
			select {
			case <-release:
			case <-t.Context().Done():
			}
			w.WriteHeader(http.StatusNotFound)
			return
		}
		fmt.Fprint(w, "<!doctype html><title>Guide</title><p>Words</p>")
	}))
	t.Cleanup(site.Close)
	origin := model.ItemOrigin{Type: model.ItemURL, URL: site.URL + "/" + canary}
	item = Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.AddToPack, wire.PackAddition{Pack: "p", Name: "guide", Origin: origin}))(t).Item
	go func() {
		done <- Err(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.RefreshItem, wire.ItemRef{Item: item.Name}))
	}()
	<-arrived
	return item, func() error {
		close(release)
		return <-done
	}
}

func TestFailingRefreshDoesNotBringAPurgedURLBack(t *testing.T) {
	t.Parallel()
	s := startWithPack(t)
	item, finish := startStalledRefresh(t, s)
	removeItem(t, s, item)
	Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.Purge, item.Ref()))(t)
	err := finish()
	Equal(t, filesWithCanary(s), "")
	Refused(t, err, model.NotFound, "has just been removed")
}

func TestFailingRefreshKeepsTheTimeOfALaterOne(t *testing.T) {
	t.Parallel()
	s := startWithPack(t)
	item, finish := startStalledRefresh(t, s)
	ref := wire.ItemRef{Item: item.Name}
	later := Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.RefreshItem, ref))(t)
	Equal(t, finish() != nil, true)
	Equal(t, Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.ShowItem, ref))(t).FetchedAt.Equal(*later.FetchedAt), true)
}

func TestOnAClusterAChangeWhoseRecordFailsIsAbsent(t *testing.T) {
	t.Parallel()
	s := StartCluster(t)
	before := s.Fill("docs", Files{"a": "1"}).Commit
	_, err := s.CommitAndRecord(t.Context(), s.Owner.Actor, Folder("docs"), "new", func() error { return syscall.ENOSPC })
	Equal(t, err != nil, true)
	Equal(t, head(t, s.AddNode(), "docs"), before)

	Equal(t, Must(s.CommitAndRecord(t.Context(), s.Owner.Actor, Folder("docs"), "new", func() error { return nil }))(t).Committed, true)
	Equal(t, strings.Count(auditedActions(t, s), "folder.edit"), 1)
}

func TestChangeWhoseRecordFailsIsReportedAndCanBeRepeated(t *testing.T) {
	OneMachineOnly(t, "a commit that the database lacks")
	t.Parallel()
	s := Start(t)
	s.Fill("docs", nil)
	_, err := s.CommitAndRecord(t.Context(), s.Owner.Actor, Folder("docs"), "new", func() error { return syscall.ENOSPC })
	Refused(t, err, model.Unavailable, "was not recorded: the server's disk is full")
	Equal(t, strings.Contains(err.Error(), "nothing was changed"), false)

	recorded := false
	out := Must(s.CommitAndRecord(t.Context(), s.Owner.Actor, Folder("docs"), "new", func() error { recorded = true; return nil }))(t)
	Equal(t, recorded && !out.Committed, true)
	Equal(t, strings.Count(auditedActions(t, s), "folder.edit"), 1)
}

func TestFirstPushDoesNotOutliveItsProjectOrPerson(t *testing.T) {
	t.Parallel()
	s := Start(t)
	ctx, ada, bob := t.Context(), s.Owner.Actor, s.Join("bob", model.Member).Actor
	pushAround := func(who service.Actor, ref model.SourceRef, remove func()) error {
		push := Must(s.BeginPush(ctx, who, wire.PushRequest{SourceRef: ref}))(t)
		defer push.Close(ctx)
		edit := Edit("a/SKILL.md", SkillText("a", "b"))
		Check(t, push.Add(edit))
		remove()
		return Err(push.Finish(ctx, End(edit)))
	}
	Must(service.Call(ctx, s.Service, ada, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(t)
	Refused(t, pushAround(ada, model.ProjectSkills.Of("api"), func() {
		Must(service.Call(ctx, s.Service, ada, wire.RemoveProject, wire.ProjectRemoval{Project: "api"}))(t)
		Must(service.Call(ctx, s.Service, ada, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(t)
	}), model.NotFound, `project "api" has just been removed`)
	Refused(t, pushAround(bob, model.Skills.Of(""), func() { Must(service.Call(ctx, s.Service, ada, wire.RemoveMember, wire.MemberRef{Name: "bob"}))(t) }), model.Forbidden, "")
	Equal(t, countRepositories(t, s), 0)

	Check(t, pushAround(ada, model.ProjectSkills.Of("api"), func() {
		Must(service.Call(ctx, s.Service, ada, wire.SetProject, wire.ProjectSettings{Project: "api", Rename: "web"}))(t)
	}))
}

func TestRemovalDoesNotWaitForABackup(t *testing.T) {
	t.Parallel()
	s := Start(t)
	s.Give(s.Join("bob", model.Member).Actor, model.Dotfiles.Of(""), Files{".profile": "mine"})
	release := Must(s.HoldAsBackup(t.Context()))(t)
	Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.RemoveMember, wire.MemberRef{Name: "bob"}))(t)
	Equal(t, countRepositories(t, s), 1)
	release()
	for countRepositories(t, s) > 0 {
		time.Sleep(time.Millisecond)
	}
}

func TestPurgeLeavesThePackArchivesOfOtherOrganizations(t *testing.T) {
	t.Parallel()
	s := startWithPack(t, func(c *service.Config) { c.Tenancy = model.MultiTenant })
	ctx, ada, key := t.Context(), s.Owner.Actor, NewKey(t)
	gus := Must(s.SetUp(ctx, "globex", "gus", PublicKey(key)))(t)
	Must(addNote(t, s, "# Kept"))(t)
	builds := func() int64 {
		Must(service.Call(ctx, s.Service, ada, wire.PlanSession, wire.Launch{Project: "api"}))(t)
		return s.ArchivesBuilt()
	}
	purgeAs := func(who service.Actor) {
		Must(service.Call(ctx, s.Service, who, wire.CreateSource, wire.Description{SourceRef: Folder("docs")}))(t)
		Must(service.Call(ctx, s.Service, who, wire.Purge, Folder("docs")))(t)
	}
	before := builds()
	purgeAs(gus)
	Equal(t, builds(), before)
	purgeAs(ada)
	Equal(t, builds(), before+1)
}

func TestDailyUpkeepKeepsWhatWasRemovedWithoutAsking(t *testing.T) {
	t.Parallel()
	s := startWithPack(t)
	ctx, ada := t.Context(), s.Owner.Actor
	s.Fill("docs", Files{"a": "the only copy"})
	s.Give(ada, model.Dotfiles.Of(""), Files{".profile": "mine"})
	removeItem(t, s, Must(addNote(t, s, "# Note"))(t).Item)
	Must(service.Call(ctx, s.Service, ada, wire.RemoveSource, Folder("docs")))(t)
	Must(service.Call(ctx, s.Service, ada, wire.RemoveSource, model.Dotfiles.Of("")))(t)

	Equal(t, Must(s.CollectDaily(ctx))(t).Sources, 1)
	removed := Must(Administer(ctx, s.Service, wire.AdminRemoved, wire.None{}))(t)
	Equal(t, len(removed), 2)
	Equal(t, strings.TrimSpace(Git(t, removed[0].Repository, "show", "main:a")), "the only copy")
	Equal(t, Must(Administer(ctx, s.Service, wire.AdminGC, wire.None{}))(t).Sources, 2)
}

func TestCheckAndResetReachDraftsAndConversations(t *testing.T) {
	t.Parallel()
	s := startWithPack(t)
	ctx, ada := t.Context(), s.Owner.Actor
	draft := s.Draft(ada, "api", "# Title")
	Must(service.Call(ctx, s.Service, ada, wire.SaveState, wire.State{Snapshot: model.SnapshotID(draft.ID), Upload: wire.UploadOf([]byte("talk"))}))(t)
	Equal(t, len(Must(Administer(ctx, s.Service, wire.AdminCheck, wire.None{}))(t).Problems), 0)

	copied := datadir.Dir(t.TempDir())
	Must(Administer(ctx, s.Service, wire.AdminBackup, wire.BackupRequest{Dir: string(copied)}))(t)
	Check(t, os.Remove(copied.KeyFile(datadir.SealingKey)))
	loss := Must(upkeep.ResetKeys(ctx, copied, func(upkeep.KeyLoss) error { return nil }))(t)
	Equal(t, slices.Equal(loss.Unreadable, []string{
		fmt.Sprintf("the draft of handoff %s (ada, in acme)", draft.ID), fmt.Sprintf("the conversation of session %s (ada, in acme)", draft.Session),
	}), true)

	config := s.Config
	config.Data = copied
	reset := Must(Open(t, gitstore.RealDisk{}, config))(t)
	defer reset.Close()
	Equal(t, len(Must(Administer(ctx, reset.Service, wire.AdminCheck, wire.None{}))(t).Problems), 0)
	Equal(t, len(Must(service.Call(ctx, reset.Service, ada, wire.ListHandoffs, wire.HandoffFilter{}))(t)), 0)
}
