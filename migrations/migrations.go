// Package migrations holds the database's schema as numbered SQL files. A file that has been released is
// never edited: a change is a new file.
package migrations

import "embed"

// Files are the migrations, in goose's format.
//
//go:embed *.sql
var Files embed.FS
