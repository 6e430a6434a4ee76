package launch

import (
	"context"
	"fmt"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/wire"
)

// Ended returns the caller's ended sessions whose workspaces are on this machine.
func (l *Launcher) Ended(ctx context.Context) (ended []model.SessionID, err error) {
	sessions, err := client.Call(ctx, l.server, wire.ListSessions, wire.SessionFilter{Mine: true})
	for _, session := range sessions {
		if session.State == model.SessionEnded && l.store.Has(session.ID) {
			ended = append(ended, session.ID)
		}
	}
	return ended, err
}

// Remove deletes a session's workspace. Unless yes is set, it asks before work is lost.
func (l *Launcher) Remove(ctx context.Context, req wire.Removal, yes bool) (model.Session, error) {
	session, err := client.Call(ctx, l.server, wire.ShowSession, wire.SessionRef{Session: req.Session})
	if err != nil {
		return session, err
	}
	if !l.store.Has(session.ID) {
		return l.forget(ctx, session, req, yes)
	}
	space, err := l.store.Open(session.ID)
	if err != nil {
		return session, err
	}
	defer space.Close()
	work := space.Unsaved(ctx)
	if session.State == model.SessionLost {
		// A command outlives a supervisor that was killed.
		work = append(work, "the files of a command that may still be running")
	}
	// The session may have gone on, and ended, on another machine.
	if last := space.Last; last.Launch != "" && last.EndedAt == nil {
		work = append(work, "the memory and conversation that its last command left unsaved")
	}
	if len(work) > 0 {
		loss := fmt.Sprintf("removing session %s deletes %s in %s", session.ID, model.And(work), space.Root)
		if err := l.console.ConfirmLoss(yes, loss); err != nil {
			return session, err
		}
	}
	// The server goes first, because it may refuse.
	if session, err = client.Call(ctx, l.server, wire.RemoveSession, req); err != nil {
		return session, err
	}
	if err := space.Remove(); err != nil {
		return session, model.Conflict.Errorf("cannot delete all of the workspace: %v", err).
			WithHint("put that right, then run mend session rm %s again", session.ID)
	}
	if left := space.Leftovers(); len(left) > 0 {
		l.console.Infof("kept %s in %s, which Mend did not create", model.And(left), space.Root)
	}
	l.trimCache()
	return session, nil
}

// forget removes a session that has no workspace here. Its person may be at the wrong machine.
func (l *Launcher) forget(ctx context.Context, session model.Session, req wire.Removal, yes bool) (model.Session, error) {
	me, err := client.Call(ctx, l.server, wire.Whoami, wire.None{})
	if err != nil {
		return session, err
	}
	if n := len(session.Snapshots); n > 0 && !yes && !session.Removed && session.Account == me.Name {
		if elsewhere := session.Snapshots[n-1].Workspace; elsewhere != nil {
			return session, model.NotFound.Errorf("the workspace of session %s is not known here; it was made at %s on %s", session.ID, elsewhere.Root, elsewhere.Host).
				WithHint("remove it there, or add --yes to drop the session from the list and delete nothing")
		}
	}
	return client.Call(ctx, l.server, wire.RemoveSession, req)
}
