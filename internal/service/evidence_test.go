package service_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/datadir"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// A witness is a server whose project api selects the folder docs, and has the empty default pack p.
type witness struct {
	*servicetest.Server
	t        *testing.T
	ada, bob service.Actor
}

func startWitness(t *testing.T, files servicetest.Files) witness {
	s := startWithPack(t)
	s.Fill("docs", files)
	Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.Select, wire.Selection{Project: "api", Source: servicetest.Folder("docs")}))(t)
	return witness{s, t, s.Owner.Actor, s.Join("bob", model.Member).Actor}
}

// launch returns a sealed launch at which everything arrived.
func (w witness) launch(who service.Actor) model.Snapshot {
	plan := Must(service.Call(w.t.Context(), w.Service, who, wire.OpenLaunch, wire.Launch{Project: "api", Command: []string{"claude"}}))(w.t)
	seal := wire.Seal{Snapshot: plan.Snapshot}
	for _, source := range plan.Sources {
		seal.Arrivals = append(seal.Arrivals, model.Arrival{Key: source.Key})
	}
	return Must(service.Call(w.t.Context(), w.Service, who, wire.SealLaunch, seal))(w.t)
}

func (w witness) record(who service.Actor, report wire.EvidenceReport) {
	for _, piece := range report.Pieces() {
		Must(service.Call(w.t.Context(), w.Service, who, wire.RecordEvidence, piece))(w.t)
	}
}

func (w witness) show(who service.Actor, launch model.SnapshotID) model.Evidence {
	return Must(service.Call(w.t.Context(), w.Service, who, wire.ShowEvidence, wire.SnapshotRef{Snapshot: launch}))(w.t)
}

func (w witness) addItem(name model.Name, origin model.ItemOrigin, content string) model.PackedItem {
	req := wire.PackAddition{Pack: "p", Name: name, Origin: origin, Upload: wire.UploadOf([]byte(content))}
	return Must(service.Call(w.t.Context(), w.Service, w.ada, wire.AddToPack, req))(w.t).Item
}

func (w witness) purge(ref model.SourceRef) {
	Must(service.Call(w.t.Context(), w.Service, w.ada, wire.Purge, ref))(w.t)
}

func accessesOf(paths ...model.Path) (accesses []model.Access) {
	for _, path := range paths {
		accesses = append(accesses, model.Access{Path: path, Via: model.ViaTool, Count: 1})
	}
	return accesses
}

func fullReport(launch model.SnapshotID, paths ...model.Path) wire.EvidenceReport {
	return wire.EvidenceReport{Snapshot: launch, Coverage: model.CoverageFull, Reads: accessesOf(paths...)}
}

// readsOf marks a file that has changed since with an exclamation mark.
func readsOf(e model.Evidence) string {
	var paths []string
	for _, read := range e.Reads {
		paths = append(paths, string(read.Path)+map[bool]string{true: "!"}[read.ChangedSince])
	}
	return strings.Join(paths, " ")
}

func inPack(item model.PackedItem, rest string) model.Path {
	return model.Path(path.Join(strings.TrimPrefix(model.Pack.Policy().MountPath(""), model.WorkspaceRoot+"/"), string(item.Path), rest))
}

func codeID(n int) model.CodeID {
	return model.CodeID(object.Hash(object.TypeBlob, fmt.Append(nil, n)).String())
}

