package service_test

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"testing"

	"mend/internal/content/memory"
	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// readEverything records that a launch opened each file that it was given, and made the commit codeID(1).
func (w witness) readEverything(who service.Actor, launch wire.Launch) model.Evidence {
	id := w.RecordSession(who, launch, "main", wire.EvidenceReport{Coverage: model.CoverageFull}).Snapshot
	report := fullReport(id)
	for _, rest := range w.show(who, id).Unopened {
		for _, file := range rest.Files {
			report.Reads = append(report.Reads, accessesOf(file.Path)...)
		}
	}
	report.Searches, report.Commits = report.Reads, []model.CodeCommit{{ID: codeID(1), Patch: codeID(2), Subject: "Retry"}}
	w.record(who, report)
	return w.show(who, id)
}

// told returns a reply, or the refusal, as text.
func told[Req, Reply any](w witness, who service.Actor, op wire.Op[Req, Reply], req Req) string {
	reply, err := service.Call(w.t.Context(), w.Service, who, op, req)
	if err != nil {
		return err.Error()
	}
	return string(Must(json.Marshal(reply))(w.t))
}

func TestOnlyItsPersonLearnsWhatWasReadOfSkillsAndMemory(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"a.md": "a"})
	skills, remembered := model.Skills.Of(""), model.Memory.Of("api")
	for who, name := range map[*service.Actor]model.Path{&w.bob: "CANARY.md", &w.ada: "own.md"} {
		w.Give(*who, skills, servicetest.Files{"mine/SKILL.md": servicetest.SkillText("mine", "Mine"), "mine/" + name: "x"})
		w.Remember(*who, "api", memory.Files{"claude/" + name: "x\n"})
	}
	seen := w.readEverything(w.bob, wire.Launch{Project: "api", Command: []string{"claude"}})
	Equal(t, strings.Count(readsOf(seen), canary), 2)

	answers := func(who service.Actor) []string {
		all := []string{
			told(w, who, wire.ShowEvidence, wire.SnapshotRef{Snapshot: seen.Snapshot}),
			told(w, who, wire.TraceCommit, wire.CommitRef{Commit: codeID(1)}),
		}
		for _, ref := range []model.SourceRef{skills, remembered} {
			all = append(all, told(w, who, wire.ShowUsage, wire.UsageRequest{Source: ref}), told(w, who, wire.ShowImpact, wire.ImpactRequest{SourcePath: wire.SourcePath{SourceRef: ref}}))
		}
		return all
	}
	for _, answer := range answers(w.bob) {
		if !strings.Contains(answer, canary) {
			t.Errorf("bob is not told of his own read: %s", answer)
		}
	}
	w.Give(w.bob, skills, servicetest.Files{"mine/SKILL.md": servicetest.SkillText("mine", "Mine")})
	for _, answer := range append(answers(w.ada), told(w, w.ada, wire.DiffSince, wire.SnapshotPath{Snapshot: seen.Snapshot})) {
		if strings.Contains(answer, canary) {
			t.Errorf("an owner is told of bob's read: %s", answer)
		}
	}
	Equal(t, w.usage(w.ada, wire.UsageRequest{Source: skills}).Launches, model.Uses{})

	// A launch that opens only what is personal has read nothing, for all that the overview says.
	private := fullReport(w.launch(w.bob).ID)
	for _, read := range seen.Reads {
		if read.Source.Kind.Scoped() {
			private.Reads = append(private.Reads, read.Access)
		}
	}
	w.record(w.bob, private)
	overview := w.usage(w.ada, wire.UsageRequest{})
	Equal(t, overview.Launches, model.Uses{Given: 2, Observed: 2, Read: 1})
	for _, source := range overview.Sources {
		Equal(t, source.Kind.Scoped(), false)
	}

	Must(service.Call(t.Context(), w.Service, w.bob, wire.Purge, skills))(t)
	Must(service.Call(t.Context(), w.Service, w.bob, wire.ResetMemory, wire.ProjectRef{Project: "api"}))(t)
	w.record(w.bob, private)
	Equal(t, filesWithCanary(w.Server), "")
}

func TestAPurgedHandoffLeavesNoReadAndNoTitle(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"a.md": "a"})
	draft := w.Draft(w.bob, "api", "# CANARY crossing")
	storeHandoff(t, w.Server, servicetest.Person{Actor: w.bob}, draft.ID, nil, true)
	ref := model.SourceRef{Kind: model.Handoff, Name: draft.ID}
	seen := w.readEverything(w.ada, wire.Launch{Project: "api", Command: []string{"claude"}, Handoff: draft.ID})
	wantReaders(t, w.impact(w.bob, wire.ImpactRequest{SourcePath: wire.SourcePath{SourceRef: ref}}), seen.Snapshot)
	found := func() int {
		return len(Must(service.Call(t.Context(), w.Service, w.ada, wire.ListSessions, wire.SessionFilter{Text: canary}))(t))
	}
	Equal(t, found(), 1)

	Must(service.Call(t.Context(), w.Service, w.ada, wire.RemoveSource, ref))(t)
	w.purge(ref)
	Equal(t, found(), 0)
	Equal(t, len(w.show(w.ada, seen.Snapshot).Reads), len(seen.Reads)-1)
	Equal(t, filesWithCanary(w.Server), "")
}

func TestAnotherOrganizationFindsNoCommitSessionOrRead(t *testing.T) {
	t.Parallel()
	s, key := startWithPack(t, func(c *service.Config) { c.Tenancy = model.MultiTenant }), servicetest.NewKey(t)
	w := witness{Server: s, t: t, ada: s.Owner.Actor}
	invite := Must(service.Call(t.Context(), s.Service, w.ada, wire.CreateOrg, wire.OrgRef{Name: "globex"}))(t)
	Must(s.Service.Join(t.Context(), path.Base(invite.URL), wire.Join{Name: "gus", Key: servicetest.PublicKey(key)}))(t)
	gus := s.SignIn("globex", key).Actor
	s.Fill("docs", servicetest.Files{"a.md": "a"})
	Must(service.Call(t.Context(), s.Service, w.ada, wire.Select, wire.Selection{Project: "api", Source: servicetest.Folder("docs")}))(t)
	seen := w.readEverything(w.ada, wire.Launch{Project: "api", Command: []string{"claude"}})

	for who, want := range map[*service.Actor]int{&w.ada: 1, &gus: 0} {
		for _, ref := range []wire.CommitRef{{Commit: codeID(1)[:8]}, {Commit: codeID(3), Patch: codeID(2)}} {
			found := Must(service.Call(t.Context(), s.Service, *who, wire.TraceCommit, ref))(t)
			Equal(t, fmt.Sprint(len(found.Sessions), found.Commit == codeID(1)), fmt.Sprint(want, want == 1 && ref.Patch == ""))
		}
		for _, text := range []model.Line{"retry", model.Line(seen.Session)} {
			Equal(t, len(Must(service.Call(t.Context(), s.Service, *who, wire.ListSessions, wire.SessionFilter{Text: text}))(t)), want)
		}
		Equal(t, w.usage(*who, wire.UsageRequest{}).Launches.Read, want)
	}
	Refused(t, Err(service.Call(t.Context(), s.Service, gus, wire.ShowImpact, impactOf("docs", "", ""))), model.NotFound, "docs")
}
