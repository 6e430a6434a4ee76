package service_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// A proposing is a server with the folder docs, and a member who proposes to it.
type proposing struct {
	*servicetest.Server
	t   *testing.T
	bob servicetest.Person
}

func startProposing(t *testing.T, files servicetest.Files) proposing {
	t.Helper()
	t.Parallel()
	s := servicetest.Start(t)
	s.Fill("docs", files)
	return proposing{s, t, s.Join("bob", model.Member)}
}

func writes(path model.Path, content string) model.ProposedFile {
	return model.ProposedFile{Path: path, Content: []byte(content)}
}

func (p proposing) try(base object.ID, files ...model.ProposedFile) (model.ProposalReview, error) {
	return service.Call(p.t.Context(), p.Service, p.bob.Actor, wire.Propose, wire.NewProposal{Folder: "docs", Base: base, Message: "Fix it", Files: files}.Pack())
}

func (p proposing) propose(files ...model.ProposedFile) wire.ProposalRef {
	p.t.Helper()
	return wire.ProposalRef{ID: Must(p.try(object.ID{}, files...))(p.t).ID}
}

func (p proposing) show(who servicetest.Person, ref wire.ProposalRef) model.ProposalReview {
	p.t.Helper()
	return Must(service.Call(p.t.Context(), p.Service, who.Actor, wire.ShowProposal, ref))(p.t)
}

func (p proposing) accept(ref wire.ProposalRef) (model.Proposal, error) {
	return service.Call(p.t.Context(), p.Service, p.Owner.Actor, wire.AcceptProposal, ref)
}

func (p proposing) change(edits ...wire.Edit) object.ID {
	p.t.Helper()
	return Must(p.Push(p.Owner, wire.PushRequest{SourceRef: servicetest.Folder("docs")}, edits...))(p.t).Commit
}

func (p proposing) remove(path model.Path) {
	p.t.Helper()
	Must(service.Call(p.t.Context(), p.Service, p.Owner.Actor, wire.DeletePath, wire.SourcePath{SourceRef: servicetest.Folder("docs"), Path: path}))(p.t)
}

func (p proposing) read(path model.Path) string {
	p.t.Helper()
	return Must(readContent(p.t, p.Server, wire.ContentRef{SourceRef: servicetest.Folder("docs")}, path))(p.t)
}

func (p proposing) log() []model.Commit {
	p.t.Helper()
	return Must(service.Call(p.t.Context(), p.Service, p.Owner.Actor, wire.Log, wire.LogRequest{SourcePath: wire.SourcePath{SourceRef: servicetest.Folder("docs")}}))(p.t).Commits
}

// execute changes the database behind the server's back.
func (p proposing) execute(statement string) {
	p.t.Helper()
	conn := p.OpenDatabase()
	defer conn.Close()
	Must(conn.ExecContext(p.t.Context(), statement))(p.t)
}

func TestAnAcceptedProposalIsOneCommitOverLaterChanges(t *testing.T) {
	p := startProposing(t, servicetest.Files{"a.md": "one\ntwo\nthree\n", "old.md": "old\n", "thing": "a file\n"})
	ref := p.propose(writes("a.md", "one\ntwo\nTHREE\n"), model.ProposedFile{Path: "old.md", Delete: true},
		model.ProposedFile{Path: "thing", Delete: true}, writes("thing/empty", ""))
	Equal(t, p.read("a.md"), "one\ntwo\nthree\n")
	later := p.change(servicetest.Edit("a.md", "ONE\ntwo\nthree\n"), servicetest.Edit("b.md", "new\n"))
	reviewed := p.show(p.Owner, ref).Diff
	Equal(t, reviewed.Summary(), "1 added, 1 changed, 2 removed")

	accepted := Must(p.accept(ref))(t)
	Equal(t, p.read("a.md")+p.read("b.md")+p.read("thing/empty"), "ONE\ntwo\nTHREE\nnew\n")
	Equal(t, fmt.Sprint(p.show(p.Owner, ref).Diff), fmt.Sprint(reviewed))
	commit := p.log()[0]
	Equal(t, fmt.Sprint(commit.ID, commit.Parent, commit.Author, commit.Subject()), fmt.Sprint(accepted.Commit, later, "ada", "Fix it (proposed by bob)"))
	seen := p.show(p.bob, ref)
	Equal(t, seen.Verdict(), "accepted by ada")
	Equal(t, len(seen.Diff.Files), 0)
}

