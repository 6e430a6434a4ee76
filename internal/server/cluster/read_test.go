package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

func TestAChangeOnOneNodeIsReadOnAnother(t *testing.T) {
	s := newSite(t)
	other := s.addNode()
	s.write("one")
	other.shows("one")
	other.write("two")
	s.shows("two one")
	FsckStore(t, other.dir)
}

func TestRequestsToTheBucket(t *testing.T) {
	s := newSite(t)
	requests := func(act func()) int { return len(s.proxy.During(act)) }
	Equal(t, requests(func() { s.write("one") }), 1)
	Equal(t, requests(func() { s.shows("one") }), 0)

	c, files := prepare(t, s.repo, "many"), object.Tree{}
	for i := range 500 {
		files = append(files, object.TreeEntry{Name: fmt.Sprint(i), Node: object.Node{Mode: object.ModeFile, ID: Must(c.PutBlob(fmt.Append(nil, i)))(t)}})
	}
	c.commit.Tree = c.PutTree(files)
	Check(t, c.apply(t.Context()))
	cold := s.addNode()
	Equal(t, requests(func() {
		var readers sync.WaitGroup
		for range 8 {
			readers.Go(func() {
				reader := Must(cold.repo.Read())(t)
				defer reader.Close()
				Equal(t, Must(reader.Totals(c.commit.Tree))(t).Files, 500)
			})
		}
		readers.Wait()
	}), 3) // one for each commit's packfile
	cold.restart()
	Equal(t, requests(func() { Must(cold.repo.Read())(t).Close() }), 0)
}

func TestAnOutageOfTheBucketIsNotDamage(t *testing.T) {
	s := newSite(t)
	s.write("one")
	cold := s.addNode()
	for _, fault := range []clustertest.Fault{clustertest.Refuse, clustertest.CutBody, clustertest.LoseAnswer} {
		s.proxy.FailAll(fault)
		Refused(t, Err(cold.repo.Read()), model.Unavailable, "bucket")
		s.shows("one")
	}
	s.proxy.Heal()
	cold.shows("one")
}

func TestADamagedCacheHeals(t *testing.T) {
	s := newSite(t)
	s.write("one")
	each := func(harm func(path string) error) {
		for _, path := range s.cachedPackfiles() {
			Check(t, harm(path))
		}
	}
	garble := func(path string) error {
		content := Must(os.ReadFile(path))(t)
		for i := 14; i < len(content); i++ {
			content[i] ^= 0x55
		}
		return os.WriteFile(path, content, 0o600)
	}
	for _, harm := range []func(string) error{
		os.Remove,
		func(path string) error { return os.Truncate(path, 20) },
		func(path string) error { return os.Truncate(strings.TrimSuffix(path, ".pack")+".idx", 20) },
		func(string) error { return os.RemoveAll(s.dir) },
	} {
		each(harm)
		s.shows("one")
	}
	s.write("two")

	each(garble)
	s.restart()
	s.shows("two one")

	// Rot changes nothing that stat shows, so it is found by the read that meets it.
	each(func(path string) error {
		before := Must(os.Stat(path))(t)
		Check(t, garble(path))
		return os.Chtimes(path, time.Time{}, before.ModTime())
	})
	Refused(t, Err(history(s.repo)), model.Unavailable, "cached copy")
	s.shows("two one")
}

func TestWhatTheBucketLosesIsDamageThatAWarmNodeRepairs(t *testing.T) {
	s := newSite(t)
	ctx := t.Context()
	s.write("one")
	packfiles := s.state().Packfiles
	Check(t, s.origin.Bucket.Delete(ctx, packfiles[0].Key))
	Check(t, s.origin.Bucket.PutBytes(ctx, packfiles[1].Key, make([]byte, packfiles[1].Size+packfiles[1].IndexSize)))
	cold := s.addNode()
	Refused(t, Err(cold.repo.Read()), model.Damaged, "in the bucket")
	Equal(t, len(cold.cachedPackfiles()), 0)

	reader := Must(s.repo.ReadChecked())(t)
	defer reader.Close()
	var problems []error
	Must(reader.Check(ctx, func(err error) { problems = append(problems, err) }))(t)
	Equal(t, len(problems), 2)
	Refused(t, problems[0], model.Damaged, packfiles[0].Key+" in the bucket: it is missing")
	Refused(t, problems[1], model.Damaged, packfiles[1].Key+" in the bucket: it does not match its hash")

	Check(t, s.repo.Repair(ctx))
	cold.shows("one")
}

func TestARepositoryMovesInAndOut(t *testing.T) {
	s := newSite(t)
	ctx, dir := t.Context(), t.TempDir()
	local := Must(gitstore.Open(dir))(t).Repo("acme", "moved")
	Check(t, local.Create(ctx, commitOf(object.ID{})))
	Check(t, prepare(t, local, "one").apply(ctx))
	// Stock git leaves its commit in a file of its own.
	path := filepath.Join(dir, "acme", "repos", "moved.git")
	byHand := strings.TrimSpace(Git(t, path, "-c", "user.name=bo", "-c", "user.email=bo@example.com", "commit-tree", "main^{tree}", "-p", "main", "-m", "By hand"))
	Git(t, path, "update-ref", "refs/heads/main", byHand)

	Check(t, local.Export(ctx, s.origin))
	Refused(t, local.Export(ctx, s.origin), model.Conflict, "came first")
	out := t.TempDir()
	Check(t, s.addNode().store.Repo("acme", "moved").CopyTo(ctx, out))
	FsckStore(t, out)
	copied := Must(gitstore.Open(out))(t).Repo("acme", "moved")
	Equal(t, Must(history(copied))(t), "one one")
	Equal(t, Must(copied.Summary())(t).Head.ID.String(), byHand)
}