func TestReadsAreRecordedByBlobAndComparedWithToday(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"api.md": "wrong\n", "a/same.md": "same", "a/skipped.md": "old", "z.md": "z"})
	launch := w.launch(w.bob).ID
	Equal(t, w.show(w.ada, launch).Coverage, model.CoverageUnknown)
	Equal(t, len(w.show(w.ada, launch).Unopened), 0)

	report := fullReport(launch, "home/docs/a/same.md", "home/docs/api.md", "home/docs/none.md", "home/docs/a", "repo/main.go", "home/docs/a/same.md")
	report.Searches = accessesOf("home/docs/a", "home/docs/none", "home")
	w.record(w.bob, report)
	w.record(w.bob, report)
	w.Fill("docs", servicetest.Files{"api.md": "between\n"})
	w.Fill("docs", servicetest.Files{"api.md": "right\n", "a/same.md": "same", "a/skipped.md": "new", "z.md": "z", "later.md": ""})

	got := w.show(w.ada, launch)
	Equal(t, got.Coverage, model.CoverageFull)
	Equal(t, readsOf(got), "home/docs/a/same.md home/docs/api.md!")
	Equal(t, got.Reads[0].Count, 2)
	Equal(t, got.Reads[1].Blob, object.Hash(object.TypeBlob, []byte("wrong\n")))
	Equal(t, fmt.Sprint(got.Searches[0].Path, " ", got.Searches[1].Path, " ", len(got.Searches)), "home/docs home/docs/a 2")
	rest := got.Unopened[0]
	Equal(t, fmt.Sprint(rest.Given, rest.Count, rest.Changed, rest.Files), "4 2 1 [{home/docs/a/skipped.md true} {home/docs/z.md false}]")

	since := func(path model.Path) (model.ChangesSince, error) {
		return service.Call(t.Context(), w.Service, w.bob, wire.DiffSince, wire.SnapshotPath{Snapshot: launch, Path: path})
	}
	Equal(t, Must(since("home/docs/api.md"))(t).Files[0].Hunks, "@@ -1 +1 @@\n-wrong\n+right\n")
	Equal(t, len(Must(since(""))(t).Files), 3)
	Equal(t, len(Must(since("home/docs/z.md"))(t).Files), 0)
	Refused(t, Err(since("docs/api.md")), model.NotFound, "root of the workspace")
}

func TestAReadInAPackBelongsToTheSourceThatHoldsTheFile(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"guides/a.md": "a", "one.md": "1"})
	dir := w.addItem("dir", model.ItemOrigin{Type: model.ItemFolder, Source: "docs", Path: "guides"}, "")
	file := w.addItem("file", model.ItemOrigin{Type: model.ItemFolder, Source: "docs", Path: "one.md"}, "")
	note := w.addItem("note", model.ItemOrigin{Type: model.ItemNote}, "# Note")
	first := w.launch(w.bob)
	late := wire.LateLaunch{Session: model.NewID[model.SessionID](), Snapshot: model.NewID[model.SnapshotID](), Repeats: first.ID, Command: []string{"codex"}}
	Must(service.Call(t.Context(), w.Service, w.bob, wire.OpenLateLaunch, late))(t)
	w.Fill("docs", servicetest.Files{"guides/a.md": "a", "one.md": "2"})

	for _, launch := range []model.SnapshotID{first.ID, late.Snapshot} {
		paths := []model.Path{inPack(model.PackedItem{}, string(model.PackIndex)), inPack(dir, "a.md"), inPack(file, ""), inPack(note, "")}
		w.record(w.bob, fullReport(launch, paths...))
		var got []string
		for i, read := range w.show(w.ada, launch).Reads {
			Equal(t, read.Path, paths[i])
			got = append(got, fmt.Sprint(read.Source.Name, ":", read.File, ":", read.ChangedSince))
		}
		Equal(t, strings.Join(got, " "), "p:"+string(model.PackIndex)+":false docs:guides/a.md:false docs:one.md:true note:note.md:false")
	}
	changes := Must(service.Call(t.Context(), w.Service, w.bob, wire.DiffSince, wire.SnapshotPath{Snapshot: first.ID, Path: inPack(file, "")}))(t)
	Equal(t, changes.Files[0].Path, inPack(file, ""))
}

