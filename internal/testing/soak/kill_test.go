package soak

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mend/gitstore/object"
	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/server/admin"
	"mend/internal/testing/githost"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// A step is one change to a source, and the files that it leaves: nil if it removes the source.
type step struct {
	verb  string
	after Files
	do    func(user) (head object.ID, err error)
}

// A ledger is what the only writer of a source has been told.
type ledger struct {
	ref  model.SourceRef
	next func(now Files) step

	files Files
	// commits have been acknowledged since the last purge, and purged before it.
	commits, purged []object.ID
	// doubt is the step that got no answer.
	doubt step
	acked int
}

func (l *ledger) work(u user) error {
	for {
		l.doubt = l.next(l.files)
		head, err := l.doubt.do(u)
		if model.KindOf(err) == model.Conflict && strings.Contains(err.Error(), "nothing was changed") {
			continue // gc has dropped what the last kill left, on which the change may have leant
		} else if err != nil {
			return fmt.Errorf("%s of %s: %w", l.doubt.verb, l.ref, err)
		}
		l.record(head)
		l.acked++
	}
}

func (l *ledger) record(head object.ID) {
	if l.files = l.doubt.after; l.doubt.verb == "purge" || l.files == nil {
		l.commits, l.purged = nil, l.commits
	}
	if !head.IsZero() {
		l.commits = append(l.commits, head)
	}
}

// settle checks that the source is as acknowledged, with the step in doubt either whole or absent.
func (l *ledger) settle(t *testing.T, u user) {
	got := u.list(t, l.ref)
	var history []object.ID
	if got != nil {
		for _, commit := range Must(call(u, wire.Log, wire.LogRequest{SourcePath: wire.SourcePath{SourceRef: l.ref}}))(t).Commits {
			if history = append(history, commit.ID); commit.Author != "ada" {
				t.Fatalf("%s believes that %s made the commit %s", l.ref, commit.Author, commit.ID)
			}
		}
	}
	if l.doubt.verb == "purge" && len(history) == 1 || !reflect.DeepEqual(got, listingOf(l.files)) {
		l.record(append(history, object.ID{})[0])
	}
	if !reflect.DeepEqual(got, listingOf(l.files)) {
		t.Fatalf("%s is neither as acknowledged, nor as the cut %s would leave it: %v", l.ref, l.doubt.verb, got)
	}
	for _, id := range l.commits {
		if !slices.Contains(history, id) {
			t.Fatalf("%s lost the acknowledged commit %s to a cut %s", l.ref, id, l.doubt.verb)
		}
	}
	// The same change to the same parent within one second makes the very same commit, which l.commits then holds.
	for _, id := range l.purged {
		if slices.Contains(history, id) && !slices.Contains(l.commits, id) {
			t.Fatalf("%s has the purged commit %s again", l.ref, id)
		}
	}
}

func purge(ref model.SourceRef, now Files) step {
	return step{"purge", now, func(u user) (object.ID, error) {
		out, err := call(u, wire.Purge, ref)
		return out.Commit, err
	}}
}

func remove(ref model.SourceRef) step {
	return step{"removal", nil, func(u user) (object.ID, error) { return object.ID{}, Err(call(u, wire.RemoveSource, ref)) }}
}

func folderLedger(name model.Name, r *rand.Rand) *ledger {
	ref := Folder(name)
	return &ledger{ref: ref, next: func(now Files) step {
		after := Files{}
		maps.Copy(after, now)
		switch choice := r.IntN(10); {
		case choice == 0 && now != nil:
			return remove(ref)
		case choice == 1 && now != nil:
			return purge(ref, now)
		case choice < 4 && len(now) > 0:
			path := slices.Sorted(maps.Keys(now))[r.IntN(len(now))]
			delete(after, path)
			return step{"delete", after, func(u user) (object.ID, error) {
				out, err := call(u, wire.DeletePath, wire.SourcePath{SourceRef: ref, Path: path})
				return out.Commit, err
			}}
		}
		sent := Files{}
		for range 2 + r.IntN(12) {
			path := model.Path(fmt.Sprintf("d%d/f%d", r.IntN(4), r.IntN(8)))
			if sent[path] = noise(r, r.IntN(32<<10)); now[path] != "" && r.IntN(2) == 0 {
				sent[path] = now[path] + noise(r, 64) // gc makes a delta of the version before
			}
		}
		maps.Copy(after, sent)
		if now != nil && r.IntN(2) == 0 {
			// The first commit is a state that must never be the head.
			return step{"git push", after, func(u user) (object.ID, error) { return u.gitPush(name, sent, after) }}
		}
		return step{"push", after, func(u user) (object.ID, error) {
			out, err := u.push(wire.PushRequest{SourceRef: ref, Create: true}, uncompressedEdits(sent)...)
			return out.Commit, err
		}}
	}}
}

