package gitstore

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mend/gitstore/object"
	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

func randomBytes(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}

// editLines commits a file of many lines as log.jsonl, and then edits of one line each. It returns every version, oldest first.
func editLines(t testing.TB, repo *Repo, lineCount, edits int) (versions []string) {
	random, lines := rand.New(rand.NewPCG(1, 2)), make([]string, lineCount)
	line := func(i int) string {
		return fmt.Sprintf(`{"id":%d,"user":"user%d","score":%d,"note":"a line of the log"}`+"\n", i, random.IntN(1000), random.Int32())
	}
	for i := range lines {
		lines[i] = line(i)
	}
	for range edits + 1 {
		i := random.IntN(len(lines))
		lines[i] = line(i)
		versions = append(versions, strings.Join(lines, ""))
		Must(change(t, repo, files{"log.jsonl": versions[len(versions)-1]}))(t)
	}
	return versions
}

// pushUncompressed commits files in entries that store their content as it is.
func pushUncompressed(t testing.TB, repo *Repo, edits files) {
	stage := Must(repo.Begin())(t)
	defer stage.Close()
	for _, content := range edits {
		Check(t, stage.AddBlob(blobID(content), object.Uncompressed.AppendEntry(nil, object.TypeBlob, []byte(content)), model.MaxFileLimit))
	}
	Must(commitStage(t, stage, edits))(t)
}

func blobID(content string) object.ID { return object.Hash(object.TypeBlob, []byte(content)) }

func packedBytes(t testing.TB, dir string) (size int64) {
	for _, file := range Must(filepath.Glob(filepath.Join(dir, "objects/pack/*.pack")))(t) {
		size += Must(os.Stat(file))(t).Size()
	}
	return size
}

// deltaDepth returns how many deltas a read of this content applies.
func deltaDepth(t *testing.T, reader *Reader, content string) (depth int) {
	for p, offset := reader.locate(blobID(content)); p.isDelta(offset); depth++ {
		e := Must(p.open(offset))(t)
		offset = e.base
		e.close()
	}
	return depth
}

func wantVersions(t *testing.T, repo *Repo, versions []string) {
	t.Helper()
	reader := read(t, repo)
	for _, content := range versions {
		Equal(t, Must(reader.Size(blobID(content)))(t), model.Size(len(content)))
		Equal(t, string(Must(reader.Blob(blobID(content)))(t)) == content, true)
	}
	Equal(t, problems(t, repo), "")
}

func TestOldVersionsTakeLittleMoreRoomThanWithStockGit(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	versions := editLines(t, repo, 2000, 100)
	Must(repo.Compact(t.Context()))(t)
	wantVersions(t, repo, versions)
	reader := read(t, repo)
	Equal(t, len(reader.packfiles), 1)
	Equal(t, deltaDepth(t, reader, versions[100]), 0)
	Equal(t, deltaDepth(t, reader, versions[0]), 100/deltaRun+100%deltaRun)

	url, ours := serveGit(t, repo), packedBytes(t, repo.dir)
	clone := cloneOf(t, url)
	checkClone(t, clone, repo, 102)
	if sent := packedBytes(t, filepath.Join(clone, ".git")); sent > ours*5/4 {
		t.Errorf("a clone got %d bytes of a repository of %d", sent, ours)
	}
	Git(t, clone, "repack", "-adf")
	if gits := packedBytes(t, filepath.Join(clone, ".git")); ours > 2*gits {
		t.Errorf("the history takes %d bytes, and %d with git", ours, gits)
	}

	// The deltas that a deepening fetch gets have bases that it does not get.
	shallow := cloneOf(t, url, "--depth=3")
	Git(t, shallow, "fetch", "--deepen=40")
	checkClone(t, shallow, repo, 43)
}

func TestRestoredVersionBecomesWholeAgain(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	versions := editLines(t, repo, 100, 5)
	Must(repo.Compact(t.Context()))(t)
	Must(change(t, repo, files{"log.jsonl": versions[1], "copy": versions[3]}))(t)
	wantFiles(t, repo, files{"log.jsonl": versions[1], "copy": versions[3]})
	Must(repo.Compact(t.Context()))(t)
	reader := read(t, repo)
	for i, depth := range []int{1, 0, 1, 0, 2, 1} {
		Equal(t, deltaDepth(t, reader, versions[i]), depth)
	}
	wantVersions(t, repo, versions)
}

func TestNoChainOfDeltasGrowsWithTheHistory(t *testing.T) {
	t.Parallel()
	l, newer := &layout{unplaced: map[object.ID]bool{}, placed: map[object.ID]*placement{}}, object.ID{}
	deepest, whole := 0, 0
	for i := range 3 * versionsPerWhole {
		id, depth := blobID(fmt.Sprint(i)), 0
		l.unplaced[id] = true
		l.place(id, newer)
		for p := l.placed[id]; p.base != nil; p = p.base {
			depth++
		}
		if deepest, newer = max(deepest, depth), id; depth == 0 {
			whole++
		}
	}
	Equal(t, deepest, 2*(deltaRun-1))
	Equal(t, whole, 3)
}

