package access

import (
	"context"

	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// FindOwnLaunch returns a launch, and refuses anyone but the person who started it.
func FindOwnLaunch(ctx context.Context, q *db.Queries, who Actor, id model.SnapshotID) (db.FindLaunchesRow, error) {
	row, err := FindLaunch(ctx, q, who.OrgID, id)
	switch {
	case err != nil:
	case row.Session.AccountID != who.ID:
		err = model.Forbidden.Errorf("only %s can report on their session", who.SomeoneElse(row.Account))
	case row.Session.Command.V == nil:
		err = model.Conflict.Errorf("snapshot %s is a plan for another executor, and is sealed", id)
	default:
		who.Grant(wire.ItsPerson)
	}
	return row, err
}

// FindOwnSession returns a session, and refuses anyone but the person who started it.
func FindOwnSession(ctx context.Context, q *db.Queries, who Actor, id model.SessionID) (db.ListSessionsRow, error) {
	row, err := findSessionIn(ctx, q, who, id)
	switch {
	case err != nil:
	case row.Session.AccountID != who.ID:
		err = model.Forbidden.Errorf("session %s and its conversations are %s's alone", row.Session.ID, row.Account).
			WithFields(model.CodeNotYourSession, model.ErrorFields{ID: string(row.Latest)})
	case row.Session.Command.V == nil:
		err = model.Conflict.Errorf("session %s is a plan for another executor", row.Session.ID)
	default:
		who.Grant(wire.ItsPerson)
	}
	return row, err
}

// AfterPrefix sorts after every character of an id, so that a range finds the ids with a prefix.
const AfterPrefix = "~"

// OnlyMatch takes the result of a query by id or id prefix, and returns its one row. No row, or several, is an error.
func OnlyMatch[Row any, ID ~string](rows []Row, err error, noun string, id ID) (row Row, _ error) {
	switch {
	case err != nil:
		return row, err
	case len(rows) == 0 || id == "":
		return row, model.NotFound.Errorf("%s %q was not found", noun, model.Shorten(string(id), model.MaxNameLength)).WithCode(model.CodeSessionNotFound)
	case len(rows) > 1:
		return row, model.Invalid.Errorf("several %ss start with %q", noun, id).WithHint("give more of the id")
	default:
		return rows[0], nil
	}
}

// FindSession returns a session of the caller's organization, by its id or a prefix of that.
func (s *Gate) FindSession(ctx context.Context, who Actor, id model.SessionID) (db.ListSessionsRow, error) {
	return findSessionIn(ctx, s.DB, who, id)
}

func findSessionIn(ctx context.Context, q *db.Queries, who Actor, id model.SessionID) (db.ListSessionsRow, error) {
	ids, err := q.SessionsWithPrefix(ctx, id, id+AfterPrefix, string(who.OrgID))
	if err != nil {
		return db.ListSessionsRow{}, err
	}
	rows, err := q.ListSessions(ctx, ids)
	return OnlyMatch(rows, err, "session", id)
}

// FindLaunch returns a launch of an organization, by its snapshot's id or a prefix of that.
func FindLaunch(ctx context.Context, q *db.Queries, org model.OrgID, id model.SnapshotID) (db.FindLaunchesRow, error) {
	rows, err := q.FindLaunches(ctx, string(org), id, id+AfterPrefix)
	return OnlyMatch(rows, err, "snapshot", id)
}