func TestAReadThroughALinkIsOfTheFileThatItLeadsTo(t *testing.T) {
	t.Parallel()
	l := newLibrary(t)
	Check(t, os.Symlink("guide/real.md", filepath.Join(l.dir, "AGENTS.md")))
	Check(t, os.Symlink("guide", filepath.Join(l.dir, "latest")))
	Check(t, os.MkdirAll(filepath.Join(l.dir, "guide"), 0o755))
	l.commit("guide/real.md", "text")
	Must(l.add("lib", l.url, ""))(t)
	w := witness{Server: l.Server, t: t, ada: l.Owner.Actor}
	Must(service.Call(t.Context(), w.Service, w.ada, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(t)
	Must(service.Call(t.Context(), w.Service, w.ada, wire.Select, wire.Selection{Project: "api", Source: model.SourceRef{Kind: model.Reference, Name: "lib"}}))(t)
	launch := w.launch(w.ada)
	dir := model.Path(strings.TrimPrefix(launch.Sources[0].Path, model.WorkspaceRoot+"/"))
	w.record(w.ada, fullReport(launch.ID, dir+"/AGENTS.md", dir+"/latest/real.md"))
	got := w.show(w.ada, launch.ID)
	Equal(t, readsOf(got), string(dir)+"/guide/real.md")
	Equal(t, got.Reads[0].Count, 2)
}

func TestReadsOfPersonalSourcesStayTheirPersonsAndGoWithThem(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"a.md": "a"})
	w.Give(w.bob, model.Skills.Of(""), servicetest.Files{"mine/SKILL.md": servicetest.SkillText("mine", "Mine"), "mine/CANARY.md": "x"})
	launch := w.launch(w.bob)
	var skills model.Path
	for _, source := range launch.Sources {
		if source.Kind == model.Skills {
			skills = model.Path(strings.TrimPrefix(source.Path, model.WorkspaceRoot+"/"))
		}
	}
	report := fullReport(launch.ID, skills+"/mine/CANARY.md")
	report.Searches = report.Reads
	w.record(w.bob, report)
	Equal(t, readsOf(w.show(w.bob, launch.ID)), string(skills)+"/mine/CANARY.md")
	Equal(t, strings.Contains(string(Must(json.Marshal(w.show(w.ada, launch.ID)))(t)), "mine"), false)
	Refused(t, Err(service.Call(t.Context(), w.Service, w.ada, wire.DiffSince, wire.SnapshotPath{Snapshot: launch.ID, Path: skills})), model.NotFound, "has no")
	Refused(t, Err(service.Call(t.Context(), w.Service, w.ada, wire.RecordEvidence, report)), model.Forbidden, "only bob")

	Must(service.Call(t.Context(), w.Service, w.ada, wire.RemoveMember, wire.MemberRef{Name: "bob"}))(t)
	Equal(t, filesWithCanary(w.Server), "")
}

func TestAPurgeErasesThePathsOfWhatItPurgedEvenFromALateReport(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"CANARY/secret.md": "s", "kept.md": "k"})
	document := w.addItem("doc", model.ItemOrigin{Type: model.ItemDocument, Path: "CANARY.txt"}, "text")
	pointer := w.addItem("pointer", model.ItemOrigin{Type: model.ItemFolder, Source: "docs", Path: "kept.md"}, "")
	early, late := w.launch(w.bob).ID, w.launch(w.bob).ID
	report := fullReport(early, "home/docs/CANARY/secret.md", "home/docs/kept.md", inPack(document, ""), inPack(pointer, ""))
	report.Searches = accessesOf("home/docs/CANARY", inPack(document, ""))
	w.record(w.bob, report)
	Equal(t, len(w.show(w.ada, early).Reads), 4)

	w.Fill("docs", servicetest.Files{"kept.md": "k"})
	w.purge(servicetest.Folder("docs"))
	for _, item := range []model.PackedItem{document, pointer} {
		removeItem(t, w.Server, item)
		w.purge(item.Ref())
	}
	w.record(w.bob, report)
	report.Snapshot = late
	w.record(w.bob, report)
	Equal(t, filesWithCanary(w.Server), "")
	Equal(t, readsOf(w.show(w.ada, early)), "home/docs/kept.md")
	Equal(t, w.show(w.ada, early).Coverage, model.CoveragePartial)
	Equal(t, w.show(w.ada, late).Coverage, model.CoveragePartial)

	Must(servicetest.Administer(t.Context(), w.Service, wire.AdminGC, wire.None{}))(t)
	backup, config := t.TempDir(), w.Config
	config.Data = datadir.Dir(t.TempDir())
	Must(servicetest.Administer(t.Context(), w.Service, wire.AdminBackup, wire.BackupRequest{Dir: backup}))(t)
	Must(config.Data.Restore(datadir.Dir(backup)))(t)
	w.Server = Must(servicetest.Open(t, gitstore.RealDisk{}, config))(t)
	Equal(t, fmt.Sprint(Must(servicetest.Administer(t.Context(), w.Service, wire.AdminCheck, wire.None{}))(t).Problems), "[]")
	Equal(t, readsOf(w.show(w.ada, early)), "home/docs/kept.md")
	Check(t, w.Close())
}

