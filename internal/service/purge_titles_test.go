package service_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mend/internal/content/note"
	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

const canary = "CANARY"

// openLaunch opens a launch, and returns a function that seals it with the note that a client would write.
func openLaunch(t *testing.T, s *servicetest.Server, who service.Actor, req wire.Launch) (seal func() model.Snapshot) {
	req.Project, req.Command = "api", []string{"true"}
	plan := Must(service.Call(t.Context(), s.Service, who, wire.OpenLaunch, req))(t)
	pack := plan.Sources[0]
	text := note.Note{Project: "api", Arrived: []model.Revision{pack.Revision}, Items: pack.Items}.Text()
	return func() model.Snapshot {
		return Must(service.Call(t.Context(), s.Service, who, wire.SealLaunch, wire.Seal{Snapshot: plan.Snapshot, Note: text, Arrivals: []model.Arrival{{Key: pack.Key}}}))(t)
	}
}

func filesWithCanary(s *servicetest.Server) string { return strings.Join(s.Holding(canary), " ") }

func removeItem(t *testing.T, s *servicetest.Server, item model.PackedItem) {
	Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.DropFromPack, wire.PackItem{Pack: "p", Item: item.Name}))(t)
	Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.RemoveSource, item.Ref()))(t)
}

func TestAnErasedItemLeavesNoTitleOrURL(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>CANARY guide</title><p>Words</p>")
	}))
	defer site.Close()
	s := startWithPack(t)
	ctx, ada := t.Context(), s.Owner.Actor
	Must(addNote(t, s, "# Kept"))(t)
	var items []model.PackedItem
	for i, origin := range []model.ItemOrigin{
		{Type: model.ItemURL, URL: site.URL + "/CANARY?token=CANARY"},
		{Type: model.ItemDocument, Path: "CANARY.txt"},
		{Type: model.ItemRepoFile, Path: "CANARY.md"},
	} {
		items = append(items, Must(service.Call(ctx, s.Service, ada, wire.AddToPack, wire.PackAddition{Pack: "p", Name: model.Name(fmt.Sprint(i)), Origin: origin}))(t).Item)
	}
	Must(service.Call(ctx, s.Service, ada, wire.DescribeSource, wire.Description{SourceRef: items[0].Ref(), Text: "Another CANARY"}))(t)
	first := openLaunch(t, s, ada, wire.Launch{})()
	Must(service.Call(ctx, s.Service, ada, wire.PlanSession, wire.Launch{Snapshot: first.ID}))(t)
	Must(service.Call(ctx, s.Service, ada, wire.PlanSession, wire.Launch{Project: "api"}))(t)
	sealLate := openLaunch(t, s, ada, wire.Launch{})
	Equal(t, filesWithCanary(s) != "", true)

	for _, item := range items {
		removeItem(t, s, item)
		Must(service.Call(ctx, s.Service, ada, wire.Purge, item.Ref()))(t)
	}
	Equal(t, filesWithCanary(s), "")
	Equal(t, strings.Contains(sealLate().Note, canary), false)
	after := Must(service.Call(ctx, s.Service, ada, wire.ShowSnapshot, wire.SnapshotRef{Snapshot: first.ID}))(t)
	Equal(t, strings.Count(after.Note, "[purged]"), 3)
	Equal(t, strings.Contains(after.Note, "`Kept`"), true)
	Equal(t, after.Sources[0].Lost("kept/note.md"), false)
	Equal(t, Must(readContent(t, s, wire.ContentRef{Key: after.Sources[0].Key}, "kept/note.md"))(t), "# Kept\n")
}

func TestAPurgeTakesAHandoffsTitlesWithItsTexts(t *testing.T) {
	t.Parallel()
	s := startWithPack(t)
	ctx, ada := t.Context(), s.Owner.Actor
	h := s.Draft(ada, "api", "# First CANARY")
	Must(service.Call(ctx, s.Service, ada, wire.EditHandoff, wire.HandoffEdit{HandoffRef: wire.HandoffRef{ID: h.ID}, Save: true}))(t)
	Must(service.Call(ctx, s.Service, ada, wire.AddToPack, wire.PackAddition{Pack: "p", Origin: model.ItemOrigin{Type: model.ItemHandoff, Source: h.ID}}))(t)
	retitle := func(text string) model.Snapshot {
		Must(service.Call(ctx, s.Service, ada, wire.EditHandoff, wire.HandoffEdit{HandoffRef: wire.HandoffRef{ID: h.ID}, Text: &text}))(t)
		return openLaunch(t, s, ada, wire.Launch{Handoff: h.ID})()
	}
	retitle("# Second CANARY")
	clean := retitle("# Clean")
	Must(service.Call(ctx, s.Service, ada, wire.Purge, h.Ref()))(t)
	Equal(t, filesWithCanary(s), "")
	Equal(t, Must(service.Call(ctx, s.Service, ada, wire.ShowSnapshot, wire.SnapshotRef{Snapshot: clean.ID}))(t).Note, clean.Note)

	retitle("# Third CANARY")
	Must(service.Call(ctx, s.Service, ada, wire.RemoveSource, h.Ref()))(t)
	Must(service.Call(ctx, s.Service, ada, wire.Purge, h.Ref()))(t)
	Equal(t, filesWithCanary(s), "")
}

