package session

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/title"
	"mend/internal/wire"
)

// agentOf returns the name by which a filter finds the sessions that run command.
func agentOf(command ...string) string {
	if len(command) == 0 || command[0] == "" {
		return ""
	}
	return strings.ToLower(path.Base(command[0]))
}

// ListSessions returns a page of the organization's sessions, newest first.
func (s *Sessions) ListSessions(ctx context.Context, who access.Actor, req wire.SessionFilter) ([]model.Session, error) {
	search := db.SessionSearch{
		OrgID: who.OrgID, Agent: agentOf(string(req.Agent)), Since: req.Since, Until: req.Until, Words: title.SearchWords(req.Text),
		Removed: req.Removed, MaxRows: model.MaxListing,
	}
	if !req.Until.IsZero() && !req.Since.Before(req.Until) {
		return nil, model.Invalid.Errorf("the period ends before it begins").WithHint("swap the two dates")
	}
	if req.Limit > 0 {
		search.MaxRows = min(search.MaxRows, req.Limit)
	}
	var err error
	if search.Accounts, err = s.chosenAccounts(ctx, who, req); err != nil {
		return nil, err
	}
	if req.Project != "" {
		p, err := access.FindProject(ctx, s.DB, who, req.Project)
		if err != nil {
			return nil, err
		}
		search.ProjectID = p.Project.ID
	}
	if req.After != "" {
		last, err := s.Gate.FindSession(ctx, who, req.After)
		if err != nil {
			return nil, err
		}
		search.After = &last.Session
	}
	rows, err := s.DB.SearchSessions(ctx, search)
	if err != nil {
		return nil, err
	}
	return s.describeSessions(ctx, who, rows)
}

// chosenAccounts returns whose sessions a filter asks for, or nil for everyone's. People who were removed can be asked for too.
func (s *Sessions) chosenAccounts(ctx context.Context, who access.Actor, req wire.SessionFilter) ([]model.AccountID, error) {
	var ids []model.AccountID
	if req.Person != "" {
		var err error
		if ids, err = s.DB.AccountsEverNamed(ctx, who.OrgID, req.Person); err != nil {
			return nil, err
		}
		if len(ids) == 0 {
			return nil, model.NotFound.Errorf("nobody in %s is named %q", who.Org, req.Person)
		}
	}
	switch {
	case !req.Mine:
		return ids, nil
	case req.Person != "" && !slices.Contains(ids, who.ID):
		return nil, model.Invalid.Errorf("a list cannot be of only your sessions, and of only %s's", req.Person)
	default:
		return []model.AccountID{who.ID}, nil
	}
}

// TitleSession sets the title of one of the caller's sessions.
func (s *Sessions) TitleSession(ctx context.Context, who access.Actor, req wire.SessionTitle) (model.Session, error) {
	row, err := s.Gate.FindSession(ctx, who, req.Session)
	if err != nil {
		return model.Session{}, err
	}
	if row.Session.AccountID != who.ID {
		return model.Session{}, model.Forbidden.Errorf("only %s can change the title of their session", who.SomeoneElse(row.Account))
	}
	who.Grant(wire.ItsPerson)
	err = s.Gate.Write(ctx, who, func(q *db.Queries) error {
		// The audit log leaves the title out, so that one which was replaced is gone.
		return errors.Join(s.giveTitle(ctx, q, row.Session, req.Title), s.Gate.Audit(ctx, q, who, "session.title", row.Project, "session "+string(row.Session.ID)))
	})
	if err != nil {
		return model.Session{}, err
	}
	if row, err = s.Gate.FindSession(ctx, who, row.Session.ID); err != nil {
		return model.Session{}, err
	}
	return s.describeSession(ctx, who, row)
}

func (s *Sessions) giveTitle(ctx context.Context, q *db.Queries, session db.Session, given model.Line) error {
	known, err := s.Settings.Known(ctx, q, session)
	if err != nil {
		return err
	}
	return title.Give(ctx, q, session.ID, title.Redact(known, given))
}