func TestWithRecordingOffOnlyCommitsAreKept(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"a.md": "a", "b.md": "b"})
	set := func(on bool) {
		Must(service.Call(t.Context(), w.Service, w.ada, wire.SetRecording, wire.Recording{Reads: on}))(t)
	}
	before, during := w.launch(w.bob).ID, w.launch(w.bob).ID
	w.record(w.bob, fullReport(before, "home/docs/a.md"))
	set(false)
	w.record(w.bob, fullReport(before, "home/docs/a.md", "home/docs/b.md"))
	report := fullReport(during, "home/docs/a.md")
	report.Commits = []model.CodeCommit{{ID: codeID(1)}}
	w.record(w.bob, report)
	set(true)
	w.record(w.bob, fullReport(before, "home/docs/a.md", "home/docs/b.md"))
	w.record(w.bob, report)

	got := w.show(w.ada, during)
	Equal(t, fmt.Sprint(got.Coverage, len(got.Reads), len(got.Unopened), len(got.Commits)), "off0 0 1")
	got = w.show(w.ada, before)
	Equal(t, string(got.Coverage)+" "+readsOf(got), "partial home/docs/a.md")
	Equal(t, strings.Count(auditedActions(t, w.Server), "org.recording"), 2)
}

func TestALaunchsEvidenceIsBoundedAcrossReports(t *testing.T) {
	t.Parallel()
	files, paths := servicetest.Files{}, []model.Path(nil)
	for i := range model.MaxReads/2 + 1 {
		name := model.Path(fmt.Sprintf("%d/%0200d", i%100, i))
		files[name], paths = "", append(paths, "home/docs/"+name)
	}
	w := startWitness(t, files)
	report := fullReport(w.launch(w.bob).ID, paths...)
	report.Searches = report.Reads
	for i := range model.MaxCommits + 1 {
		report.Commits = append(report.Commits, model.CodeCommit{ID: codeID(i)})
	}
	for _, piece := range report.Pieces() {
		Equal(t, len(Must(json.Marshal(piece))(t)) < wire.MaxClientFrame, true)
	}
	w.record(w.bob, report)
	w.record(w.bob, wire.EvidenceReport{Snapshot: report.Snapshot, Coverage: model.CoverageFull, Commits: []model.CodeCommit{{ID: codeID(-1)}}})
	got := w.show(w.ada, report.Snapshot)
	Equal(t, len(got.Reads)+len(got.Searches), model.MaxReads)
	Equal(t, len(got.Commits), model.MaxCommits)
	Equal(t, got.CommitsTruncated, true)
	Equal(t, got.Coverage, model.CoveragePartial)
}

func TestAReportIsCheckedAndItsSubjectsRedacted(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"a.md": "a"})
	secret := model.SettingValue{SettingRef: model.SettingRef{Kind: model.Secret, Name: "API_TOKEN"}, Value: []byte("CANARY-0123456789")}
	Must(service.Call(t.Context(), w.Service, w.ada, wire.PutSettings, wire.NewSettings{SettingsOf: wire.SettingsOf{Project: "api"}, Settings: []model.SettingValue{secret}}))(t)
	launch := w.launch(w.bob).ID
	for says, report := range map[string]wire.EvidenceReport{
		"coverage":     {Coverage: "most"},
		"kind of call": {Reads: []model.Access{{Path: "a", Via: "guess"}}},
		"negative":     {Searches: []model.Access{{Path: "a", Via: model.ViaMCP, Count: -1}}},
		"Git id":       {Commits: []model.CodeCommit{{ID: "abcd"}}},
	} {
		report.Snapshot = launch
		Refused(t, Err(service.Call(t.Context(), w.Service, w.bob, wire.RecordEvidence, report)), model.Invalid, says)
	}
	commit := model.CodeCommit{ID: codeID(1), Subject: "Use CANARY-0123456789", Branch: "CANARY-0123456789", At: time.Now().AddDate(1, 0, 0)}
	w.record(w.bob, wire.EvidenceReport{Snapshot: launch, Commits: []model.CodeCommit{commit}})
	got := w.show(w.ada, launch)
	Equal(t, got.Coverage, model.CoverageUnknown)
	Equal(t, got.CommitsCaveat(), "")
	Equal(t, got.Commits[0].At.After(time.Now()), false)
	Equal(t, filesWithCanary(w.Server), "")
}