func TestARestartFinishesForgettingAnErasedItem(t *testing.T) {
	t.Parallel()
	s := startWithPack(t)
	ctx := t.Context()
	item := Must(addNote(t, s, "# CANARY"))(t).Item
	id := Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.ShowSource, item.Ref()))(t).ID
	openLaunch(t, s, s.Owner.Actor, wire.Launch{})()
	removeItem(t, s, item)
	Check(t, s.Backends.Database.Write(ctx, func(q *db.Queries) error { return q.SetSourceState(ctx, db.Erased, id) }))
	s.Restart()
	s.AwaitRecovery()
	Equal(t, filesWithCanary(s), "")
}

func TestOnlyAnOwnerPurgesWhatAnotherPersonReceived(t *testing.T) {
	t.Parallel()
	s := startWithPack(t)
	ctx, ada, bob := t.Context(), s.Owner.Actor, s.Join("bob", model.Member).Actor
	pack := model.SourceRef{Kind: model.Pack, Name: "mine"}
	Must(service.Call(ctx, s.Service, bob, wire.CreateSource, wire.Description{SourceRef: pack}))(t)
	h := s.Draft(bob, "api", "# Work")
	Must(service.Call(ctx, s.Service, bob, wire.EditHandoff, wire.HandoffEdit{HandoffRef: wire.HandoffRef{ID: h.ID}, Save: true}))(t)
	item := Must(service.Call(ctx, s.Service, bob, wire.AddToPack, wire.PackAddition{Pack: "mine", Origin: model.ItemOrigin{Type: model.ItemHandoff, Source: h.ID}}))(t).Item
	refs := []model.SourceRef{pack, item.Ref(), h.Ref()}
	openLaunch(t, s, bob, wire.Launch{Pack: "mine"})()
	for _, ref := range refs {
		Must(service.Call(ctx, s.Service, bob, wire.Purge, ref))(t)
	}
	openLaunch(t, s, ada, wire.Launch{Pack: "mine"})()
	for _, ref := range refs {
		Refused(t, Err(service.Call(ctx, s.Service, bob, wire.Purge, ref)), model.Forbidden, "only an owner can purge")
		Must(service.Call(ctx, s.Service, bob, wire.RemoveSource, ref))(t)
		Refused(t, Err(service.Call(ctx, s.Service, bob, wire.Purge, ref)), model.Forbidden, "only an owner can purge")
		Equal(t, Must(service.Call(ctx, s.Service, ada, wire.Purge, ref))(t).Removed, 1)
	}
}

func TestARestartFinishesRenamingAnItemInItsPacks(t *testing.T) {
	t.Parallel()
	s := startWithPack(t)
	ctx, ada := t.Context(), s.Owner.Actor
	item := Must(service.Call(ctx, s.Service, ada, wire.ShowSource, Must(addNote(t, s, "# Before"))(t).Item.Ref()))(t)
	pack := Must(service.Call(ctx, s.Service, ada, wire.ShowSource, model.SourceRef{Kind: model.Pack, Name: "p"}))(t)
	Check(t, s.Backends.Database.Write(ctx, func(q *db.Queries) error { return q.RenameSource(ctx, "after", "After", item.ID) }))
	Check(t, s.Backends.Database.Write(ctx, func(q *db.Queries) error { return q.SetPurgeState(ctx, db.PurgeBegun, pack.ID) }))
	s.Restart()
	s.AwaitRecovery()
	log := Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.Log, wire.LogRequest{SourcePath: wire.SourcePath{SourceRef: model.SourceRef{Kind: model.Pack, Name: "p"}}}))(t)
	Equal(t, log.Commits[0].Subject(), "Add after")
	Equal(t, log.Commits[0].Version, 1)
}
