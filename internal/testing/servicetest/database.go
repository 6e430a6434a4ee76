package servicetest

import (
	"database/sql"

	_ "github.com/jackc/pgx/v5/stdlib"

	"mend/internal/testing/testenv"
)

// OpenDatabase returns a connection that goes behind the service's back, to seed rows or to inject a fault. The caller closes it.
func (s *Server) OpenDatabase() *sql.DB {
	driver, source := "sqlite", s.Config.Data.Database()
	if s.Cluster != nil {
		driver, source = "pgx", s.Cluster.DatabaseURL
	}
	conn := testenv.Must(sql.Open(driver, source))(s.t)
	conn.SetMaxOpenConns(1)
	return conn
}
