package usage

import (
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

func TestNodesCountSideBySideWithoutDeadlockOrLoss(t *testing.T) {
	t.Parallel()
	const nodes, launches, sources = 3, 20, 150
	ctx, url := t.Context(), clustertest.NewDatabase(t)
	var group errgroup.Group
	for node := range nodes {
		database := Must(db.OpenPostgres(ctx, url))(t)
		defer database.Close()
		counted := newTally()
		for source := range sources {
			at := cell{org: "acme", source: model.SourceID(fmt.Sprint(source))}
			counted.sources[at], counted.holdings[at] = counts{given: 1}, counts{given: 1}
		}
		group.Go(func() (err error) {
			for range launches {
				err = errors.Join(err, database.WriteOwn(ctx, model.AccountID(fmt.Sprint(node)), func(q *db.Queries) error { return counted.save(ctx, q) }))
			}
			return err
		})
	}
	Check(t, group.Wait())
	for _, table := range []string{"usage_sources", "usage_holdings"} {
		Equal(t, clustertest.Query(t, url, "SELECT sum(given) FROM "+table)[0][0], fmt.Sprint(nodes*launches*sources))
	}
}
