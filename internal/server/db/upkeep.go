package db

import "context"

// Ready returns nil if the database answers, and has a schema that this program knows.
func (d *DB) Ready(ctx context.Context) error { return d.engine.ready(ctx) }

// CopyTo writes the database, as it is at one moment, to a new SQLite file. Writers go on meanwhile.
func (d *DB) CopyTo(ctx context.Context, path string) error { return d.engine.copyTo(ctx, path) }

// Check returns the problems that it finds in the database's own structures, and the rows that name a missing row.
func (d *DB) Check(ctx context.Context) (problems []string, err error) { return d.engine.check(ctx) }

// selectTexts runs a query that returns one column of text.
func selectTexts(ctx context.Context, conn DBTX, query string, args ...any) (texts []string, _ error) {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, rows.Err()
}
