package gitstore

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mend/gitstore/object"
	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

// A sentTree is a TreeSink that keeps what it is sent. It takes perByte to send each byte of a file.
type sentTree struct {
	names   []string
	ids     []object.ID
	entries []object.Entry
	size    int
	perByte time.Duration
}

func (s *sentTree) Dir(changes object.Tree) error {
	for _, e := range changes {
		if e.ID.IsZero() {
			e.Name = "-" + e.Name
		} else if !e.IsDir() {
			s.ids = append(s.ids, e.ID)
		}
		s.names = append(s.names, e.Name)
	}
	return nil
}

func (s *sentTree) File(entry object.Entry) error {
	s.entries, s.size = append(s.entries, slices.Clone(entry)), s.size+len(entry)
	time.Sleep(time.Duration(len(entry)) * s.perByte)
	return nil
}

func (s *sentTree) LongFile(write func(io.Writer) error) error {
	var entry bytes.Buffer
	if err := write(&entry); err != nil {
		return err
	}
	return s.File(entry.Bytes())
}

// verify checks the files of a tree whose directories all come after its files.
func (s *sentTree) verify(t *testing.T) {
	t.Helper()
	Equal(t, len(s.entries), len(s.ids))
	for i, entry := range s.entries {
		Check(t, entry.Verify(s.ids[i]))
	}
}

func treeAfter(t *testing.T, repo *Repo, edits files) object.ID {
	commit := Must(change(t, repo, edits))(t)
	return Must(read(t, repo).Commit(commit))(t).Tree
}

func uncompressedTree(t *testing.T, repo *Repo, edits files) object.ID {
	stage := Must(repo.Begin())(t)
	defer stage.Close()
	for _, content := range edits {
		Check(t, stage.AddBlob(object.Hash(object.TypeBlob, []byte(content)), object.Uncompressed.AppendEntry(nil, object.TypeBlob, []byte(content)), 8<<20))
	}
	commit := Must(commitStage(t, stage, edits))(t)
	return Must(read(t, repo).Commit(commit))(t).Tree
}

func randomText(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func TestSendLeavesOutWhatTheBaseHas(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	base := treeAfter(t, repo, files{"a": "1", "b": "2", "c": "3", "same/x": "4", "z/x": "5", "z/y": "6"})
	tree := treeAfter(t, repo, files{"a": "new", "b": "", "z/y": "new too"})
	var sent sentTree
	Check(t, read(t, repo).SendTree(t.Context(), &sent, base, tree))
	Equal(t, strings.Join(sent.names, " "), "a -b z y")
	sent.verify(t)
}

func TestSendGivesWholeEntriesHoweverTheyAreStored(t *testing.T) {
	t.Parallel()
	repo := newTestRepo(t)
	short, long := randomText(10_000), randomText(2*maxHeldEntry+5)
	tree := treeAfter(t, repo, files{"a": short, "b": short + "b", "c": long, "d": long + "d"})
	sizeSent := func() int {
		var sent sentTree
		Check(t, read(t, repo).SendTree(t.Context(), &sent, object.ID{}, tree))
		sent.verify(t)
		return sent.size
	}
	Equal(t, sizeSent() > 2*len(long), true)
	Git(t, repo.dir, "-c", "extensions.preciousObjects=false", "repack", "-af")
	packfiles := read(t, repo).packfiles
	for _, p := range packfiles {
		if p.size > int64(2*len(long)) {
			Check(t, os.Remove(p.base+".pack"))
			Check(t, os.Remove(p.base+".idx"))
		}
	}
	Equal(t, sizeSent() > 2*len(long), true)
}

func TestSendNamesADamagedFileAndSendsNoneOfIt(t *testing.T) {
	t.Parallel()
	for _, size := range []int{10_000, 2 * maxHeldEntry} {
		repo, content := newUncheckedRepo(t), randomText(size)
		tree := treeAfter(t, repo, files{"a": content})
		path := read(t, repo).packfiles[0].base + ".pack"
		data := Must(os.ReadFile(path))(t)
		data[len(data)/2] ^= 1
		Check(t, os.Chmod(path, 0o600))
		Check(t, os.WriteFile(path, data, 0o600))
		var sent sentTree
		Refused(t, read(t, repo).SendTree(t.Context(), &sent, object.ID{}, tree), model.Damaged, object.Hash(object.TypeBlob, []byte(content)).String())
		Equal(t, sent.size, 0)
	}
}

func TestUncompressedFilesAreCompressedOnlyForASlowLinkOrASmallDifference(t *testing.T) {
	t.Parallel()
	const count, size = 100, 100_000
	repo, text := newTestRepo(t), files{"long": strings.Repeat("long", maxHeldEntry)}
	for i := range count {
		text[model.Path(fmt.Sprint(i))] = strings.Repeat(fmt.Sprintf("%10d", i), size/10)
	}
	tree := uncompressedTree(t, repo, text)
	next := uncompressedTree(t, repo, files{"0": strings.Repeat("x", size)})
	reader := read(t, repo)
	synctest.Test(t, func(t *testing.T) {
		sizeSent := func(base, tree object.ID, perByte time.Duration) int {
			sent := sentTree{perByte: perByte}
			Check(t, reader.SendTree(t.Context(), &sent, base, tree))
			sent.verify(t)
			return sent.size
		}
		Equal(t, sizeSent(object.ID{}, tree, time.Nanosecond) > count*size+4*maxHeldEntry, true)
		Equal(t, sizeSent(object.ID{}, tree, time.Microsecond) < 4*size, true)
		Equal(t, sizeSent(tree, next, time.Nanosecond) < size/50, true)
	})
}
