package usage

import (
	"context"
	"slices"

	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/source"
)

// namesPerDelete keeps a statement within the database's limit of parameters.
const namesPerDelete = 5000

// ForgetPurged erases the paths that a purged source no longer has from the counts. Its totals stay. A repeat changes nothing.
func ForgetPurged(ctx context.Context, gate *access.Gate, src source.Source) error {
	paths, holdings, err := purgedNames(ctx, gate.DB, src)
	if err != nil || len(paths)+len(holdings) == 0 {
		return err
	}
	return gate.EraseAsServer(ctx, func(q *db.Queries) error {
		for some := range slices.Chunk(paths, namesPerDelete) {
			if err := q.DeleteFileUsage(ctx, src.ID, some); err != nil {
				return err
			}
		}
		for some := range slices.Chunk(holdings, namesPerDelete) {
			if err := q.DeleteHoldingUsage(ctx, src.ID, some); err != nil {
				return err
			}
		}
		return nil
	})
}

func purgedNames(ctx context.Context, q *db.Queries, src source.Source) (paths, holdings []string, _ error) {
	allPaths, err := q.UsagePaths(ctx, src.ID)
	if err != nil {
		return nil, nil, err
	}
	allHoldings, err := holdingsEver(ctx, q, src.ID)
	if err != nil {
		return nil, nil, err
	}
	row, err := q.SourceByID(ctx, src.ID)
	if err != nil {
		return nil, nil, err
	}
	// What cannot be looked up is erased.
	present := func(model.Path) object.Node { return object.Node{} }
	if src.Source = row; src.HasRepository() {
		if reader, head, err := src.Open(); model.KindOf(err) == model.Unavailable {
			return nil, nil, err
		} else if err == nil {
			defer reader.Close()
			present = func(path model.Path) object.Node {
				node, _ := reader.Lookup(head.Tree, path)
				return node
			}
		}
	}
	for _, h := range allHoldings {
		if slices.ContainsFunc(h.holding, func(p piece) bool { return present(p.From) != p.Node }) {
			holdings = append(holdings, h.text)
		}
	}
	return slices.DeleteFunc(allPaths, func(path string) bool { return !present(model.Path(path)).IsZero() }), holdings, nil
}
