package cluster_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

func TestRacingChangesAndMergesLoseNothing(t *testing.T) {
	s := newSite(t)
	var writers sync.WaitGroup
	for i, n := range []*node{s.node, s.addNode(), s.addNode()} {
		writers.Go(func() {
			for j := range 12 {
				n.write(fmt.Sprintf("%d-%d", i, j))
				Must(n.repo.Merge(t.Context()))(t)
			}
		})
	}
	writers.Wait()
	cold := s.addNode()
	Equal(t, len(strings.Fields(Must(history(cold.repo))(t))), 36)
	Equal(t, len(cold.cachedPackfiles()) <= 15, true)
	FsckStore(t, cold.dir)
}

func TestANodeThatLostTheLockCannotOverwriteAChange(t *testing.T) {
	s := newSite(t)
	late := prepare(t, s.addNode().repo, "late")
	s.write("one")
	Refused(t, late.commitUnlocked(t.Context()), model.Conflict, "nothing was changed")
	s.shows("one")
	s.holdsOnlyWhatIsNamed()
}

func TestAChangeAndItsRecordFailTogether(t *testing.T) {
	s := newSite(t)
	c, refusal := prepare(t, s.repo, "one"), errors.New("no")
	before := c.Head()
	c.ApplyThrough(s.origin.Together(func(*db.Queries) error {
		Equal(t, Must(c.Reader.Commit(c.Head()))(t).Parent, before)
		return refusal
	}))
	Equal(t, c.apply(t.Context()), refusal)
	Equal(t, c.Head(), before)
	s.shows("")
	s.holdsOnlyWhatIsNamed()
}

func TestAChangeNeedsTheBucket(t *testing.T) {
	s := newSite(t)
	s.proxy.FailAll(clustertest.Refuse)
	Refused(t, prepare(t, s.repo, "refused").apply(t.Context()), model.Unavailable, "bucket")
	s.proxy.FailNext(1, "PUT", clustertest.LoseAnswer)
	s.write("one")
	s.addNode().shows("one")
	s.holdsOnlyWhatIsNamed()
}

func TestChangesThatWaitShareAStall(t *testing.T) {
	s := newSite(t)
	changes := []change{prepare(t, s.repo, "a"), prepare(t, s.repo, "b"), prepare(t, s.repo, "c")}
	s.proxy.FailAll(clustertest.Stall)
	uploads := map[string]bool{}
	for _, request := range s.proxy.During(func() {
		var writers sync.WaitGroup
		for _, c := range changes {
			writers.Go(func() { Refused(t, c.apply(t.Context()), model.Unavailable, "did not answer") })
		}
		writers.Wait()
	}) {
		if request.Method == http.MethodPut {
			uploads[request.Path] = true
		}
	}
	Equal(t, len(uploads), 1)
	s.proxy.Heal()
	s.write("one")
}

// A commitCutter stands before the database, and cuts the connection at the next COMMIT once it is armed.
type commitCutter struct {
	url string
	// armed is nil, or says whether the database gets that COMMIT.
	armed atomic.Pointer[bool]
}

func newCommitCutter(t *testing.T, databaseURL string) *commitCutter {
	listener, target := Must(net.Listen("tcp", "127.0.0.1:0"))(t), Must(url.Parse(databaseURL))(t)
	t.Cleanup(func() { _ = listener.Close() })
	cutter := &commitCutter{url: strings.Replace(databaseURL, target.Host, listener.Addr().String(), 1)}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go cutter.serve(client, target.Host)
		}
	}()
	return cutter
}

func (c *commitCutter) serve(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	buffer := make([]byte, 64<<10)
	for n, err := client.Read(buffer); err == nil; n, err = client.Read(buffer) {
		if bytes.Contains(bytes.ToUpper(buffer[:n]), []byte("COMMIT\x00")) {
			if delivers := c.armed.Swap(nil); delivers != nil {
				if _ = client.Close(); !*delivers {
					return
				}
			}
		}
		_, _ = server.Write(buffer[:n])
	}
}

func TestALostAnswerToTheCommitIsFoundOut(t *testing.T) {
	s := newSite(t)
	cutter := newCommitCutter(t, s.databaseURL)
	n := s.nodeAt(cutter.url)
	write := func(text string, delivered bool) error {
		c := prepare(t, n.repo, text)
		c.ApplyThrough(applierFunc(func(ctx context.Context, u gitstore.Update) (gitstore.State, error) {
			cutter.armed.Store(&delivered)
			return n.origin.Apply(ctx, u)
		}))
		defer func() { Equal(t, cutter.armed.Load(), nil) }()
		return c.apply(t.Context())
	}
	Check(t, write("made", true))
	Refused(t, write("not made", false), model.Unavailable, "nothing was changed")
	s.shows("made")
	n.shows("made")
	s.holdsOnlyWhatIsNamed()
}