func TestVersionsThatAreUnlikeOrTooLargeStayWhole(t *testing.T) {
	t.Parallel()
	repo, large := newTestRepo(t), strings.Repeat("x", maxDeltaSize)
	old := files{"image": string(randomBytes(1, 50<<10)), "large": large + "1", "kind": "a file"}
	Must(change(t, repo, old))(t)
	Must(change(t, repo, files{"image": string(randomBytes(2, 50<<10)), "large": large + "2", "kind": ""}))(t)
	Must(change(t, repo, files{"kind/now": "a directory"}))(t)
	Must(repo.Compact(t.Context()))(t)
	for _, content := range old {
		Equal(t, deltaDepth(t, read(t, repo), content), 0)
		wantVersions(t, repo, []string{content})
	}
}

func TestShrinkCompressesWhatCanBeAndThenRests(t *testing.T) {
	t.Parallel()
	small := files{}
	for i := range 600 {
		small[model.Path(fmt.Sprint(i))] = strings.Repeat(fmt.Sprintln("line", i), 100)
	}
	for name, c := range map[string]struct {
		pushed  files
		percent int64
	}{
		"text":        {files{"a": strings.Repeat("some words of a text\n", 20000)}, 5},
		"small files": {small, 15},
		"hex":         {files{"a": hex.EncodeToString(randomBytes(1, 200<<10))}, 60},
		"half noise":  {files{"a": string(randomBytes(1, 256<<10)) + strings.Repeat("text", 64<<10)}, 55},
		"noise":       {files{"a": string(randomBytes(1, 400<<10))}, 101},
		"large":       {files{"a": strings.Repeat("some words of a text\n", 100000)}, 5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newTestRepo(t)
			pushUncompressed(t, repo, c.pushed)
			before := packedBytes(t, repo.dir)
			Must(repo.Shrink(t.Context()))(t)
			if after := packedBytes(t, repo.dir); after*100 > before*c.percent {
				t.Errorf("%d bytes became %d", before, after)
			}
			wantFiles(t, repo, c.pushed)

			disk := &failingDisk{}
			restarted := Must(OpenOn(disk, repo.store.dir))(t).Repo("acme", "one")
			Must(restarted.Shrink(t.Context()))(t)
			Equal(t, len(disk.steps), 0)
		})
	}
}

func TestShrinkMakesDeltasAndLeavesTheLargePackAlone(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	Must(change(t, repo, files{"bulk": string(randomBytes(1, 4<<20))}))(t)
	large := read(t, repo).packfiles[0].base
	versions := editLines(t, repo, 3000, 4)
	Must(repo.Shrink(t.Context()))(t)
	reader := read(t, repo)
	Equal(t, len(reader.packfiles), 2)
	Equal(t, reader.packfiles[0].base, large)
	Equal(t, deltaDepth(t, reader, versions[0]), 4)
	wantVersions(t, repo, versions)

	Check(t, repo.Delete(t.Context()))
	Equal(t, Must(repo.Shrink(t.Context()))(t), Saving{})
}

func TestCompactionMakesDeltasInALonePackThatHasNone(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	versions := editLines(t, repo, 3000, 3)
	Git(t, repo.dir, "-c", "alias.x=!git pack-objects --all --window=0 --stdout </dev/null >all.pack", "x")
	removePacks(t, repo)
	Git(t, repo.dir, "-c", "alias.x=!git index-pack --stdin <all.pack", "x")
	Equal(t, deltaDepth(t, read(t, repo), versions[0]), 0)
	Must(repo.Compact(t.Context()))(t)
	Equal(t, deltaDepth(t, read(t, repo), versions[0]), 3)
}

