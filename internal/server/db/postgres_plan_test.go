package db

import (
	"slices"
	"strings"
	"testing"

	"mend/internal/testing/clustertest"
)

// A connection keeps the plan that it made while the tables were small, and each step of a launch runs this query.
func TestPostgresFindsALaunchByKeysAlone(t *testing.T) {
	t.Parallel()
	url := clustertest.NewDatabase(t)
	openAt(t, url)
	plan := strings.Join(slices.Concat(clustertest.Query(t, url, "SET plan_cache_mode = force_generic_plan; PREPARE find AS "+
		strings.ReplaceAll(findLaunches, "?", "$")+"; EXPLAIN EXECUTE find('acme', 'a', 'b')")...), "\n")
	for _, index := range []string{"launches_pkey", "sessions_pkey"} {
		if !strings.Contains(plan, index) {
			t.Errorf("the plan does not use %s:\n%s", index, plan)
		}
	}
}
