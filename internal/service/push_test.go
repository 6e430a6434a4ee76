package service_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/service"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

func head(t *testing.T, s *Server, name model.Name) object.ID {
	t.Helper()
	return Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.ShowSource, Folder(name)))(t).Commit
}

// auditedActions returns the actions in the audit log, oldest first.
func auditedActions(t *testing.T, s *Server) string {
	t.Helper()
	database := s.Backends.Database
	org := Must(database.OrgByName(t.Context(), Org))(t)
	var actions []string
	for _, row := range slices.Backward(Must(database.ListAudit(t.Context(), db.ListAuditParams{OrgID: org.ID, Before: 1000, Action: "%", MaxRows: 1000}))(t)) {
		actions = append(actions, string(row.Action))
	}
	return strings.Join(actions, " ")
}

func TestServerEnforcesEveryRuleWhateverTheClient(t *testing.T) {
	t.Parallel()
	s := Start(t)
	before := s.Fill("docs", Files{"a": "1"})
	with := func(path model.Path, change func(*wire.Edit)) []wire.Edit {
		edit := Edit(path, "content")
		change(&edit)
		return []wire.Edit{edit}
	}
	bomb := object.AppendEntry(nil, object.TypeBlob, make([]byte, 200_000))
	bomb = append(object.AppendHeader(nil, object.TypeBlob, 7), bomb[len(object.AppendHeader(nil, object.TypeBlob, 200_000)):]...)
	for says, edits := range map[string][]wire.Edit{
		`the name ".."`:           Edits(Files{"../x": "1"}),
		`the name ".git"`:         Edits(Files{".git/config": "1"}),
		`the name "GIT~1"`:        Edits(Files{"GIT~1/config": "1"}),
		"node_modules":            Edits(Files{"a/node_modules/x": "1"}),
		"deeper than the limit":   Edits(Files{model.Path(strings.Repeat("d/", model.MaxPathDepth) + "x"): "1"}),
		"over 1 MiB":              Edits(Files{"big": strings.Repeat("x", 1<<20+1)}),
		"twice":                   {Edit("x", "1"), Edit("x", "2")},
		"a file and a directory":  {Edit("x", "1"), Edit("x/y", "2")},
		"hashes to":               with("x", func(e *wire.Edit) { e.ID[0]++ }),
		"larger than declared":    with("x", func(e *wire.Edit) { e.Entry = bomb }),
		"bytes follow":            with("x", func(e *wire.Edit) { e.Entry = append(e.Entry, 0) }),
		"much larger":             with("x", func(e *wire.Edit) { e.Entry = append(e.Entry, make([]byte, 1<<20)...) }),
		"not a regular file":      with("x", func(e *wire.Edit) { e.Mode = object.ModeSymlink }),
		`"dir" is not a regular`:  with("dir", func(e *wire.Edit) { e.Mode, e.ID, e.Entry = object.ModeDir, before.Tree, nil }),
		`"absent" was not sent`:   with("absent", func(e *wire.Edit) { e.Entry = nil }),
		`"tree" was not sent`:     with("tree", func(e *wire.Edit) { e.ID, e.Entry = before.Tree, nil }),
		"is not a file's content": with("x", func(e *wire.Edit) { e.Entry = object.AppendEntry(nil, object.TypeTree, nil) }),
	} {
		_, err := s.Push(s.Owner, wire.PushRequest{SourceRef: Folder("docs")}, edits...)
		if kind := model.KindOf(err); kind != model.Invalid && kind != model.OverLimit || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want a refusal that says %q", err, says)
		}
	}
	Equal(t, head(t, s, "docs"), before.Commit)
	Equal(t, s.Fill("docs", Files{"exactly": strings.Repeat("x", 1<<20)}).Bytes, 1<<20)
}

func TestPushThatDoesNotAccountForItsEditsChangesNothing(t *testing.T) {
	t.Parallel()
	s := Start(t)
	before := s.Fill("docs", Files{"a": "1"})
	push := Must(s.BeginPush(t.Context(), s.Owner.Actor, wire.PushRequest{SourceRef: Folder("docs"), Replace: true}))(t)
	defer push.Close(t.Context())
	Check(t, push.Add(Edit("b", "2")))
	Refused(t, Err(push.Finish(t.Context(), End(Edit("b", "2"), Edit("c", "3")))), model.Invalid, "nothing was changed")
	Equal(t, head(t, s, "docs"), before.Commit)
}

