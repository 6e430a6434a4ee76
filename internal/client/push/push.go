// Package push is the client's side of [wire.Push]. It walks a directory while it dials, and then sends
// only the content that the server lacks.
package push

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"mend/gitstore/object"
	"mend/internal/client"
	"mend/internal/client/ignore"
	"mend/internal/client/scan"
	"mend/internal/client/synced"
	"mend/internal/content/cachefile"
	"mend/internal/model"
	"mend/internal/wire"
)

// A Pusher pushes directories to one server.
type Pusher struct {
	Client *client.Client
	// CacheDir keeps file ids and listings between pushes. Without it, pushes are only slower.
	CacheDir string
	// Only, if set, limits the push to these paths in the directory.
	Only []model.Path
	// OnProgress, if set, is told how much of the directory has been dealt with, by one goroutine at a time.
	OnProgress func(done, total model.Size)
	// ConfirmLoss, if set, is called when the push would remove stored files because their new versions are skipped. If it
	// returns an error, the push ends with nothing changed.
	ConfirmLoss func(files []model.Skipped) error
	// ConfirmSecrets, if set, is called before new content that may hold secrets is sent. Unless it says to send the files, they
	// are skipped.
	ConfirmSecrets func(files []model.Path) (send bool, err error)
	// Ignore adds to what the directory's .mendignore files leave out.
	Ignore ignore.Options
	// Record, if set, returns where the base of a directory is kept. Without it, the push looks for no conflicts.
	Record func(dir string) (synced.Record, error)
	// Resolve, if set, is called before the push undoes changes that the directory lacks. Without it, they are overwritten.
	Resolve func([]model.PushConflict) (Resolution, error)
}

