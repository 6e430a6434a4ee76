package launch

import (
	"context"
	"sync"
	"time"

	"mend/internal/handoff"
	"mend/internal/harness"
	"mend/internal/model"
	"mend/internal/supervisor"
	"mend/internal/transcript"
	"mend/internal/wire"
	"mend/internal/workspace"
	"mend/internal/worktree"
)

// evidenceTimeout is how long git, or the reading of transcripts, can keep the user waiting.
const evidenceTimeout = 10 * time.Second

// A witness gathers the evidence for one launch's handoff.
type witness struct {
	*launch
	transcripts transcript.Watch
	// checkout is nil for a worktree that git knows nothing of.
	checkout *worktree.Mark

	mu    sync.Mutex // guards notes
	notes handoff.Notes
}

// witness is called just before the command starts.
func (l *launch) witness(ctx context.Context) *witness {
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	w := &witness{launch: l, transcripts: transcript.Begin(harness.Home(l.space.Path(workspace.HarnessDir)))}
	if mark, err := worktree.MarkNow(ctx, l.space.Worktree); err == nil {
		w.checkout = &mark
	}
	return w
}

func (w *witness) takeNotes(_ context.Context, req wire.Notes) (taken wire.NotesTaken, err error) {
	if model.Size(len(req.Text)) > handoff.MaxNotesSize {
		return taken, model.OverLimit.Errorf("the notes are over the limit of %s", handoff.MaxNotesSize).WithHint("write less")
	}
	text, err := model.ParseHandoffText(w.secrets.Redact(req.Text))
	if err != nil {
		return taken, err
	}
	notes := handoff.ParseNotes(string(text))
	if len(notes) == 0 {
		return taken, model.Invalid.Errorf("there is nothing under the headings").WithHint("mend handoff write --help")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notes, err = w.notes.With(notes)
	return wire.NotesTaken{Handoff: model.Name(w.plan.Snapshot), Sections: notes.Sections()}, err
}

// draft returns no record for a launch that left no evidence.
func (w *witness) draft(ctx context.Context) (_ supervisor.Record, drafted bool) {
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	w.mu.Lock()
	evidence := handoff.Evidence{Project: w.Project, Session: w.plan.Session, Notes: w.notes}
	w.mu.Unlock()

	var reading sync.WaitGroup
	reading.Go(func() { evidence.Conversations = w.transcripts.Conversations(ctx) })
	if w.checkout != nil {
		changes, err := w.checkout.Changes(ctx)
		evidence.Changes, evidence.ChangesUnknown = changes, err != nil
	}
	if reading.Wait(); !evidence.Any() {
		return supervisor.Record{}, false
	}
	return supervisor.NewRecord(w.plan.Snapshot, wire.DraftHandoff, wire.Draft{Snapshot: w.plan.Snapshot, Text: evidence.Draft(w.secrets)}), true
}

// handOff sends the draft. It does not wait again for a server that has just failed to answer.
func (w *witness) handOff(ctx context.Context, reachable bool) {
	record, drafted := w.draft(ctx)
	if !drafted {
		return
	}
	if !reachable {
		if err := w.outbox.Keep(record); err != nil {
			w.console.Warnf("the draft of a handoff was lost: %v", err)
			return
		}
	} else if err := w.report(ctx, record); err != nil {
		w.console.Warnf("the server does not have the draft of a handoff yet: %v", err)
	}
	w.console.Infof("drafted a handoff that only you can see: mend handoff edit %[1]s, then mend handoff save %[1]s", w.plan.Snapshot)
}
