package service_test

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
)

func startWithDraft(t *testing.T, text string) (*servicetest.Server, servicetest.Person, model.HandoffRecord) {
	s := servicetest.Start(t)
	testenv.Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(t)
	bob := s.Join("bob", model.Member)
	return s, bob, s.Draft(bob.Actor, "api", text)
}

func TestWhatIsCutFromADraftIsNowhere(t *testing.T) {
	t.Parallel()
	const private = "a-private-remark"
	s, bob, draft := startWithDraft(t, "# "+private+"\n\n"+private)
	ctx, ref := t.Context(), wire.HandoffRef{ID: draft.ID}
	if places := s.Holding(private); len(places) > 0 {
		t.Errorf("%s hold the draft in the clear", places)
	}
	if listed := testenv.Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.ListHandoffs, wire.HandoffFilter{Session: draft.Session}))(t); len(listed) > 0 {
		t.Errorf("the owner sees %v", listed)
	}

	saved := testenv.Must(service.Call(ctx, s.Service, bob.Actor, wire.EditHandoff, wire.HandoffEdit{HandoffRef: ref, Text: new("# Public \\#1"), Save: true}))(t)
	if saved.Title != "Public #1" || saved.State != model.HandoffSaved {
		t.Errorf("saved %+v", saved)
	}
	source := testenv.Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.ShowSource, saved.Ref()))(t)
	repo := filepath.Join(s.Config.Data.Store(), "acme", "repos", string(source.ID)+".git")
	if objects := testenv.Git(t, repo, "cat-file", "--batch-all-objects", "--batch"); strings.Contains(objects, private) || !strings.Contains(objects, "Public") {
		t.Errorf("the repository holds %q", objects)
	}

	// A client that missed the acknowledgement sends the draft again.
	testenv.Must(service.Call(ctx, s.Service, bob.Actor, wire.RemoveSource, saved.Ref()))(t)
	testenv.Must(service.Call(ctx, s.Service, bob.Actor, wire.DraftHandoff, wire.Draft{Snapshot: model.SnapshotID(draft.ID), Text: private}))(t)
	if _, err := service.Call(ctx, s.Service, bob.Actor, wire.ShowHandoff, ref); model.KindOf(err) != model.NotFound {
		t.Errorf("the draft came back: %v", err)
	}
}

func TestOneOfRacingHandoffEditsWins(t *testing.T) {
	t.Parallel()
	s, bob, h := startWithDraft(t, "# First")
	for _, save := range []bool{false, true, true} {
		texts := []string{"# One of " + string(h.Version) + "\n", "# Two of " + string(h.Version) + "\n"}
		failures := make([]error, len(texts))
		var racing sync.WaitGroup
		for i := range texts {
			racing.Go(func() {
				_, failures[i] = service.Call(t.Context(), s.Service, bob.Actor, wire.EditHandoff, wire.HandoffEdit{HandoffRef: wire.HandoffRef{ID: h.ID}, Text: &texts[i], Base: h.Version, Save: save})
			})
		}
		racing.Wait()
		h = testenv.Must(service.Call(t.Context(), s.Service, bob.Actor, wire.ShowHandoff, wire.HandoffRef{ID: model.Name(h.Session)}))(t)
		for i, err := range failures {
			if won := string(h.Text) == texts[i]; won && err != nil || !won && model.KindOf(err) != model.Conflict {
				t.Errorf("%q got %v, and the handoff is %q", texts[i], err, h.Text)
			}
		}
	}
}
