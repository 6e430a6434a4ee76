package source

import (
	"context"
	"errors"
	"io"
	"slices"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/content/credential"
	"mend/internal/model"
	"mend/internal/server/access"
)

// maxSecretsNamed is how many likely secrets a git push names.
const maxSecretsNamed = 20

// A GitPushResult is what the person who ran git push should be told.
type GitPushResult struct {
	model.Outcome
	// Secrets are files that may hold secrets, in any of the pushed commits.
	Secrets []model.Path
	// MayBeUnrelated is set if git sent nothing to a folder that is new or was purged. Git refuses by itself a history that lacks
	// the head, without telling the server, and its advice to pull is wrong for such a folder.
	MayBeUnrelated bool
}

// ReceivePack serves a git push to a folder.
func (s *Commits) ReceivePack(ctx context.Context, who access.Actor, ref model.SourceRef, git io.ReadWriter) (GitPushResult, error) {
	src, err := s.findForGitPush(ctx, who, ref)
	if err != nil {
		return GitPushResult{}, err
	}
	stage, err := src.Repo.Begin()
	if err != nil {
		return GitPushResult{}, err
	}
	defer stage.Close()
	push := stage.GitPush(git)
	result, err := s.receive(ctx, who, src, stage, push)
	push.Report(err)
	if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.Fields == (model.ErrorFields{}) {
		refusal := *refusal
		refusal.Fields = ref.Fields()
		return result, &refusal
	}
	return result, err
}

func (s *Commits) findForGitPush(ctx context.Context, who access.Actor, ref model.SourceRef) (Source, error) {
	if ref.Kind == model.Reference {
		return Source{}, model.AsError(RequireEditable(ref.Kind)).WithFields(model.CodeGitPushReference, ref.Fields())
	} else if ref.Kind != model.Folder {
		return Source{}, model.Invalid.Errorf("git can push only to a folder").WithFields(model.CodeNotFiles, ref.Fields())
	}
	src, err := s.Sources.findPushable(ctx, who, ref)
	switch kind := model.KindOf(err); {
	case kind == model.Forbidden && !who.IsOwner():
		err = model.AsError(err).WithFields(model.CodeGitPushNotOwner, ref.Fields())
	case kind == model.NotFound:
		err = model.AsError(err).WithFields(model.CodeGitPushNoFolder, ref.Fields())
	}
	return src, err
}

// receive is like Commits.Commit, except that the commits are git's, and are checked before the lock is taken.
func (s *Commits) receive(ctx context.Context, who access.Actor, src Source, stage *gitstore.Stage, push *gitstore.GitPush) (result GitPushResult, _ error) {
	secrets := secretFinder{reader: stage.Reader, holdsKey: map[object.ID]bool{}}
	pushed, err := push.Receive(ctx, src.Policy(), secrets.check)
	if err != nil {
		return result, err
	}
	if pushed.Commits == 0 {
		head, err := stage.Reader.Commit(pushed.Base)
		result.MayBeUnrelated = src.Purge != "" || head.Parent.IsZero()
		return result, err
	}
	var ready prepared
	behind, err := s.UnderLock(ctx, who, src, stage, func() (err error) {
		if ready, err = Prepare(src, stage, Change{Tree: func(gitstore.Step) (object.ID, error) { return pushed.Tree, nil }}); err != nil {
			return err
		}
		own := s.NewCommit(who, Verb("push").On(src.Kind), "")
		_, trailers := splitMessage(own.Message)
		by := gitstore.Pusher{Author: own.Author, Email: own.Email, Time: own.Time.UTC(), Trailers: trailers}
		moved, err := s.MoveAndRecord(ctx, who, src, stage, func() error { return push.Commit(ctx, by) }, nil)
		if !moved {
			return err
		}
		if s.MergeSoon(src.Repo); err != nil {
			// The branch has moved. The next commit, or the next start of the server, adds the audit rows.
			s.Log.ErrorContext(ctx, "commit is not in the audit log yet", "source", src.ID, "error", err.Error())
		}
		return nil
	})
	if err != nil {
		return result, err
	}
	ready.Outcome.Commit, ready.Outcome.Committed, ready.Outcome.Behind = stage.Head(), true, behind
	s.noteIfTooLarge(ctx, &ready)
	return GitPushResult{Outcome: ready.Outcome, Secrets: secrets.found}, nil
}

// A secretFinder collects the files that have the path of a credentials file, or hold a private key.
type secretFinder struct {
	reader   *gitstore.Reader
	holdsKey map[object.ID]bool
	start    fileStart
	found    []model.Path
}

func (f *secretFinder) check(path model.Path, id object.ID) error {
	if len(f.found) == maxSecretsNamed || slices.Contains(f.found, path) {
		return nil
	}
	if _, read := f.holdsKey[id]; !read {
		f.start = f.start[:0]
		if err := f.reader.WriteBlob(&f.start, id); err != nil && !errors.Is(err, io.ErrShortWrite) {
			return err
		}
		f.holdsKey[id] = credential.HoldsKey(f.start)
	}
	if f.holdsKey[id] || credential.IsPath(string(path)) {
		f.found = append(f.found, path)
	}
	return nil
}

// A fileStart keeps what is written to it, and stops the writer once it has more than credential.HoldsKey reads.
type fileStart []byte

func (s *fileStart) Write(p []byte) (int, error) {
	if *s = append(*s, p...); len(*s) >= 64<<10 {
		return len(p), io.ErrShortWrite
	}
	return len(p), nil
}