func TestCompactionBesideMergesLeavesOnePack(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	versions := editLines(t, repo, 1000, 2*mergeThreshold)
	var group sync.WaitGroup
	for _, job := range []func() error{
		func() error { return Err(repo.Merge(t.Context())) },
		func() error { return Err(repo.Shrink(t.Context())) },
		func() error { return Err(repo.Compact(t.Context())) },
	} {
		group.Go(func() {
			if err := job(); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	Equal(t, len(read(t, repo).packfiles), 1)
	wantVersions(t, repo, versions)
}

func TestShrinkLosesNothingWhicheverStepFails(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("some words of a text\n", 4000)
	want := files{"a": text + "3"}
	failEachStep(t, func(repo *Repo) {
		for _, content := range []string{text + "1", text + "2", text + "3"} {
			pushUncompressed(t, repo, files{"a": content})
		}
	}, want, want, func(repo *Repo) error {
		_, err := repo.Shrink(t.Context())
		wantVersions(t, repo, []string{text + "1", text + "2"})
		return err
	})
}

func TestPurgeErasesDeltasAndKeepsAFileThatWasOne(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	versions := editLines(t, repo, 100, 3)
	Must(repo.Compact(t.Context()))(t)
	Must(change(t, repo, files{"log.jsonl": versions[1]}))(t)
	Check(t, purge(t, repo))
	wantFiles(t, repo, files{"log.jsonl": versions[1]})
	for i, content := range versions {
		Equal(t, read(t, repo).Has(blobID(content)), i == 1)
	}
}

func TestNoFlippedByteOfADeltaYieldsWrongContent(t *testing.T) {
	t.Parallel()
	repo := newUncheckedRepo(t)
	versions := editLines(t, repo, 20, 2)
	Must(repo.Compact(t.Context()))(t)
	reader := read(t, repo)
	_, first := reader.locate(blobID(versions[1]))
	path, reported := reader.packfiles[0].base+".pack", 0
	good := Must(os.ReadFile(path))(t)
	for i := int(first); i < len(good); i++ {
		bad := bytes.Clone(good)
		bad[i] ^= 0x41
		Check(t, os.WriteFile(path, bad, 0o644))
		reader := Must(repo.Read())(t)
		_, _ = reader.Size(blobID(versions[0])) // it need only return
		if got, err := reader.Blob(blobID(versions[0])); model.KindOf(err) == model.Damaged {
			reported++
		} else if err != nil || string(got) != versions[0] {
			t.Fatalf("byte %d: got %q, %v", i, got, err)
		}
		reader.Close()
	}
	Equal(t, reported > 50, true)
}

func TestSoundCopyOfABaseMendsItsDeltasAtTheNextCompaction(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	versions := editLines(t, repo, 100, 3)
	Must(repo.Compact(t.Context()))(t)
	reader := read(t, repo)
	_, offset := reader.locate(blobID(versions[3]))
	content := Must(os.ReadFile(reader.packfiles[0].base + ".pack"))(t)
	content[offset+100] ^= 1
	Check(t, os.WriteFile(reader.packfiles[0].base+".pack", content, 0o644))
	Refused(t, Err(read(t, repo).Blob(blobID(versions[0]))), model.Damaged, blobID(versions[0]).String())

	pushUncompressed(t, repo, files{"log.jsonl": versions[3]})
	Must(repo.Compact(t.Context()))(t)
	wantVersions(t, repo, versions)
}

func TestShrinkNamesADamagedLargeFileAndKeepsItsPack(t *testing.T) {
	t.Parallel()
	repo, content := newUncheckedRepo(t), strings.Repeat("precious", maxCompressedAtOnce/4)
	pushUncompressed(t, repo, files{"large": content})
	path := read(t, repo).packfiles[0].base + ".pack"
	Check(t, os.WriteFile(path, bytes.Replace(Must(os.ReadFile(path))(t), []byte("precious"), []byte("spoiled!"), 1), 0o644))
	Refused(t, Err(repo.Shrink(t.Context())), model.Damaged, blobID(content).String())
	Must(os.Stat(path))(t)
}

func TestMergeLeavesADamagedPackAndJoinsTheOthers(t *testing.T) {
	t.Parallel()
	repo, want := newUncheckedRepo(t), files{}
	pushUncompressed(t, repo, files{"bad": strings.Repeat("precious", 100)})
	path := read(t, repo).packfiles[0].base + ".pack"
	Check(t, os.WriteFile(path, bytes.Replace(Must(os.ReadFile(path))(t), []byte("precious"), []byte("spoiled!"), 1), 0o644))
	for _, one := range []files{{"bad": "replaced"}, {"a": "1"}} {
		maps.Copy(want, one)
		Must(change(t, repo, one))(t)
	}
	Equal(t, model.KindOf(Err(repo.Compact(t.Context()))), model.Damaged)
	Must(os.Stat(path))(t)
	Equal(t, len(read(t, repo).packfiles), 2)
	wantFiles(t, repo, want)
}

func BenchmarkOldVersions(b *testing.B) {
	repo := newUncheckedRepo(b)
	versions := editLines(b, repo, 12000, 100)
	Must(repo.Compact(b.Context()))(b)
	for name, version := range map[string]int{"present": 100, "previous": 99, "deepest": 5} {
		b.Run(name, func(b *testing.B) {
			for id := blobID(versions[version]); b.Loop(); {
				reader := Must(repo.Read())(b)
				Must(reader.Blob(id))(b)
				reader.Close()
			}
		})
	}
}
