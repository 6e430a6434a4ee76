package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"mend/gitstore/object"
	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

func TestAColdNodeSummarizesWithoutTheBucket(t *testing.T) {
	s := newSite(t)
	cold := s.addNode()
	for _, change := range []func(string){func(string) {}, s.write, s.purge} {
		change("text")
		want := Must(s.repo.Summary())(t)
		Equal(t, len(s.proxy.During(func() {
			got := Must(cold.repo.Summary())(t)
			Equal(t, got.Head.Time.Equal(want.Head.Time), true)
			got.Head.Time = want.Head.Time
			Equal(t, got, want)
		})), 0)
	}

	long := prepare(t, s.repo, "longer text")
	long.commit.Message = strings.Repeat("word ", 4000)
	Check(t, long.apply(t.Context()))
	Equal(t, s.state().Summary, "")
	Equal(t, Must(cold.repo.Summary())(t).Totals.Bytes, 11)
}

func TestAFullCacheEvictsWhatWasReadLongestAgoUnlessItIsInUse(t *testing.T) {
	s := newSite(t)
	ids := []model.SourceID{"a", "b", "c"}
	for _, id := range ids {
		Check(t, s.store.Repo("acme", id).Create(t.Context(), commitOf(object.ID{})))
	}
	one := Must(s.origin.State(t.Context(), "a"))(t).Packfiles[0]
	n := s.addNode()
	n.store.LimitCache(model.Size(one.Size+one.IndexSize) * 5 / 2)
	cached := func() string {
		return fmt.Sprint(Must(n.store.List("acme"))(t))
	}
	read := func(ids ...model.SourceID) {
		for _, id := range ids {
			Must(history(n.store.Repo("acme", id)))(t)
		}
	}
	read("a", "b", "a", "c")
	Equal(t, cached(), "[a c]")

	open := Must(n.store.Repo("acme", "a").Read())(t)
	read("c", "b")
	Equal(t, cached(), "[a b]")
	open.Close()

	n.restart()
	n.store.LimitCache(1)
	Equal(t, cached(), "[]")
	n.write("one")
	read("a")
	n.write("two")
	read("a")
	Must(n.repo.Compact(t.Context()))(t)
	read("a")
	n.purge("three")
	read("a")
	Equal(t, cached(), "[a]")
	n.shows("three")
}
