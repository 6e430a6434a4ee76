package attach

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"mend/internal/agent/harness"
	"mend/internal/agent/workspace"
	"mend/internal/agent/worktree"
	"mend/internal/cli/ui"
	"mend/internal/client"
	"mend/internal/client/packages/lockfile"
	"mend/internal/client/settings"
	"mend/internal/content/note"
	"mend/internal/model"
	"mend/internal/wire"
)

// gitTimeout is how long git can hold up a conversation's start.
const gitTimeout = 5 * time.Second

var errSlow = model.Unavailable.Errorf("the server takes too long").WithHint("if much has changed, download it now: mend attach")

// start answers the start of a conversation. c is nil unless the agent has reported it before.
func (h *hook) start(ctx context.Context, key string, c *conversation) (reply harness.Reply, err error) {
	if c != nil && !c.ended && c.Agent.Gone() {
		c.Abandoned = true
		if err := h.wrapUp(ctx, c, h.console); err != nil {
			return reply, err
		}
	}
	h.WrapUpAbandoned(ctx, h.console)
	switch {
	case c == nil, c.ended && !h.workspaces().Has(c.session()):
		c, reply.ReloadSkills, err = h.begin(ctx, key)
	case c.ended:
		err = h.resume(ctx, c, time.Now())
	case h.event.Cause == harness.Fresh && h.event.Via != c.Via:
		return reply, nil // the agent has had the note from its other hook
	}
	if err != nil {
		return reply, fmt.Errorf("this conversation has no context from Mend: %w", err)
	}
	h.noteActivity(c)
	reply.Context = c.Context
	for _, setting := range h.settingsOf(c.session()) {
		reply.Env = append(reply.Env, string(setting.Name)+"="+string(setting.Value))
	}
	// Some agents give a hook no place for variables in some modes, which matters only if the project has any.
	if len(reply.Env) > 0 || os.Getenv("CLAUDE_ENV_FILE") != "" {
		reply.Env = append(reply.Env, sessionEnv+"="+string(c.session()), settings.SnapshotEnv+"="+string(c.Delivery.Plan.Snapshot), settings.WorkspaceEnv+"="+c.Delivery.Root)
	}
	return reply, errors.Join(h.save(c), h.clearOld(ctx))
}

// begin makes a new conversation's session, with today's sources or else the last.
func (h *hook) begin(ctx context.Context, key string) (_ *conversation, skillsChanged bool, _ error) {
	a, here, err := h.find(ctx, h.event.Dir)
	if err != nil {
		return nil, false, err
	}
	c := &conversation{ID: h.event.ID, Key: key, Program: h.event.Program, Via: h.event.Via, Attachment: a.ID, Login: a.Login, Checkout: here.top}
	if h.event.Cause != harness.Fresh && h.event.Cause != harness.Cleared {
		c.Since = time.Now()
	}
	f := h.fetcherFor(here.top, a.Latest, h.connect(a.Login), h.console)
	inspected := inspect(ctx, here.top)
	asking, cancel := context.WithTimeoutCause(ctx, startTimeout, errSlow)
	defer cancel()
	arrivals, handoff, err := h.fetchToday(asking, f, a, c)
	if kind := model.KindOf(err); err != nil && a.Latest != nil && (kind == model.Unavailable || kind == model.Internal) {
		h.console.Warn(fmt.Errorf("giving the context that was fetched %s: %w", ui.Ago(a.Latest.FetchedAt), err))
		c.Stale = true
		c.Delivery, err = f.again(*a.Latest, string(c.Program))
	}
	if err != nil {
		return nil, false, err
	}
	c.Launch = c.Delivery.Plan.Snapshot
	received := c.Delivery.Note
	if work := c.Delivery.Plan.Work; work != nil {
		received.Work = worktree.LookFor(ctx, here.top, *work)
	}
	if err := h.open(asking, c, a, received, arrivals, inspected()); err != nil {
		return nil, false, err
	}
	if !c.Stale {
		c.RenewedAt = time.Now()
		_ = h.flush(ctx, f.server) // what is left goes later
	}
	err = h.change(ctx, a.ID, func(saved *attachment) {
		if !c.Stale && handoff == "" {
			saved.Latest = &c.Delivery
		}
		if saved.Checkout == here.top {
			skillsChanged = h.linkSkills(ctx, saved, &c.Delivery)
		}
	})
	if err != nil {
		h.console.Warn(err)
	}
	return c, skillsChanged, nil
}

