package purge

import (
	"context"

	"mend/internal/model"
)

// Follow has this node drop its copies of what any node erases, until stop is called: the repository's files, the search index
// and the cached archives. It returns once that is done for all that was erased while the node was down.
func (s *Purges) Follow(ctx context.Context) (stop func(), err error) {
	return s.Store.Follow(ctx, func(_ context.Context, id model.SourceID) error {
		s.Index.Forget(id)
		return s.Planner.ForgetLocal(id)
	})
}
