// Package migrations holds the database's schema as numbered SQL files. A file that has been released is
// never edited: a change is a new file.
package migrations

import "embed"

// Files are the migrations, in goose's format.
//
//go:embed *.sql
var Files embed.FS

// Postgres holds the same schema for PostgreSQL, in the directory postgres. Each migration after 0024 has a twin there with its number.
//
//go:embed postgres/*.sql
var Postgres embed.FS
