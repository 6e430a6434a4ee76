package db

import (
	"testing"

	"mend/internal/model"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

func TestAUserWhoCannotMakeTablesIsToldSo(t *testing.T) {
	t.Parallel()
	url := clustertest.NewDatabase(t)
	clustertest.Query(t, url, "CREATE SCHEMA closed")
	clustertest.Query(t, url, "REVOKE CREATE ON SCHEMA closed FROM mend")
	Refused(t, Err(OpenPostgres(t.Context(), url+"&search_path=closed")), model.Invalid, `the user "mend" cannot keep Mend's tables`)
}
