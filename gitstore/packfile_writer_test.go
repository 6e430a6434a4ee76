package gitstore

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"mend/gitstore/object"
	. "mend/internal/testing/testenv"
)

func largeChange() files {
	content := make([]byte, writebackStep+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return files{"a": string(content)}
}

func TestALargePackfileIsSyncedAgainAfterItsChecksum(t *testing.T) {
	t.Parallel()
	repo, disk := newTestRepo(t), &failingDisk{}
	repo.store.disk = disk
	Must(change(t, repo, largeChange()))(t)
	early := slices.Index(disk.steps, "sync")
	Equal(t, disk.steps[early+1], "write")
	order := strings.ReplaceAll(strings.Join(disk.steps[early+2:], " "), "write ", "")
	Equal(t, order, "sync sync rename.pack rename.idx sync sync sync lock rename sync")

	// The kernel reports a failed write to only one sync, so the early one must not be ignored.
	repo = newTestRepo(t)
	repo.store.disk = &failingDisk{n: early + 1}
	if _, err := change(t, repo, largeChange()); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("the early sync failed, and the caller got %v", err)
	}
	wantFiles(t, repo, files{})
	Equal(t, len(Must(os.ReadDir(repo.store.staging()))(t)), 0)
}

func TestAStagedFileHasItsSizeHoweverItsHeaderArrived(t *testing.T) {
	t.Parallel()
	stage := Must(newTestRepo(t).Begin())(t)
	defer stage.Close()
	for _, size := range []int{0, 15, 16, 300_000} {
		content := make([]byte, size)
		id, entry := object.Hash(object.TypeBlob, content), object.AppendEntry(nil, object.TypeBlob, content)
		Check(t, stage.writer.add(id, func(to io.Writer) error {
			return Err(io.Copy(to, iotest.OneByteReader(bytes.NewReader(entry))))
		}))
		kind, got, ok := stage.writer.stat(id)
		Equal(t, ok && kind == object.TypeBlob, true)
		Equal(t, got, int64(size))
		Equal(t, int(Must(stage.Size(id))(t)), size)
	}
}
