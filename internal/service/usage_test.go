package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

func (w witness) usage(who service.Actor, req wire.UsageRequest) model.Usage {
	return Must(service.Call(w.t.Context(), w.Service, who, wire.ShowUsage, req))(w.t)
}

// reads returns a launch of bob's that opened just these paths.
func (w witness) reads(paths ...model.Path) model.SnapshotID {
	launch := w.launch(w.bob).ID
	w.record(w.bob, fullReport(launch, paths...))
	return launch
}

// usageLines writes each row as its name, given/observed/read, and its finding.
func usageLines(u model.Usage) string {
	var lines []string
	add := func(name string, row model.UsageRow) {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %d/%d/%d %s", name, row.Given, row.Observed, row.Read, row.Finding)))
	}
	for _, source := range u.Sources {
		add(source.Label(), source.UsageRow)
	}
	for _, file := range u.Files {
		add(string(file.Path), file.UsageRow)
	}
	return strings.Join(lines, ", ")
}

func usageOf(name model.Name) wire.UsageRequest {
	return wire.UsageRequest{Source: model.SourceRef{Name: name}}
}

func TestUsageCountsEachLaunchOnceAndAFileOnlySinceItExisted(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"a.md": "a", "b.md": "b"})
	first := w.reads("home/docs/a.md")
	w.record(w.bob, fullReport(first, "home/docs/a.md"))
	w.launch(w.ada)
	w.Fill("docs", servicetest.Files{"a.md": "a2", "b.md": "b", "c.md": "c"})
	w.reads()
	partly := w.launch(w.bob).ID
	w.record(w.bob, wire.EvidenceReport{Snapshot: partly, Coverage: model.CoveragePartial, Reads: accessesOf("home/docs/c.md")})
	Equal(t, usageLines(w.usage(w.bob, usageOf("docs"))), "folder docs 4/3/2, a.md 4/2/1, c.md 2/2/1, b.md 4/2/0 never_read")

	w.record(w.bob, fullReport(partly, "home/docs/a.md", "home/docs/c.md"))
	Equal(t, usageLines(w.usage(w.bob, usageOf("docs"))), "folder docs 4/3/2, a.md 4/3/2, c.md 2/2/1, b.md 4/3/0 never_read")
}

func TestUsageLeavesOutWhatNoAgentGot(t *testing.T) {
	t.Parallel()
	w, ctx := startWitness(t, servicetest.Files{"a.md": "a"}), t.Context()
	Must(service.Call(ctx, w.Service, w.ada, wire.PlanSession, wire.Launch{Project: "api"}))(t)
	Must(service.Call(ctx, w.Service, w.ada, wire.OpenLaunch, wire.Launch{Project: "api", Command: []string{"never-sealed"}}))(t)
	for failure, command := range map[string][]string{"": {"mend", "attach"}, "the disk is full": {"claude"}} {
		plan := Must(service.Call(ctx, w.Service, w.ada, wire.OpenLaunch, wire.Launch{Project: "api", Command: command}))(t)
		seal := wire.Seal{Snapshot: plan.Snapshot}
		for _, source := range plan.Sources {
			seal.Arrivals = append(seal.Arrivals, model.Arrival{Key: source.Key, Failure: failure})
		}
		Must(service.Call(ctx, w.Service, w.ada, wire.SealLaunch, seal))(t)
	}
	Equal(t, usageLines(w.usage(w.ada, wire.UsageRequest{})), "")
	w.launch(w.ada)
	Equal(t, usageLines(w.usage(w.ada, usageOf("docs"))), "folder docs 1/0/0, a.md 1/0/0")
}

func TestUsageIsByProjectAndDayAndFindsWhatIsStale(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"old.md": "a", "new.md": "b"})
	Must(service.Call(t.Context(), w.Service, w.ada, wire.CreateProject, wire.ProjectSettings{Project: "web"}))(t)
	w.reads("home/docs/old.md")
	w.Advance((model.StaleDays + 1) * 24 * time.Hour)
	w.Fill("docs", servicetest.Files{"old.md": "a", "new.md": "b2"})
	for range model.MuchRead {
		w.reads("home/docs/old.md", "home/docs/new.md")
	}
	req := usageOf("docs")
	Equal(t, usageLines(w.usage(w.bob, req)), "folder docs 5/5/5, new.md 5/5/5, old.md 5/5/5 much_read_and_stale")
	req.Since, req.Project = time.Now().AddDate(0, 0, -1), "api"
	longer := w.usage(w.bob, req)
	Equal(t, longer.Launches, model.Uses{Given: 6, Observed: 6, Read: 6})
	Equal(t, longer.Days[0].Given, 1)
	req.Project = "web"
	Equal(t, usageLines(w.usage(w.bob, req)), "folder docs 0/0/0, new.md 0/0/0, old.md 0/0/0")
}