// referenceLedger follows an upstream that is at another of a few commits for each fetch.
func referenceLedger(t *testing.T, r *rand.Rand) *ledger {
	var versions []Files
	var backends []http.Handler
	for i := range 3 {
		root, a, b := t.TempDir(), strconv.Itoa(i), noise(r, 64<<10)
		githost.Commit(t, filepath.Join(root, "lib"), map[string]string{"a": a, "d/b": b})
		versions, backends = append(versions, Files{"a": a, "d/b": b}), append(backends, githost.Backend(t, root))
	}
	var current atomic.Int64
	host := githost.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { backends[current.Load()].ServeHTTP(w, req) }))
	ref := model.SourceRef{Kind: model.Reference, Name: "lib"}
	return &ledger{ref: ref, next: func(now Files) step {
		current.Store((current.Load() + 1) % int64(len(versions)))
		switch choice := r.IntN(10); {
		case now == nil:
			return step{"add", versions[current.Load()], func(u user) (object.ID, error) {
				out, err := call(u, wire.AddReference, wire.NewReference{Name: ref.Name, Origin: model.Origin{URL: model.RepoURL("http://" + host + "/lib")}})
				return out.Source.Commit, err
			}}
		case choice == 0:
			return remove(ref)
		case choice == 1:
			return purge(ref, now)
		}
		return step{"refresh", versions[current.Load()], func(u user) (object.ID, error) {
			out, err := call(u, wire.RefreshReference, wire.ReferenceRef{Name: ref.Name})
			return out.Source.Commit, err
		}}
	}}
}

func (s *server) repackUntilItFails() error {
	operator := user{Client: &client.Client{Dial: func(context.Context) (io.ReadWriteCloser, error) { return admin.Dial(s.data) }}, ctx: s.t.Context()}
	defer operator.Close()
	for {
		report, err := call(operator, wire.AdminGC, wire.None{})
		if err != nil {
			return fmt.Errorf("gc: %w", err)
		}
		if len(report.Problems) > 0 {
			s.t.Errorf("gc: %v", report.Problems)
		}
	}
}

// killsPerServer keeps a long run's time in proportion: each check reads all that earlier rounds have left.
const killsPerServer = 100

func TestKilledServerKeepsWhatItAcknowledgedAndNothingByHalves(t *testing.T) {
	rounds, cut, acked := cmp.Or(*kills, scale(6, 200)), map[string]int{}, 0
	for done := 0; done < rounds && !t.Failed(); done += killsPerServer {
		t.Run(fmt.Sprintf("from kill %d", done+1), func(t *testing.T) { acked += killRepeatedly(t, done, min(killsPerServer, rounds-done), cut) })
	}
	t.Logf("seed %d: %d kills, %d acknowledged changes; cut: %v", *seed, rounds, acked, cut)
}

// killRepeatedly kills a new server rounds times, and counts in cut what each kill interrupted. from varies the
// random choices.
func killRepeatedly(t *testing.T, from, rounds int, cut map[string]int) (acked int) {
	s, moments := serve(t, t.TempDir()), random(from)
	ledgers := []*ledger{folderLedger("one", random(from+1)), folderLedger("two", random(from+2)), referenceLedger(t, random(from+3))}
	for range rounds {
		var killed atomic.Bool
		var workers sync.WaitGroup
		untilKilled := func(work func() error) {
			workers.Go(func() {
				if err := work(); !killed.Load() {
					t.Error(err)
				}
			})
		}
		for _, l := range ledgers {
			u := s.as(t, s.owner)
			Must(call(u, wire.Whoami, wire.None{}))(t)
			untilKilled(func() error { return l.work(u) })
		}
		untilKilled(s.repackUntilItFails)
		time.Sleep(time.Duration(moments.Int64N(int64(400 * time.Millisecond))))
		killed.Store(true)
		s.kill()
		workers.Wait()

		s.start()
		u := s.as(t, s.owner)
		for _, l := range ledgers {
			cut[l.doubt.verb]++
			l.settle(t, u)
		}
		s.check()
	}
	for _, l := range ledgers {
		acked += l.acked
	}
	return acked
}