func TestPushIsLaidOverTheHeadThatItMeets(t *testing.T) {
	t.Parallel()
	s := Start(t)
	s.Fill("docs", Files{"a": "1"})
	push := Must(s.BeginPush(t.Context(), s.Owner.Actor, wire.PushRequest{SourceRef: Folder("docs")}))(t)
	defer push.Close(t.Context())
	Check(t, push.Add(Edit("slow", "2")))
	s.Fill("docs", Files{"quick": "3"})
	out := Must(push.Finish(t.Context(), End(Edit("slow", "2"))))(t)
	Equal(t, out.Tally, model.Tally{Added: 1})
	Equal(t, out.Files, 2)
}

func TestPushToAFolderRemovedMeanwhileIsRefused(t *testing.T) {
	t.Parallel()
	s := Start(t)
	s.Fill("docs", nil)
	push := Must(s.BeginPush(t.Context(), s.Owner.Actor, wire.PushRequest{SourceRef: Folder("docs")}))(t)
	defer push.Close(t.Context())
	Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.RemoveSource, Folder("docs")))(t)
	Refused(t, Err(push.Finish(t.Context(), End())), model.NotFound, "has just been removed")
}

func TestFolderThatAPushWouldCreateAppearsOnlyIfItSucceeds(t *testing.T) {
	t.Parallel()
	s := Start(t)
	create := wire.PushRequest{SourceRef: Folder("docs"), Create: true}
	Refused(t, Err(s.Push(s.Owner, create, Edit(".git", "1"))), model.Invalid, ".git")
	dry := create
	dry.DryRun = true
	Equal(t, Must(s.Push(s.Owner, dry, Edit("a", "1")))(t).Created, true)
	Must(s.BeginPush(t.Context(), s.Owner.Actor, create))(t) // and then the server is killed
	s.Restart()
	s.AwaitRecovery()
	Equal(t, auditedActions(t, s), "member.add")
	Equal(t, len(Must(os.ReadDir(filepath.Join(s.Config.Data.Store(), "acme", "repos")))(t)), 0)
}

func TestStartAddsTheAuditRowAndLinkThatACrashLost(t *testing.T) {
	OneMachineOnly(t, "a commit that the database lacks")
	t.Parallel()
	s := Start(t)
	s.Fill("docs", Files{"a": "1"})
	s.Restart() // which folds the write-ahead log into the database
	beforePush := Must(os.ReadFile(s.Config.Data.Database()))(t)
	Must(s.Push(s.Owner, wire.PushRequest{SourceRef: Folder("docs"), Message: "x\n\nMend-Action: folder.forged"}, Edit("b", "2")))(t)
	const want = "member.add folder.create folder.push folder.push"
	Equal(t, auditedActions(t, s), want)

	Check(t, s.Close())
	Check(t, os.WriteFile(s.Config.Data.Database(), beforePush, 0o600))
	link := filepath.Join(s.Config.Data.Store(), "acme", "folders", "docs.git")
	Check(t, os.Remove(link))
	s.Restart()
	Equal(t, auditedActions(t, s), want)
	Equal(t, Git(t, link, "rev-parse", "main"), head(t, s, "docs").String())
}

func TestEveryChangeHasAnAuditRow(t *testing.T) {
	t.Parallel()
	s, ctx := Start(t), t.Context()
	ada, selection := s.Owner.Actor, wire.Selection{Project: "api", Source: Folder("docs")}
	s.Join("bob", model.Member)
	s.Fill("docs", Files{"a": "1"})
	s.Fill("docs", Files{"a": "1"})
	Must(service.Call(ctx, s.Service, ada, wire.DescribeSource, wire.Description{SourceRef: Folder("docs"), Text: "Docs"}))(t)
	Must(service.Call(ctx, s.Service, ada, wire.DeletePath, wire.SourcePath{SourceRef: Folder("docs"), Path: "a"}))(t)
	Must(service.Call(ctx, s.Service, ada, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(t)
	Must(service.Call(ctx, s.Service, ada, wire.SetProject, wire.ProjectSettings{Project: "api", Repo: new(model.RepoURL("/srv/api.git"))}))(t)
	Must(service.Call(ctx, s.Service, ada, wire.Select, selection))(t)
	planned := Must(service.Call(ctx, s.Service, ada, wire.PlanSession, wire.Launch{Project: "api"}))(t)
	Must(service.Call(ctx, s.Service, ada, wire.RemoveSession, wire.Removal{Session: planned.Session}))(t)
	Must(service.Call(ctx, s.Service, ada, wire.Deselect, selection))(t)
	Must(service.Call(ctx, s.Service, ada, wire.RemoveSource, Folder("docs")))(t)
	Must(service.Call(ctx, s.Service, ada, wire.RemoveProject, wire.ProjectRemoval{Project: "api"}))(t)
	Equal(t, auditedActions(t, s), "member.add member.add folder.create folder.push folder.describe folder.delete "+
		"project.create project.set project.select session.plan session.remove project.deselect folder.remove project.remove")
}
