package db

import (
	"context"
	"slices"
	"strings"
)

// UsageAdditions are amounts to add to the daily counts. No row may be named twice.
type UsageAdditions struct {
	Sources  []AddSourceUsageParams
	Holdings []AddHoldingUsageParams
	Files    []AddFileUsageParams
}

// AddUsage writes the rows in their order. All launches of an organization share some rows, and each waits for the one before it
// to commit, so this sends as few statements as it can.
func (q *Queries) AddUsage(ctx context.Context, add UsageAdditions) error {
	err := insertAll(ctx, q, addSourceUsage, add.Sources, func(r AddSourceUsageParams) []any {
		return []any{r.OrgID, r.ProjectID, r.Day, r.SourceID, r.Given, r.Observed, r.Opened, r.LastRead}
	})
	if err != nil {
		return err
	}
	err = insertAll(ctx, q, addHoldingUsage, add.Holdings, func(r AddHoldingUsageParams) []any {
		return []any{r.SourceID, r.ProjectID, r.Day, r.Holding, r.Given, r.Observed}
	})
	if err != nil {
		return err
	}
	return insertAll(ctx, q, addFileUsage, add.Files, func(r AddFileUsageParams) []any {
		return []any{r.SourceID, r.ProjectID, r.Day, r.Path, r.Observed, r.Opened, r.LastRead}
	})
}

// insertAll runs a statement that inserts one row for many rows at a time. sqlc cannot write such a statement.
func insertAll[Row any](ctx context.Context, q *Queries, statement string, rows []Row, values func(Row) []any) error {
	for batch := range slices.Chunk(rows, batchRows) {
		var args []any
		for _, row := range batch {
			args = append(args, values(row)...)
		}
		columns := len(args) / len(batch)
		if _, err := q.db.ExecContext(ctx, strings.Replace(statement, placeholders(1, columns), placeholders(len(batch), columns), 1), args...); err != nil {
			return err
		}
	}
	return nil
}
