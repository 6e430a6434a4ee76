package workspace

import (
	"os"
	"path/filepath"

	"mend/internal/model"
)

// IsRootOf reports whether dir is the workspace of a session, which may be running.
func IsRootOf(id model.SessionID, dir string) bool {
	owner, err := os.ReadFile(filepath.Join(dir, markerFile))
	return err == nil && model.SessionID(owner) == id
}

// RecordFile is that of the session's workspace, without taking hold of it.
func (s Store) RecordFile(id model.SessionID) string { return s.file(id, ".json") }
