package archives

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"mend/internal/server/bucket"
	"mend/plan"
)

// Check implements plan.Shared.
func (s *Store) Check(ctx context.Context) (damaged []plan.Place, _ error) {
	rows, err := s.Database.ListArchives(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		archive, unpublished := decode(row)
		if unpublished != nil || archive.TooLarge {
			continue
		}
		sum := sha256.New()
		if err := s.Bucket.Get(ctx, prefix+row.Place, sum); err != nil && !errors.Is(err, bucket.ErrMissing) {
			return nil, err
		} else if err == nil && hex.EncodeToString(sum.Sum(nil)) == archive.SHA256 {
			continue
		}
		// It may have been withdrawn since the rows were read.
		if still, err := s.Database.CountArchivesAt(ctx, row.Place); err != nil {
			return nil, err
		} else if still > 0 {
			damaged = append(damaged, archive.Place)
		}
	}
	return damaged, nil
}
