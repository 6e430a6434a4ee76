package doornotes

import (
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mend/internal/server/crypt"
	"mend/internal/server/db"
	"mend/internal/testing/clustertest"
	"mend/internal/testing/testenv"
)

func openNode(t *testing.T, url string) (Notes, *db.DB) {
	t.Helper()
	database := testenv.Must(db.OpenPostgres(t.Context(), url))(t)
	t.Cleanup(func() { testenv.Check(t, database.Close()) })
	return InDatabase(database, testenv.Must(crypt.New(make([]byte, 32)))(t)), database
}

// onBoth runs a test with two views of the same notes: those of one machine, and those of two nodes.
func onBoth(t *testing.T, test func(t *testing.T, nodes [2]Notes)) {
	t.Run("memory", func(t *testing.T) {
		t.Parallel()
		notes := InMemory()
		test(t, [2]Notes{notes, notes})
	})
	t.Run("database", func(t *testing.T) {
		t.Parallel()
		url := clustertest.NewDatabase(t)
		first, _ := openNode(t, url)
		second, _ := openNode(t, url)
		test(t, [2]Notes{first, second})
	})
}

func values(t *testing.T, shelf Shelf, keys ...string) string {
	t.Helper()
	var found []string
	for _, key := range keys {
		found = append(found, string(testenv.Must(shelf.Get(t.Context(), key))(t)))
	}
	return strings.Join(found, ",")
}

func TestNotesLastUntilTheyExpireOrAreForgotten(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, nodes [2]Notes) {
		for _, note := range []Note{
			{"a", []byte("old"), "acme", time.Hour}, {"a", []byte("new"), "acme", time.Hour},
			{"b", []byte("theirs"), "globex", time.Hour}, {"c", []byte("late"), "acme", -time.Second},
		} {
			testenv.Check(t, nodes[0].Results.Put(t.Context(), note))
		}
		testenv.Equal(t, values(t, nodes[1].Results, "a", "b", "c", "d"), "new,theirs,,")
		testenv.Equal(t, values(t, nodes[1].Forms, "a"), "")
		testenv.Check(t, nodes[1].Results.Forget(t.Context(), "acme"))
		testenv.Equal(t, values(t, nodes[0].Results, "a", "b"), ",theirs")
	})
}

func TestOneOfManyGetsAFreeKey(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, nodes [2]Notes) {
		var winners atomic.Int32
		var racing sync.WaitGroup
		for i := range 8 {
			racing.Go(func() {
				err := nodes[i%2].Forms.PutIf(t.Context(), Note{Key: "form", Value: []byte("mine"), Lifetime: time.Hour}, func(present []byte) bool {
					if present == nil {
						winners.Add(1)
					}
					return present == nil
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		racing.Wait()
		testenv.Equal(t, winners.Load(), 1)
	})
}

func TestNodesShareAClientsAttempts(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, nodes [2]Notes) {
		began, allowed := time.Now(), 0
		for i := range 2 * attemptBurst {
			if nodes[i%2].Attempts.Allow(t.Context(), netip.MustParseAddr("192.0.2.1")) {
				allowed++
			}
		}
		if most := attemptBurst + int(time.Since(began)/attemptInterval); allowed < attemptBurst || allowed > most {
			t.Errorf("%d attempts were allowed, want %d to %d", allowed, attemptBurst, most)
		}
		testenv.Equal(t, nodes[0].Attempts.Allow(t.Context(), netip.MustParseAddr("192.0.2.2")), true)
	})
}

func TestAFullShelfDropsItsOldestNotes(t *testing.T) {
	t.Parallel()
	room := capacity{notes: 100, bytes: 3500}
	notes, _ := openNode(t, clustertest.NewDatabase(t))
	shared := notes.Results.(*databaseShelf)
	shared.room = room
	for _, shelf := range []Shelf{newMemoryShelf(room), shared} {
		for i := range 8 {
			testenv.Check(t, shelf.Put(t.Context(), Note{Key: fmt.Sprint(i), Value: make([]byte, 1000), Lifetime: time.Hour}))
		}
		testenv.Equal(t, values(t, shelf, "0", "3"), ",")
		testenv.Equal(t, len(values(t, shelf, "5", "6", "7")), 3002)
	}
}