func TestAConflictIsShownAndChangesNothing(t *testing.T) {
	p := startProposing(t, servicetest.Files{"lines": "a\n", "edited": "a\n", "deleted": "a\n", "binary": "\x00a\nb\nc\n"})
	script := model.ProposedFile{Path: "mode", Content: []byte("same\n"), Mode: object.ModeExecutable}
	ref := p.propose(writes("lines", "mine\n"), writes("edited", "mine\n"), model.ProposedFile{Path: "deleted", Delete: true}, writes("fine", "x\n"),
		writes("binary", "\x00a\nb\nC\n"), writes("added", "mine\n"), writes("dir", "x\n"), writes("file/under", "x\n"), script)
	p.remove("edited")
	before := p.change(servicetest.Edits(servicetest.Files{
		"lines": "theirs\n", "deleted": "theirs\n", "binary": "\x00A\nb\nc\n", "added": "theirs\n", "dir/x": "x\n", "file": "x\n", "mode": "same\n",
	})...)
	Equal(t, fmt.Sprintf("%v", p.show(p.bob, ref).Conflicts), "[{added both_added [{1 theirs\n mine\n}]} {binary binary []} {deleted changed_since []} "+
		"{dir file_and_directory []} {edited deleted_since []} {file/under file_and_directory []} {lines lines [{1 theirs\n mine\n}]} {mode mode []}]")
	Refused(t, Err(p.accept(ref)), model.Conflict, "7 other files")
	Equal(t, p.log()[0].ID, before)
	Equal(t, p.show(p.Owner, ref).State, model.ProposalOpen)
}

func TestOfRacingVerdictsExactlyOneCounts(t *testing.T) {
	p := startProposing(t, servicetest.Files{"a.md": "a\n"})
	for round := range 4 {
		ref, before := p.propose(writes("a.md", fmt.Sprintln(round))), len(p.log())
		won := make(chan model.ProposalState, 3)
		var racers sync.WaitGroup
		for i := range 3 {
			racers.Go(func() {
				decide := p.accept
				if i == round {
					decide = func(ref wire.ProposalRef) (model.Proposal, error) {
						return service.Call(t.Context(), p.Service, p.bob.Actor, wire.WithdrawProposal, ref)
					}
				}
				if decided, err := decide(ref); err == nil {
					won <- decided.State
				} else if !strings.Contains(err.Error(), "no longer open") {
					t.Error(err)
				}
			})
		}
		racers.Wait()
		Equal(t, len(won), 1)
		Equal(t, len(p.log())-before, map[model.ProposalState]int{model.ProposalAccepted: 1}[<-won])
	}
}

func TestACommitThatWasNotRecordedStillAcceptsItsProposalOnce(t *testing.T) {
	servicetest.OneMachineOnly(t, "a commit that the database lacks")
	p := startProposing(t, servicetest.Files{"a.md": "a\n"})
	for i, next := range []func(wire.ProposalRef){
		func(wire.ProposalRef) { p.Restart() },
		func(ref wire.ProposalRef) { Refused(t, Err(p.accept(ref)), model.Conflict, "accepted by ada") },
		func(ref wire.ProposalRef) {
			Refused(t, Err(service.Call(t.Context(), p.Service, p.bob.Actor, wire.WithdrawProposal, ref)), model.Conflict, "accepted by ada")
		},
	} {
		ref := p.propose(writes("a.md", fmt.Sprintln(i)))
		p.execute(`CREATE TRIGGER fail BEFORE UPDATE ON proposals BEGIN SELECT RAISE(ABORT, 'stopped'); END`)
		Refused(t, Err(p.accept(ref)), model.Unavailable, "not recorded")
		p.execute(`DROP TRIGGER fail`)
		commit := p.log()[0].ID
		next(ref)
		Equal(t, p.show(p.bob, ref).Commit, commit)
		Equal(t, p.log()[0].ID, commit)
	}
}

