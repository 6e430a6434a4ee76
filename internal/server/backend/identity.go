package backend

import (
	"context"
	"errors"

	"mend/internal/model"
	"mend/internal/server/bucket"
	"mend/internal/server/db"
)

// identityKey is the object that holds the id of the cluster whose bucket it is in.
const identityKey = "cluster-id"

// tie refuses a bucket that is not of the database's cluster. The first start gives the database and
// the bucket an id. Without this check, upkeep would delete another cluster's packfiles as ones that no row names.
func tie(ctx context.Context, database *db.DB, objects *bucket.Bucket) error {
	mark, err := objects.GetBytes(ctx, identityKey)
	if err != nil && !errors.Is(err, bucket.ErrMissing) {
		return err
	}
	// The mark is read before the row, so a mark without a row cannot be that of a node which is starting beside this one.
	identity, err := database.ClusterIdentity(ctx)
	if db.IsMissing(err) && mark == nil {
		if err = database.Write(ctx, func(q *db.Queries) error { return q.InsertClusterIdentity(ctx, model.NewID[string]()) }); err == nil {
			identity, err = database.ClusterIdentity(ctx)
		}
	}
	if err != nil && !db.IsMissing(err) {
		return err
	}
	if mark == nil {
		if mark, err = markBucket(ctx, objects, identity); err != nil {
			return err
		}
	}
	if identity.ID == "" || string(mark) != identity.ID {
		return model.Conflict.Errorf("%s belongs to a cluster with another database", objects).
			WithHint("check --database and --bucket; a new cluster needs a bucket or a prefix of its own")
	}
	if identity.BucketMarked {
		return nil
	}
	return database.Write(ctx, func(q *db.Queries) error { return q.SetBucketMarked(ctx) })
}

// markBucket writes the id into a bucket that had none, unless the cluster has a bucket already. It returns the mark that is then there.
func markBucket(ctx context.Context, objects *bucket.Bucket, identity db.ClusterIdentityRow) ([]byte, error) {
	if !identity.BucketMarked {
		if err := objects.PutBytes(ctx, identityKey, []byte(identity.ID)); err != nil {
			return nil, err
		}
	}
	mark, err := objects.GetBytes(ctx, identityKey)
	if errors.Is(err, bucket.ErrMissing) {
		return nil, model.Conflict.Errorf("%s is not the bucket of this database's cluster: it has no object %s", objects, identityKey).
			WithHint("check --bucket and its prefix; if the bucket has moved, copy all of its objects")
	}
	return mark, err
}
