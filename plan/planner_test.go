package plan

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

type countingBucket struct {
	*Dir
	builds atomic.Int32
}

func (b *countingBucket) Put(key string) (Upload, error) {
	if strings.HasSuffix(key, ".tar.gz") {
		b.builds.Add(1)
	}
	return b.Dir.Put(key)
}

func newPlanner(t *testing.T, limit model.Size) (*Planner, *countingBucket) {
	bucket := &countingBucket{Dir: Must(OpenDir(t.TempDir(), limit))(t)}
	return New(bucket, slog.New(slog.DiscardHandler)), bucket
}

// newContent commits files to a new repository. A file whose name ends in .sh is executable.
func newContent(t *testing.T, files map[model.Path][]byte) Content {
	content := Content{Source: model.NewID[model.SourceID]()}
	content.Repo = Must(gitstore.Open(t.TempDir()))(t).Repo("acme", content.Source)
	commit := object.Commit{Author: "ada", Time: time.Now(), Message: "Test"}
	Check(t, content.Repo.Create(t.Context(), commit))
	stage := Must(content.Repo.Begin())(t)
	defer stage.Close()
	var patch gitstore.Patch
	for path, data := range files {
		node := object.Node{Mode: object.ModeFile, ID: Must(stage.PutBlob(data))(t)}
		if strings.HasSuffix(string(path), ".sh") {
			node.Mode = object.ModeExecutable
		}
		Check(t, patch.Set(path, node))
	}
	Check(t, stage.Lock(t.Context()))
	commit.Tree = Must(stage.Apply(object.EmptyTree(), &patch))(t)
	Must(stage.Commit(t.Context(), commit))(t)
	content.Tree = commit.Tree
	return content
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func sample() map[model.Path][]byte {
	var text bytes.Buffer
	for i := range 100_000 {
		fmt.Fprintln(&text, "line", i*i)
	}
	return map[model.Path][]byte{"run.sh": []byte("#!/bin/sh\n"), "empty": nil, "text": text.Bytes(), model.Path("é/" + strings.Repeat("long", 50)): noise(1000)}
}

func download(t *testing.T, p *Planner, content Content) []byte {
	t.Helper()
	file, archive, err := p.Open(t.Context(), content)
	Check(t, err)
	defer file.Close()
	data := Must(io.ReadAll(file))(t)
	Equal(t, fmt.Sprintf("%x", sha256.Sum256(data)), archive.SHA256)
	Equal(t, model.Size(len(data)), archive.Bytes)
	return data
}

func planOf(t *testing.T, p *Planner, content Content) (model.Plan, error) {
	return p.Plan(t.Context(), []Choice{{Content: content, Key: "key"}}, func(key model.ArchiveKey) string { return string(key) })
}

func TestArchiveBytesChangeOnlyWithTheFormatVersion(t *testing.T) {
	t.Parallel()
	p, _ := newPlanner(t, 1<<30)
	Equal(t, fmt.Sprintf("%s %x", formatVersion, sha256.Sum256(download(t, p, newContent(t, sample())))), "v1 5b0298609f03b09d9a81bc76d71c4a177312133fa2acfa657635ed3fce3ecf1a")
}

func TestStockTarExpandsAnArchiveToTheTree(t *testing.T) {
	t.Parallel()
	p, _ := newPlanner(t, 1<<30)
	tar := exec.CommandContext(t.Context(), Need(t, "tar"), "-xzf", "-")
	tar.Dir, tar.Stdin = t.TempDir(), bytes.NewReader(download(t, p, newContent(t, sample())))
	Equal(t, string(Must(tar.CombinedOutput())(t)), "")
	for path, want := range sample() {
		Equal(t, bytes.Equal(Must(os.ReadFile(filepath.Join(tar.Dir, string(path))))(t), want), true)
	}
	Equal(t, Must(os.Stat(filepath.Join(tar.Dir, "run.sh")))(t).Mode()&0o100, 0o100)
}

func TestArchiveIsBuiltOnceHoweverManyAsk(t *testing.T) {
	t.Parallel()
	p, bucket := newPlanner(t, 1<<30)
	content := newContent(t, sample())
	var group sync.WaitGroup
	for range 200 {
		group.Go(func() {
			if plan, err := planOf(t, p, content); err != nil || len(plan.Sources) != 1 {
				t.Errorf("got %v, %v", plan, err)
			}
		})
	}
	group.Wait()
	download(t, p, content)
	Equal(t, bucket.builds.Load(), 1)
}

func TestDamagedOrDeletedArchiveIsBuiltAgain(t *testing.T) {
	t.Parallel()
	p, bucket := newPlanner(t, 1<<30)
	content := newContent(t, sample())
	want := download(t, p, content)
	flipped := bytes.Clone(want)
	flipped[len(flipped)/2] ^= 1
	for _, damage := range []func() error{
		func() error { return os.WriteFile(filepath.Join(bucket.path, content.archiveKey()), flipped, 0o600) },
		func() error { return os.WriteFile(filepath.Join(bucket.path, content.recordKey()), nil, 0o600) },
		func() error { return os.RemoveAll(bucket.path) },
	} {
		Check(t, damage())
		Equal(t, bytes.Equal(download(t, p, content), want), true)
	}
}

func TestSourceOverTheLimitIsLeftOutAndTheVerdictIsCached(t *testing.T) {
	t.Parallel()
	p, bucket := newPlanner(t, 1<<30)
	files, block := map[model.Path][]byte{}, noise(1<<20)
	for i := range 65 {
		files[model.Path(fmt.Sprint(i))] = block
	}
	content := newContent(t, files)
	for range 2 {
		plan := Must(planOf(t, p, content))(t)
		Equal(t, len(plan.Sources), 0)
		Equal(t, plan.LeftOut[0].Reason, "archive is over 64 MiB")
	}
	Equal(t, bucket.builds.Load(), 1)
}

func TestLimitIsInclusive(t *testing.T) {
	t.Parallel()
	m := limitWriter{to: io.Discard, size: model.MaxArchiveSize - 1}
	Must(m.Write([]byte{0}))(t)
	Equal(t, m.overLimit(), false)
	Must(m.Write([]byte{0}))(t)
	Equal(t, m.overLimit(), true)
}

func TestCacheShedsWhatWasUsedLongestAgo(t *testing.T) {
	t.Parallel()
	p, bucket := newPlanner(t, 250_000)
	var contents []Content
	for i := range 3 {
		contents = append(contents, newContent(t, map[model.Path][]byte{"noise": noise(100_000)}))
		download(t, p, contents[i])
		Check(t, os.Chtimes(filepath.Join(bucket.path, contents[i].archiveKey()), time.Time{}, time.Unix(int64(1000+i), 0)))
	}
	Equal(t, os.IsNotExist(Err(os.Stat(filepath.Join(bucket.path, contents[0].archiveKey())))), true)
	Must(os.Stat(filepath.Join(bucket.path, contents[1].archiveKey())))(t)
}

func TestLinkWorksForItsKeyAloneAndExpires(t *testing.T) {
	t.Parallel()
	signer, now := Signer("secret"), time.Now()
	_, token, _ := strings.Cut(signer.Link("key", now), "?token=")
	Check(t, signer.Check("key", token, now.Add(LinkLifetime)))
	Refused(t, signer.Check("key", token, now.Add(LinkLifetime+time.Second)), model.Forbidden, "expired")
	Refused(t, signer.Check("other", token, now), model.Forbidden, "not valid")
	Refused(t, signer.Check("key", "9"+token, now), model.Forbidden, "not valid")
	Refused(t, Signer("another").Check("key", token, now), model.Forbidden, "not valid")
}
