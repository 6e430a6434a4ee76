package slackbridge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mend/internal/model"
)

const (
	// gatherTimeout and postTimeout leave room for Slack's rate limits.
	gatherTimeout = 10 * time.Minute
	postTimeout   = 10 * time.Minute
	// farewell is what a post still gets once the bridge is stopping.
	farewell = 10 * time.Second
)

var errStopped = errors.New("the bridge was stopped during this turn; mention it again to go on")

// wake sees to it that a thread has its one worker, which takes its mentions in order.
func (b *Bridge) wake(ctx context.Context, thread threadID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.busy[thread] {
		return
	}
	b.busy[thread] = true
	b.workers.Go(func() {
		for r, ok := b.next(ctx, thread); ok; r, ok = b.next(ctx, thread) {
			if err := b.advance(ctx, r); err != nil {
				b.warn("cannot write the journal", err, "thread", thread.String())
				b.tell(ctx, thread, failure(errors.New("the bridge cannot write its journal; the next mention tries again")))
				b.mu.Lock()
				delete(b.busy, thread)
				b.mu.Unlock()
				return
			}
		}
	})
}

// next retires the worker if there is nothing to do. It reads under the lock, so that no wake is missed.
func (b *Bridge) next(ctx context.Context, thread threadID) (r record, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r, err := b.journal.get(thread)
	if err != nil {
		b.warn("cannot read the journal", err)
	}
	if ok = err == nil && ctx.Err() == nil && (r.Running || len(r.Waiting) > 0); !ok {
		delete(b.busy, thread)
	}
	return r, ok
}

// advance deals with a thread's oldest mention. It fails only if the journal does.
func (b *Bridge) advance(ctx context.Context, r record) error {
	if r.Running {
		b.tell(ctx, r.Thread, failure(errStopped))
		return b.journal.end(r.Thread)
	}
	select {
	case b.slots <- struct{}{}:
		defer func() { <-b.slots }()
	case <-ctx.Done():
		return nil
	}
	m := r.Waiting[0]
	work, err := b.plan(ctx, m, r.Session)
	if ctx.Err() != nil {
		return nil
	}
	if err := b.journal.begin(m); err != nil {
		return err
	}
	var answer string
	if err == nil {
		answer, err = b.turn(ctx, m, work)
	}
	if b.tell(ctx, m.Thread, answer); err != nil {
		b.warn("a turn failed", err, "thread", m.Thread.String(), "user", m.User)
		b.tell(ctx, m.Thread, failure(err))
	}
	return b.journal.end(m.Thread)
}

// plan checks the user again, because a mention can have waited through a change of the settings.
func (b *Bridge) plan(ctx context.Context, m mention, session model.SessionID) (work job, err error) {
	work = job{Project: b.Config.Channels[m.Thread.Channel], Session: session, Command: b.Config.Command}
	switch {
	case !slices.Contains(b.Config.Users, m.User):
		return work, model.Forbidden.Errorf("you are no longer among the bridge's users")
	case work.Project == "":
		return work, model.NotFound.Errorf("this channel has no project").WithHint(`add %s = "PROJECT" under [channels] in the bridge's settings`, m.Thread.Channel)
	}
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	work.Prompt, err = b.gather(ctx, m)
	return work, err
}

// turn runs the agent, and returns what it answered even if it then failed.
func (b *Bridge) turn(ctx context.Context, m mention, work job) (string, error) {
	limited, cancel := context.WithTimeout(ctx, b.Config.Timeout)
	defer cancel()
	log, verb := b.Log.With("thread", m.Thread.String(), "user", m.User), "Started"
	if work.Session != "" {
		verb = "Resumed"
	}
	end, err := b.spawn(limited, work, func(r report) {
		if r.Notice != "" {
			log.Info(b.Config.tokens.redact(r.Notice))
		}
		if r.Session == "" {
			return
		}
		if err := b.journal.change(m.Thread, func(kept *record) { kept.Session = r.Session }); err != nil {
			b.warn("cannot record a thread's session", err, "session", r.Session)
		}
		b.post(ctx, func(ctx context.Context) error {
			return b.slack.postMarkup(ctx, m.Thread, fmt.Sprintf("%s <%s/sessions/%[3]s|session %[3]s>.", verb, b.site, r.Session))
		})
	})
	switch {
	case end.Stopped && ctx.Err() != nil:
		err = errStopped
	case end.Stopped:
		err = fmt.Errorf("the turn was stopped at its time limit of %s; mention the bridge again to go on", b.Config.Timeout)
	case err != nil:
	case end.Failure != nil:
		err = end.Failure
	case end.Status != 0:
		err = agentFailure{work.Command[0], end.Status, end.Complaint}
	case end.Answer == "":
		end.Answer = "The agent ended without an answer."
	}
	if err == nil {
		log.Info("a turn ended")
	}
	return end.Answer, err
}

// An agentFailure keeps what the agent printed out of its message, and so out of the log.
type agentFailure struct {
	program   string
	status    int
	complaint string
}

func (f agentFailure) Error() string {
	return fmt.Sprintf("%s ended with status %d", f.program, f.status)
}

func failure(err error) string {
	text := "Failed: " + err.Error()
	if agent, ok := errors.AsType[agentFailure](err); ok {
		return text + "\n" + agent.complaint
	} else if hint := model.HintOf(err); hint != "" {
		return text + "\nHint: " + hint
	}
	return text
}

func (b *Bridge) tell(ctx context.Context, thread threadID, text string) {
	b.post(ctx, func(ctx context.Context) error {
		for _, part := range parts(b.Config.tokens.redact(text)) {
			if err := b.slack.postText(ctx, thread, part); err != nil {
				return err
			}
		}
		return nil
	})
}

// post lets send outlast the bridge's stop by a little.
func (b *Bridge) post(ctx context.Context, send func(context.Context) error) {
	posting, cancel := context.WithTimeout(context.WithoutCancel(ctx), postTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(farewell, cancel) })()
	if err := send(posting); err != nil {
		b.warn("cannot post to a thread", err)
	}
}