func TestAProposalTellsAMemberNothingOfHistory(t *testing.T) {
	p := startProposing(t, servicetest.Files{"a.md": "password\nkept\n", "gone.md": "password\n"})
	withSecret := p.log()[0]
	p.remove("gone.md")
	without := p.change(servicetest.Edit("a.md", "kept\n"))
	p.change(servicetest.Edit("other.md", "x\n"))

	// A right guess and a wrong one look the same against a base that held the secret as against one that did not.
	for _, guess := range []string{"password\n", "wrong\n"} {
		var answers []string
		for _, base := range []object.ID{withSecret.ID, without} {
			made := Must(p.try(base, writes("a.md", guess+"kept\n"), writes("gone.md", guess)))(t)
			for _, review := range []model.ProposalReview{made, p.show(p.bob, wire.ProposalRef{ID: made.ID})} {
				review.Proposal = model.Proposal{}
				answers = append(answers, string(Must(json.Marshal(review))(t)))
				Equal(t, answers[len(answers)-1], answers[0])
			}
		}
	}
	for _, id := range []object.ID{withSecret.Tree, object.Hash(object.TypeBlob, []byte("password\n")), object.Hash(object.TypeBlob, []byte("never stored"))} {
		Refused(t, Err(p.try(id, writes("a.md", "x\n"))), model.Conflict, "not in the history")
	}
}

func TestProposalsKeepToTheRulesAndLimits(t *testing.T) {
	p := startProposing(t, servicetest.Files{"a.md": "a\n"})
	large := writes("large", strings.Repeat("x", int(model.MaxFolderFileSize)+1))
	for says, files := range map[string][]model.ProposedFile{
		"nothing to propose": {writes("a.md", "a\n"), {Path: "never.md", Delete: true}},
		"twice":              {writes("b", "1"), writes("b", "2")},
		"both a file and":    {writes("b/c", "1"), writes("b", "2")},
		"the same name":      {writes("a.md/b", "1")},
		"node_modules":       {writes("node_modules/x", "1")},
		"cannot hold safely": {writes(".git/config", "1")},
		"not a regular file": {{Path: "dir", Mode: object.ModeDir}},
	} {
		Refused(t, Err(p.try(object.ID{}, files...)), model.Invalid, says)
	}
	Refused(t, Err(p.try(object.ID{}, large)), model.OverLimit, "1 MiB")

	setLimit := func(limit model.Size) {
		Must(service.Call(t.Context(), p.Service, p.Owner.Actor, wire.SetFileLimit, wire.FileLimit{SourceRef: servicetest.Folder("docs"), MaxFile: limit}))(t)
	}
	setLimit(2 << 20)
	ref := p.propose(large)
	Equal(t, p.propose(large), ref)
	setLimit(1 << 20)
	Refused(t, Err(p.accept(ref)), model.OverLimit, "1 MiB")

	for i := range model.MaxOpenProposals - 1 {
		p.propose(writes("a.md", fmt.Sprint(i)))
	}
	Refused(t, Err(p.try(object.ID{}, writes("a.md", "one more"))), model.OverLimit, "20 open proposals")
	Must(service.Call(t.Context(), p.Service, p.bob.Actor, wire.WithdrawProposal, ref))(t)
	p.propose(writes("a.md", "one more"))
}

func TestCheckFindsAProposalThatWasAltered(t *testing.T) {
	p := startProposing(t, servicetest.Files{"a.md": "a\n"})
	ref := p.propose(writes("a.md", "b\n"))
	problems := func() int {
		return len(Must(servicetest.Administer(t.Context(), p.Service, wire.AdminCheck, wire.None{}))(t).Problems)
	}
	Equal(t, problems(), 0)
	p.execute(`UPDATE proposal_files SET content = 'c'`)
	Equal(t, problems(), 1)
	Refused(t, Err(p.accept(ref)), model.Damaged, "not what was proposed")
}
