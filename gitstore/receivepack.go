package gitstore

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"mend/gitstore/object"
	"mend/internal/model"
)

const (
	// delete-refs is offered so that a deletion reaches the server, which can say what to do instead.
	receiveCapabilities = "report-status delete-refs atomic ofs-delta object-format=sha1 agent=mend"
	maxPushLines        = 10_000
	maxPushLine         = 4 << 10
	// maxDrained is how much of a refused packfile is read all the same, so that git ends with the refusal and not a broken pipe.
	maxDrained = 32 << 20
)

var errPushInterrupted = model.Unavailable.Errorf("the connection ended before the push was complete")

// A GitPush is one conversation with git push, in version 0 of Git's protocol. Call Receive, then Commit under the stage's
// lock, and always Report.
type GitPush struct {
	stage *Stage
	in    *bufio.Reader
	out   io.Writer

	updates     []refUpdate
	wantsReport bool
	// commits are those that Receive staged, newest first.
	commits []object.ID
}

// A refUpdate asks to move a ref. to is zero for a deletion.
type refUpdate struct {
	from, to object.ID
	name     string
}

// A Pushed is what a git push would do to the branch.
type Pushed struct {
	// Base is the head that the commits follow, and Tree that of the last of them.
	Base, Tree object.ID
	// Commits is 0 if git sent nothing: it had nothing new, or refused the push itself.
	Commits int
}

// GitPush begins to serve a git push into the stage.
func (s *Stage) GitPush(client io.ReadWriter) *GitPush {
	return &GitPush{stage: s, in: bufio.NewReader(client), out: client}
}

// Receive tells git the head, and nothing else about the repository. It then stages the commits that git sends, if they follow
// the head in one line and each obeys the policy. sent is called for each file whose content came with the push.
func (p *GitPush) Receive(ctx context.Context, policy model.Policy, sent func(model.Path, object.ID) error) (Pushed, error) {
	pushed, out := Pushed{Base: p.stage.head}, pktline.NewEncoder(p.out)
	if errors.Join(out.Encodef("%s %s\x00%s\n", pushed.Base, branch, receiveCapabilities), out.Flush()) != nil {
		return pushed, errPushInterrupted
	}
	if err := p.readUpdates(); err != nil || len(p.updates) == 0 {
		return pushed, err
	}
	if err := p.checkUpdates(); err != nil {
		return pushed, err
	}
	packfile, err := newFetchedPackfile(p.stage.repo.store, fromPush, func(string) {})
	if err != nil {
		return pushed, err
	}
	defer packfile.discard()
	in := &intake{stage: p.stage, packfile: packfile, policy: policy, sent: sent}
	if err := in.unpack(ctx, p.in); err != nil {
		return pushed, err
	}
	steps, err := in.stageCommits(ctx, p.updates[0].to)
	if err != nil || len(steps) == 0 {
		return pushed, err
	}
	for _, step := range steps {
		p.commits = append(p.commits, step.id)
	}
	pushed.Tree, pushed.Commits = steps[0].tree, len(steps)
	return pushed, nil
}

func (p *GitPush) readUpdates() error {
	lines := pktline.NewScanner(p.in)
	for count := 0; lines.Scan(); count++ {
		if len(lines.Bytes()) == 0 {
			return nil
		}
		if count == maxPushLines || len(lines.Bytes()) > maxPushLine {
			return model.OverLimit.Errorf("a push may name %s, in %s each", model.Count(maxPushLines, "ref"), model.Size(maxPushLine)).WithCode(model.CodeGitPushOtherRef)
		}
		line, capabilities, _ := strings.Cut(strings.TrimSuffix(string(lines.Bytes()), "\n"), "\x00")
		p.wantsReport = p.wantsReport || strings.Contains(capabilities, "report-status")
		first, rest, _ := strings.Cut(line, " ")
		if first == "shallow" { // where the client's history stops does not matter, as long as it includes the head
			continue
		}
		second, name, _ := strings.Cut(rest, " ")
		from, notFrom := object.ParseID(first)
		to, notTo := object.ParseID(second)
		if notFrom != nil || notTo != nil || name == "" {
			return errUnexpected(first, rest)
		}
		p.updates = append(p.updates, refUpdate{from, to, name})
	}
	switch {
	case errors.Is(lines.Err(), pktline.ErrInvalidPktLen):
		return model.Invalid.Errorf("protocol error: the client does not speak Git's protocol")
	case len(p.updates) > 0:
		return errPushInterrupted
	}
	return nil
}

func (p *GitPush) checkUpdates() error {
	for _, update := range p.updates {
		name := model.Shorten(update.name, model.MaxLineLength)
		if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
			return model.Invalid.Errorf("a folder has no tags, so it cannot take %q", tag).WithCode(model.CodeGitPushOtherRef)
		} else if name != branch {
			return model.Invalid.Errorf("a folder has only the branch main, so it cannot take %q", strings.TrimPrefix(name, "refs/heads/")).WithCode(model.CodeGitPushOtherRef)
		}
	}
	switch update := p.updates[0]; {
	case len(p.updates) > 1:
		return model.Invalid.Errorf("protocol error: the push names main twice")
	case update.to.IsZero():
		return model.Invalid.Errorf("main cannot be deleted").WithCode(model.CodeGitPushDeletion)
	case update.from != p.stage.head:
		return errBehind
	}
	return nil
}

var errBehind = model.Conflict.Errorf("main has moved since this push began").WithCode(model.CodeGitPushBehind)

// Commit moves the branch to the last of the received commits, and returns once that is on the disk. The caller must have
// locked the stage, and Receive must have staged at least one commit.
func (p *GitPush) Commit(ctx context.Context, by Pusher) error {
	s, update := p.stage, p.updates[0]
	if s.head != update.from {
		return errBehind
	}
	return s.advance(ctx, update.to, &pushRecord{by, p.commits})
}

// Report tells git whether the push was taken. The caller shows the reason for a failure, which does not fit in git's table.
func (p *GitPush) Report(failure error) {
	if !p.wantsReport {
		return
	}
	lines := []string{"unpack ok\n"}
	for _, update := range p.updates {
		if failure == nil {
			lines = append(lines, "ok "+update.name+"\n")
		} else {
			lines = append(lines, "ng "+update.name+" see the reason above\n")
		}
	}
	out := pktline.NewEncoder(p.out)
	if errors.Join(out.EncodeString(lines...), out.Flush()) == nil && failure != nil {
		_, _ = io.CopyN(io.Discard, p.in, maxDrained) // git may be gone
	}
}
