package treecache

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mend/internal/content/unpack"
	. "mend/internal/testing/testenv"
)

// A crowd is many launches that want one archive. Its tests run on synctest's clock, so no real time passes.
type crowd struct {
	*fixture
	archive unpack.Archive
	fetches atomic.Int32
}

func inCrowd(t *testing.T, test func(*testing.T, *crowd)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, DefaultLimit)
		test(t, &crowd{fixture: f, archive: f.archiveOf("text")})
	})
}

// launch starts a Get whose download first calls before, and returns a function that waits for its result.
func (c *crowd) launch(ctx context.Context, before func(io.Writer) error) func() (string, error) {
	archive, holder := c.archive, c.newHolder()
	archive.Fetch = func(ctx context.Context, w io.Writer) error {
		c.fetches.Add(1)
		if err := before(w); err != nil {
			return err
		}
		return c.archive.Fetch(ctx, w)
	}
	var tree string
	done := make(chan error, 1)
	go func() {
		var err error
		tree, err = c.GetArchive(ctx, archive, holder)
		done <- err
	}()
	return func() (string, error) {
		err := <-done
		return tree, err
	}
}

// slowly is a download that takes much longer than patience, and advances all the while.
func slowly(w io.Writer) error {
	for range 6 {
		time.Sleep(patience / 2)
		if _, err := w.Write(nil); err != nil {
			return err
		}
	}
	return nil
}

// launchTen starts ten launches, and returns a function that checks that they all get one tree.
func (c *crowd) launchTen() (wait func()) {
	var results []func() (string, error)
	for range 10 {
		results = append(results, c.launch(c.Context(), slowly))
	}
	synctest.Wait()
	return func() {
		c.Helper()
		trees := map[string]bool{}
		for _, result := range results {
			tree := Must(result())(c.T)
			trees[tree] = true
			Equal(c.T, c.Intact(tree), true)
		}
		Equal(c.T, len(trees), 1)
	}
}

// want checks the number of downloads, and that the cache holds only its own lock and that many finished entries.
func (c *crowd) want(fetches int32, copies int) {
	c.Helper()
	c.must(c.Trim())
	Equal(c.T, c.fetches.Load(), fetches)
	Equal(c.T, len(Must(os.ReadDir(c.Dir))(c.T)), 1+copies)
	Equal(c.T, len(Must(filepath.Glob(filepath.Join(c.Dir, "*", "*")))(c.T)), 3*copies) // tree, seal and holders
}

func TestLaunchesAtOnceShareOneDownload(t *testing.T) {
	inCrowd(t, func(t *testing.T, c *crowd) {
		var waits atomic.Int32
		c.OnWait = func() { waits.Add(1) }
		wait := c.launchTen()
		c.must(c.Trim())
		wait()
		c.want(1, 1)
		Equal(t, waits.Load(), 9)
	})
}

func TestOneLaunchTakesOverAFailedDownload(t *testing.T) {
	inCrowd(t, func(t *testing.T, c *crowd) {
		cut := errors.New("cut")
		first := c.launch(t.Context(), func(w io.Writer) error { return errors.Join(slowly(w), cut) })
		synctest.Wait()
		c.launchTen()()
		Equal(t, errors.Is(Err(first()), cut), true)
		c.want(2, 1)
	})
}

func TestOneLaunchTakesOverFromAKilledProcess(t *testing.T) {
	inCrowd(t, func(t *testing.T, c *crowd) {
		killed := Must(c.startFilling(Name(c.archive.SHA256), c.newHolder()))(t)
		wait := c.launchTen()
		c.must(killed.lock.Unlock()) // as the kernel does
		time.Sleep(2 * pollEvery)
		Equal(t, c.fetches.Load(), 1)
		wait()
		c.want(1, 1)
	})
}

func TestOneLaunchTakesOverAStalledDownload(t *testing.T) {
	inCrowd(t, func(t *testing.T, c *crowd) {
		resume := make(chan error)
		suspended := c.launch(t.Context(), func(io.Writer) error { return <-resume })
		synctest.Wait()
		c.launchTen()()
		c.must(c.Trim())
		close(resume)
		Equal(t, c.Intact(Must(suspended())(t)), true)
		c.want(2, 2)
	})
}

func TestWaitingEndsAtTheCallersTimeLimit(t *testing.T) {
	inCrowd(t, func(t *testing.T, c *crowd) {
		wait, tooSlow := c.launchTen(), errors.New("too slow")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, tooSlow)
		defer cancel()
		Equal(t, Err(c.launch(ctx, slowly)()), tooSlow)
		_, found := c.Find(Name(c.archive.SHA256), c.newHolder())
		Equal(t, found, false)
		wait()
		_, found = c.Find(Name(c.archive.SHA256), c.newHolder())
		Equal(t, found, true)
		c.want(1, 1)
	})
}