func TestAReadInAPackCountsForThePackTheItemAndItsSource(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"a.md": "a", "b.md": "b"})
	w.Fill("specs", servicetest.Files{"api/x.md": "x", "api/y.md": "y", "other.md": "o"})
	api := w.addItem("api", model.ItemOrigin{Type: model.ItemFolder, Source: "specs", Path: "api"}, "")
	again := w.addItem("again", model.ItemOrigin{Type: model.ItemFolder, Source: "docs", Path: "a.md"}, "")
	note := w.addItem("note", model.ItemOrigin{Type: model.ItemNote}, "n")
	w.reads(inPack(api, "x.md"), inPack(again, ""), "home/docs/a.md")
	w.launch(w.ada)

	Equal(t, usageLines(w.usage(w.bob, wire.UsageRequest{})),
		"item again 2/1/1, item api 2/1/1, folder docs 2/1/1, pack p 2/1/1, folder specs 2/1/1, item note 2/1/0 never_read")
	Equal(t, usageLines(w.usage(w.bob, usageOf("specs"))), "folder specs 2/1/1, api/x.md 2/1/1, api/y.md 2/1/0 never_read, other.md 0/0/0")
	Equal(t, usageLines(w.usage(w.bob, usageOf("docs"))), "folder docs 2/1/1, a.md 2/1/1, b.md 2/1/0 never_read")

	impact := w.impact(w.bob, impactOf("api", "x.md", ""))
	Equal(t, impact.Source.Name, "specs")
	Equal(t, impact.Sessions[0].Reads[0].Path, inPack(api, "x.md"))
	Equal(t, impact.Unknown, 1)
	Equal(t, w.impact(w.bob, impactOf("specs", "other.md", "")).Unknown, 0)
	Equal(t, w.impact(w.bob, impactOf("note", "", "")).Unknown, 1)
	for ref, want := range map[model.SourceRef]string{api.Ref(): "read 1 file", note.Ref(): "not read", {Kind: model.Pack, Name: "p"}: "read 2 files"} {
		receipts := Must(service.Call(t.Context(), w.Service, w.bob, wire.ListReceipts, wire.ReceiptFilter{SourceRef: ref}))(t)
		Equal(t, receipts[0].Opened.Words()+", "+receipts[1].Opened.Words(), "unknown, "+want)
	}
}

func TestUsageOfAPersonalSourceIsItsPersonsAlone(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"a.md": "a"})
	const skill = "tidy/SKILL.md"
	Must(w.Push(w.Owner, wire.PushRequest{SourceRef: model.Skills.Of(""), Create: true}, servicetest.Edit(skill, "---\nname: tidy\ndescription: Tidies.\n---\n")))(t)
	w.record(w.ada, fullReport(w.launch(w.ada).ID, model.InputsDir+"/skills/"+skill))

	Equal(t, usageLines(w.usage(w.ada, usageOf("skills"))), "personal skills 1/1/1, tidy/SKILL.md 1/1/1")
	shared := w.usage(w.bob, wire.UsageRequest{})
	Equal(t, strings.Contains(usageLines(shared), "skills"), false)
	Equal(t, shared.Launches.Read, 0)
	Refused(t, Err(service.Call(t.Context(), w.Service, w.bob, wire.ShowUsage, usageOf("skills"))), model.NotFound, "holds nothing")
	Refused(t, Err(service.Call(t.Context(), w.Service, w.bob, wire.ShowImpact, impactOf("skills", skill, ""))), model.NotFound, "holds nothing")
}

func TestAPurgeErasesPathsFromUsage(t *testing.T) {
	t.Parallel()
	const secret = canary + ".md"
	w := startWitness(t, servicetest.Files{"a.md": "a", secret: "s"})
	launch := w.reads("home/docs/a.md", "home/docs/"+secret)
	w.Fill("docs", servicetest.Files{"a.md": "a"})
	w.purge(servicetest.Folder("docs"))
	w.record(w.bob, fullReport(launch, "home/docs/a.md", "home/docs/"+secret))
	Equal(t, filesWithCanary(w.Server), "")
	Equal(t, usageLines(w.usage(w.bob, usageOf("docs"))), "folder docs 1/1/1, a.md 1/1/1")
	w.launch(w.bob)
	Equal(t, w.usage(w.bob, usageOf("docs")).Purged, 1)
	Equal(t, len(w.impact(w.bob, impactOf("docs", "a.md", "")).Sessions), 1)
}