func TestATraceIncludesWhatAnEarlierLaunchOfTheSessionRead(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"a.md": "a", "b.md": "b", "spec.md": "s"})
	first := w.launch(w.bob).ID
	w.record(w.bob, fullReport(first, "home/docs/a.md", "home/docs/spec.md"))
	resume := wire.Resumption{Snapshot: model.NewID[model.SnapshotID](), Resumes: first, At: time.Now()}
	resume.Program = "codex"
	Must(service.Call(t.Context(), w.Service, w.bob, wire.ResumeLaunch, resume))(t)
	report := fullReport(resume.Snapshot, "home/docs/a.md")
	report.Commits = []model.CodeCommit{{ID: codeID(1), Subject: "Retry"}}
	w.record(w.bob, report)

	got := Must(service.Call(t.Context(), w.Service, w.ada, wire.TraceCommit, wire.CommitRef{Commit: codeID(1)}))(t).Sessions[0]
	Equal(t, readsOf(got.Evidence), "home/docs/spec.md home/docs/a.md")
	Equal(t, got.Reads[0].Earlier, first)
	Equal(t, fmt.Sprint(got.Unopened[0].Files), "[{home/docs/b.md false}]")
	Equal(t, fmt.Sprint(got.Title, " ", got.Program, " ", got.Coverage), "Retry codex full")
	Equal(t, readsOf(w.show(w.ada, resume.Snapshot)), "home/docs/a.md")
}

func TestACommitIsTracedToEverySessionThatMadeItSurestFirst(t *testing.T) {
	t.Parallel()
	w := startWitness(t, servicetest.Files{"a.md": "a"})
	names := map[model.SnapshotID]string{}
	made := func(name string, squashes []wire.Squash, commits ...model.CodeCommit) {
		launch := w.launch(w.bob).ID
		names[launch] = name
		w.record(w.bob, wire.EvidenceReport{Snapshot: launch, Commits: commits, Squashes: squashes})
	}
	patch, squash, twin := codeID(100), codeID(101), codeID(1)[:10]+codeID(9)[10:]
	made("guess", nil, model.CodeCommit{ID: codeID(3), Patch: patch, Possible: true})
	made("same", nil, model.CodeCommit{ID: codeID(2), Patch: patch})
	made("maker", []wire.Squash{{Patch: squash, Last: twin}}, model.CodeCommit{ID: codeID(1), Patch: patch}, model.CodeCommit{ID: twin})
	made("neighbour", nil, model.CodeCommit{ID: codeID(1), Patch: patch, Possible: true})
	trace := func(commit, patch model.CodeID) (got string, _ error) {
		found, err := service.Call(t.Context(), w.Service, w.ada, wire.TraceCommit, wire.CommitRef{Commit: commit, Patch: patch})
		for _, session := range found.Sessions {
			got += fmt.Sprintf("%s:%s ", names[session.Snapshot], session.Match)
		}
		return got, err
	}
	Equal(t, Must(trace(model.CodeID(strings.ToUpper(string(codeID(1)[:16]))), ""))(t), "maker:id same:patch guess:possible ")
	Equal(t, Must(trace(codeID(50), patch))(t), "same:patch maker:patch guess:possible ")
	Equal(t, Must(trace(codeID(50), squash))(t), "maker:patch ")
	Equal(t, Must(trace(twin, ""))(t), "maker:id ")
	Equal(t, Must(trace(codeID(50), ""))(t), "")
	Refused(t, Err(trace(twin[:8], "")), model.Invalid, "several commits")
	Refused(t, Err(trace("", "")), model.Invalid, "not a commit's id")
}