// fetchToday also takes the handoff that waits for the next conversation, and leaves it waiting if it fails.
func (h *hook) fetchToday(ctx context.Context, f fetcher, a *attachment, c *conversation) (arrivals []model.Arrival, handoff model.Name, err error) {
	choices := a.Choices
	if choices.Handoff != "" {
		if err := h.change(ctx, a.ID, func(saved *attachment) { choices.Handoff, saved.Handoff = saved.Handoff, "" }); err != nil {
			return nil, "", err
		}
	}
	c.Delivery, arrivals, err = f.today(ctx, choices, string(c.Program))
	if choices.Handoff != "" && model.KindOf(err) == model.NotFound {
		h.console.Warnf("handoff %s is left out: %v", choices.Handoff, err)
		choices.Handoff = ""
		c.Delivery, arrivals, err = f.today(ctx, choices, string(c.Program))
	}
	if choices.Handoff != "" && err != nil {
		h.console.Infof("handoff %s waits for the next conversation", choices.Handoff)
		err = errors.Join(err, h.change(context.WithoutCancel(ctx), a.ID, func(saved *attachment) { saved.Handoff = choices.Handoff }))
	}
	return arrivals, choices.Handoff, err
}

// An inspection is how a checkout stands. mark is nil if git could not say.
type inspection struct {
	state model.Worktree
	mark  *worktree.SavedMark
}

// inspect asks git while the caller does other work, and returns the function that waits for the answer.
func inspect(ctx context.Context, top string) func() inspection {
	wait := sync.OnceValue(func() inspection {
		ctx, cancel := context.WithTimeout(ctx, gitTimeout)
		defer cancel()
		mark, err := worktree.MarkNow(ctx, top)
		if err != nil {
			return inspection{state: model.Worktree{Path: top}}
		}
		saved := mark.Saved()
		return inspection{model.Worktree{Path: top, Branch: saved.Branch, Commit: saved.Commit, Dirty: len(saved.Uncommitted) > 0}, &saved}
	})
	go wait()
	return wait
}

// open makes a launch ready once its sources are there: its variables, its note and its seal.
func (h *hook) open(ctx context.Context, c *conversation, a *attachment, received note.Note, arrivals []model.Arrival, now inspection) error {
	c.InAttached = c.Checkout == a.Checkout
	c.StartedAt, c.Mark, c.ended, c.Abandoned = time.Now(), now.mark, false, false
	received.Mismatches = lockfile.Compare(c.Checkout, received.Arrived)
	for _, warning := range received.Warnings() {
		h.console.Warn(warning)
	}
	text := h.noteOf(c.Delivery)
	if text.Note = received; c.Stale {
		text.StaleSince = c.Delivery.FetchedAt
	}
	file := filepath.Join(c.Delivery.Root, workspace.OwnDir, "NOTE.md")
	c.Context = text.Within(c.Program.ContextLimit(), file)
	if err := errors.Join(os.WriteFile(file, []byte(text.Text()), 0o600), os.MkdirAll(h.private(c.session()), 0o700)); err != nil {
		return err
	}
	c.TempDir, _ = os.MkdirTemp("", "mend-notes-") // only a sandboxed command needs it, and that is told
	// A resumed conversation may be of a project that the checkout has since left, and for which nobody asked.
	if a.Env && a.Project == c.Delivery.Plan.Project && c.Program.TakesVariables() {
		if err := h.fetchSettings(ctx, c); err != nil {
			h.console.Warnf("this conversation gets no variables or secrets: %v", err)
		}
	}
	seal := sealOf(c.Delivery, arrivals, text.Text(), now.state)
	rec := h.recorderFor(c.Delivery.Plan, c.Launch)
	// Only a launch that has just been planned is sure to be known to the server. It is spared the outbox's writes.
	if planned := !c.Stale && c.Launch == c.Delivery.Plan.Snapshot; planned {
		seal.Snapshot = c.Launch
		if _, err := client.Call(ctx, h.server, wire.SealLaunch, seal); err == nil {
			return nil
		}
	}
	return rec.Seal(ctx, seal)
}