// Run commits the directory at root to the source that req names. It fills in req.Since itself.
func (p Pusher) Run(ctx context.Context, root string, req wire.PushRequest) (Result, error) {
	dir, err := p.open(root, req)
	if err != nil {
		return Result{}, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	walked := make(chan struct{})
	var warnings []SkillWarning // may be read once walked is closed
	defer func() {
		abort(nil)
		<-walked
	}()
	go func(req wire.PushRequest) {
		defer close(walked)
		var err error
		if warnings, err = walk(ctx, dir, req); err != nil {
			abort(err)
		}
	}(req)

	// A commit's id determines its listing, so it is safe for different servers to share this cache file.
	cache := cachefile.New(p.CacheDir, "listing-1", string(req.Kind)+"/"+string(cmp.Or(req.Project, req.Name)))
	known := synced.Decode(cache.Read())
	req.LargeFiles = true
	req.Since = known.Head
	x := &exchange{Pusher: p, dir: dir, walked: walked, known: known, sendsSecret: map[model.Path]bool{}}
	record, recordErr := x.readRecord()
	req.Synced = x.guard.record.Head
	outcome, err := x.runUntilResolved(ctx, req)
	if err != nil {
		// A failed walk cancels the dialling. Report the walk's error, and not the cancellation.
		return Result{}, cmp.Or(context.Cause(ctx), err)
	}

	gitIgnored := make(chan []model.Path, 1)
	go func() { gitIgnored <- x.gitIgnored(ctx) }()
	after := x.base.Apply(outcome.Commit, x.changes)
	latest := x.base
	// Cache the new listing only if no other commit came in between. Otherwise the changes apply to a listing that this
	// client lacks.
	if outcome.Committed && (outcome.Previous == x.base.Head || outcome.Created) && len(after.Files) == outcome.Files {
		latest = after
	}
	if latest.Head != known.Head && !latest.Head.IsZero() {
		cache.Write(latest.Encode())
	}
	result := x.result(req, outcome, after)
	result.SkillWarnings, result.RecordErr = warnings, recordErr
	if x.Record != nil && !req.DryRun {
		if next := x.nextRecord(after); next.Head != x.guard.record.Head || !slices.Equal(next.Files, x.guard.record.Files) {
			result.RecordErr = cmp.Or(recordErr, record.Write(synced.BaseOf(next, after)))
		}
	}
	result.GitIgnored = <-gitIgnored
	return result, nil
}

func walk(ctx context.Context, dir *scan.Dir, req wire.PushRequest) ([]SkillWarning, error) {
	if err := dir.Walk(ctx); err != nil {
		return nil, err
	}
	if err := checkIgnored(dir); err != nil {
		return nil, err
	}
	if err := liftSkills(dir, req.Kind.Policy()); err != nil {
		return nil, err
	}
	if err := checkContent(dir, req.SourceRef); err != nil {
		return nil, err
	}
	return skillWarnings(dir, req.Kind.Policy())
}

func checkStrict(dir *scan.Dir, req wire.PushRequest, policy model.Policy) error {
	if !req.Strict {
		return nil
	}
	var names string
	tooLarge := SkippedFor(dir.Skipped, model.SkipTooLarge)
	for _, file := range tooLarge {
		names += fmt.Sprintf("\n  %s (%s)", file.Path, file.Size)
	}
	if names == "" {
		return nil
	}
	hint := "leave out --strict to push the rest"
	if raise := RaiseHint(req.SourceRef, tooLarge); raise != "" {
		hint += "; or, " + raise
	}
	return model.OverLimit.Errorf("%s would be skipped, so nothing was changed:%s", model.SkipTooLarge.Describe(policy, len(tooLarge)), names).
		WithHint("%s", hint)
}

// An exchange is the state of one push's messages with the server.
type exchange struct {
	Pusher
	// dir may be used once walked is closed.
	dir    *scan.Dir
	walked <-chan struct{}
	known  synced.Listing
	guard  guard
	// sendsSecret holds the answers of ConfirmSecrets, and lossConfirmed that of ConfirmLoss.
	sendsSecret   map[model.Path]bool
	lossConfirmed bool

	// The latest call of run sets the fields below.
	base    synced.Listing
	limits  wire.PushBase
	changes []model.Change
	sent    model.Size
	// declined is set if an answer ended the run.
	declined bool
}

func (x *exchange) run(ctx context.Context, req wire.PushRequest) (model.Outcome, error) {
	// Cancelling ctx closes the stream, so a failure in the sender wakes the receiver, and the reverse.
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	return client.Stream(ctx, x.Client, wire.Push, req, func(conn *wire.Conn) (model.Outcome, error) {
		if err := x.receiveBase(conn); err != nil {
			return model.Outcome{}, err
		}
		var sending sync.WaitGroup
		var sendErr error
		sending.Go(func() {
			// If the connection was cut, do not hang up: the receiver may still read the server's reason.
			if sendErr = x.send(ctx, conn, req); sendErr != nil && !errors.Is(sendErr, wire.ErrCut) {
				hangUp(sendErr)
			}
		})
		changes, outcome, err := receiveChanges[model.Outcome](conn, wire.FrameReply)
		if err != nil {
			hangUp(err)
		}
		sending.Wait()
		if x.changes = changes; errors.Is(err, wire.ErrCut) && sendErr == nil && !req.DryRun {
			err = model.Unavailable.Errorf("the connection ended before the server answered, so the push may or may not have been committed").
				WithHint("push again: a repeat changes nothing")
		}
		return outcome, err
	})
}

func (x *exchange) receiveBase(conn *wire.Conn) error {
	changes, base, err := receiveChanges[wire.PushBase](conn, wire.FrameEnd)
	x.limits = base
	from := x.known
	if base.Full {
		from = synced.Listing{}
	}
	if x.base = from.Apply(base.Head, changes); err == nil && x.Record != nil {
		x.guard.begin(x.base, base)
	}
	return err
}

func (x *exchange) send(ctx context.Context, conn *wire.Conn, req wire.PushRequest) error {
	if x.limits.Chunks {
		conn = conn.Chunked()
	}
	s := newSender(conn, x.dir, x.base, x.OnProgress)
	stop := s.keepAlive()
	defer stop()
	if <-x.walked; ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Save the cache while the server commits. Save it after a failure too, which speeds up the next try.
	defer x.dir.SaveCache()
	if err := x.takeLarge(req); err != nil {
		return err
	}
	x.leaveOutSecrets()
	if x.Record != nil {
		if err := x.findConflicts(req); err != nil {
			return err
		}
		s.end.Guard = x.guard.request(x.Resolve != nil)
	}
	if x.Resolve != nil && len(x.guard.known) > 0 {
		if !x.limits.Guards {
			return errHeld
		}
		// The push will be held, so send no files, and only learn who made the changes.
		stop()
		return wire.Send(conn, wire.FrameEnd, s.end)
	}
	if lost := x.wouldLose(req); len(lost) > 0 && x.ConfirmLoss != nil && !req.DryRun && !x.lossConfirmed {
		if err := x.ConfirmLoss(lost); err != nil {
			x.declined = true
			return err
		}
		x.lossConfirmed = true
	}
	if x.ConfirmSecrets != nil {
		s.mayHold = func(path model.Path) bool { return !x.sendsSecret[path] }
	}
	if x.limits.Chunks && s.mayNeed() > smallPush {
		s.compression = object.Uncompressed
	}
	s.end.Unstored = x.skippedToRecord()
	if err := s.sendFiles(ctx); err != nil {
		return err
	}
	if err := x.sendSecrets(s); err != nil {
		return err
	}
	stop()
	err := s.finish()
	x.sent = model.Size(conn.SizeOnLink(s.end.Bytes))
	return err
}

// receiveChanges reads change frames up to one of type last, and sorts them by path.
func receiveChanges[Last any](conn *wire.Conn, last wire.FrameType) ([]model.Change, Last, error) {
	changes := []model.Change{}
	value, err := wire.ReceiveAfter[Last](conn, wire.FrameChange, last, func(payload []byte) error {
		change, err := wire.ParseChange(payload)
		changes = append(changes, change)
		return err
	})
	slices.SortFunc(changes, func(a, b model.Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes, value, err
}
