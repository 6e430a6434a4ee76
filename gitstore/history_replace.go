package gitstore

import (
	"context"

	"mend/gitstore/object"
)

// ReplaceHistory moves the branch to a chain of commits, given oldest first, whose parents it sets. The objects of the old
// history stay on the disk until Erase. The caller must have called Lock, and gives at least one commit.
func (s *Stage) ReplaceHistory(ctx context.Context, chain []object.Commit) (object.ID, error) {
	s.dropsHistory = true
	var parent object.ID
	for _, c := range chain[:len(chain)-1] {
		c.Parent = parent
		content := c.Encode()
		if parent = object.Hash(object.TypeCommit, content); s.Has(parent) {
			continue
		}
		if err := s.writeTrees(c.Tree); err != nil {
			return object.ID{}, err
		}
		if err := s.writer.addEntry(parent, object.AppendEntry(nil, object.TypeCommit, content)); err != nil {
			return object.ID{}, err
		}
	}
	last := chain[len(chain)-1]
	last.Parent = parent
	return s.commit(ctx, last)
}
