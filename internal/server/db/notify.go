package db

import "context"

// Notify tells PostgreSQL's listeners on a channel when the transaction commits. SQLite has no such thing.
func (q *Queries) Notify(ctx context.Context, channel, payload string) error {
	_, err := q.db.ExecContext(ctx, "SELECT pg_notify(?, ?)", channel, payload)
	return err
}
