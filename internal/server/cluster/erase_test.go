package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/cluster"
	. "mend/internal/testing/testenv"
)

func TestAPurgeReachesTheBucketAndEveryCache(t *testing.T) {
	s := newSite(t)
	s.write("secret")
	s.write("clean")
	up, down, deaf := s.addNode(), s.addNode(), s.addNode()
	for _, n := range []*node{up, down, deaf} {
		n.shows("clean secret")
	}
	up.follow()
	open := prepare(t, deaf.repo, "secret")

	s.purge("clean")
	Equal(t, len(s.state().Packfiles), 1)
	s.holdsOnlyWhatIsNamed()
	Equal(t, len(s.cachedPackfiles()), 1)
	Equal(t, Eventually(func() bool { return len(up.cachedPackfiles()) == 0 }), true)
	down.restart()
	down.follow()
	Equal(t, len(down.cachedPackfiles()), 0)

	Equal(t, Must(open.StaleNow(t.Context()))(t), true)
	Refused(t, open.apply(t.Context()), model.Conflict, "purged")
	for _, n := range []*node{up, down, deaf} {
		n.shows("clean")
		reader := Must(n.repo.Read())(t)
		Equal(t, reader.Has(object.Hash(object.TypeBlob, []byte("secret"))), false)
		reader.Close()
	}
}

func TestAnUploadThatComesAfterAPurgeOrADeletionIsDeleted(t *testing.T) {
	s := newSite(t)
	ctx, other := t.Context(), s.addNode()
	late := prepare(t, other.repo, "secret")
	s.purge("clean")
	Refused(t, late.commitUnlocked(ctx), model.Conflict, "nothing was changed")
	s.holdsOnlyWhatIsNamed()

	late = prepare(t, other.repo, "secret")
	other.follow()
	Check(t, s.repo.Delete(ctx))
	Refused(t, late.commitUnlocked(ctx), model.Conflict, "nothing was changed")
	Refused(t, other.repo.Create(ctx, commitOf(object.ID{})), model.Conflict, "nothing was changed")
	Equal(t, len(s.bucket.Keys(t)), 0)
	Equal(t, Eventually(func() bool { return len(other.cachedPackfiles()) == 0 }), true)
	Refused(t, Err(other.repo.Read()), model.Damaged, "missing")
}

var errKilled = errors.New("the node was killed")

// dieAfterUpload leaves a change's upload in the bucket, and returns the update that was to follow.
func dieAfterUpload(t *testing.T, c change) (update gitstore.Update) {
	c.ApplyThrough(applierFunc(func(_ context.Context, u gitstore.Update) (gitstore.State, error) {
		update = u
		return gitstore.State{}, errKilled
	}))
	Equal(t, c.commitUnlocked(t.Context()), errKilled)
	return update
}

func TestASweepWaitsOutTheGraceAndThenRefusesAPausedChange(t *testing.T) {
	s := newSite(t)
	ctx := t.Context()
	s.write("one")
	paused := dieAfterUpload(t, prepare(t, s.repo, "paused"))
	Must(s.repo.Compact(ctx))(t)
	Equal(t, Must(s.repo.Sweep(ctx))(t), 0)
	Equal(t, len(s.bucket.Keys(t)), 4)

	s.ahead.Store(int64(2 * cluster.Grace))
	Equal(t, Must(s.repo.Sweep(ctx))(t) > 0, true)
	s.holdsOnlyWhatIsNamed()
	Refused(t, Err(s.origin.Apply(ctx, paused)), model.Conflict, "nothing was changed")
	s.write("two")
	s.addNode().shows("two one")
}

func TestASweepGivesNoGraceToWhatAPurgeOvertook(t *testing.T) {
	s := newSite(t)
	ctx := t.Context()
	late := prepare(t, s.addNode().repo, "secret")
	s.purge("clean")
	dieAfterUpload(t, late)
	Must(s.repo.Sweep(ctx))(t)
	s.holdsOnlyWhatIsNamed()

	late = prepare(t, s.repo, "secret")
	Check(t, s.repo.Delete(ctx))
	dieAfterUpload(t, late)
	Check(t, s.origin.Bucket.PutBytes(ctx, "packs/stranger/0/pack", []byte("from another database")))
	Check(t, s.store.SweepLate(ctx))
	Equal(t, len(s.bucket.Keys(t)), 1)
	strays, err := s.origin.Strays(ctx)
	Equal(t, fmt.Sprint(strays, err), "[stranger] <nil>")
}

func TestTheSweepOfLateUploadsTakesOnlyThose(t *testing.T) {
	s := newSite(t)
	ctx := t.Context()
	late := prepare(t, s.addNode().repo, "secret")
	s.purge("clean")
	s.write("two")
	Must(s.repo.Compact(ctx))(t) // what this replaces keeps its grace
	paused := dieAfterUpload(t, prepare(t, s.repo, "three"))
	before := fmt.Sprint(s.bucket.Keys(t))
	dieAfterUpload(t, late)
	Equal(t, fmt.Sprint(s.bucket.Keys(t)) == before, false)

	Check(t, s.store.SweepLate(ctx))
	Equal(t, fmt.Sprint(s.bucket.Keys(t)), before)
	Must(s.origin.Apply(ctx, paused))(t)
	s.addNode().shows("three two clean")
}
