package unpack_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mend/gitstore/object"
	"mend/internal/content/unpack"
	"mend/internal/model"
	. "mend/internal/testing/testenv"
	. "mend/internal/testing/treetest"
	"mend/internal/wire"
)

// longText is too long for one frame, even compressed.
func longText() string {
	text := make([]byte, 3<<20)
	_, _ = rand.Read(text) // it never fails
	return string(text)
}

func download(t *testing.T, tree unpack.Tree, base unpack.Local) unpack.Local {
	t.Helper()
	dest := filepath.Join(Dir(t), "tree")
	return unpack.Local{Dir: dest, Listing: Must(tree.Beside(t.Context(), unpack.Base{Local: base}, dest))(t)}
}

func sameFile(t *testing.T, a, b unpack.Local, path string) bool {
	return os.SameFile(Must(os.Stat(filepath.Join(a.Dir, path)))(t), Must(os.Stat(filepath.Join(b.Dir, path)))(t))
}

func TestTreeTakesOnlyWhatDiffersFromItsBase(t *testing.T) {
	t.Parallel()
	long := longText()
	deep := strings.Repeat(strings.Repeat("d", 254)+"/", 16) + "sixteen-letters."
	before := Files{
		"same": "1", "empty": "", "edited": "2", "removed": "3", "mode": "4", "to-dir": "5", "to-file/a": "6", "to-link": "7", "long": long, deep: "8",
		"kept/a": "9", "kept/run*": "10", "kept/link@": "a", "partly/a": "11", "partly/b": "12", "moved@": "same", "a.b": "13", "a/b": "14",
	}
	after := Files{
		"same": "1", "empty": "", "edited": "two", "mode*": "4", "to-dir/a": "5", "to-file": "6", "to-link@": "same", "long": long, deep: "8",
		"kept/a": "9", "kept/run*": "10", "kept/link@": "a", "partly/a": "11", "partly/b": "twelve", "moved@": "edited", "a.b": "13", "a/b": "14", "new/a": "15",
	}
	var server Server
	first := download(t, server.Tree(before), unpack.Local{})
	LetTheClockTick(t)
	second := download(t, server.Tree(after), first)
	Equal(t, server.Sent(), 8)
	Holds(t, first.Dir, before)
	Holds(t, second.Dir, after)
	for path, shared := range map[string]bool{"same": true, "long": true, "kept/run": true, "partly/a": true, "edited": false, "mode": false} {
		Equal(t, sameFile(t, first, second, path), shared)
	}
	for _, path := range []string{"", "kept", "same", "edited"} {
		Equal(t, Must(os.Stat(filepath.Join(second.Dir, path)))(t).Mode()&0o222, 0)
	}
	Equal(t, Must(second.Check())(t), false)
	// The links have changed the base's marks, so it is read, but only once.
	Equal(t, Must(first.Check())(t), true)
	Equal(t, Must(first.Check())(t), false)

	server.DeclinesBases = true
	whole := download(t, server.Tree(after), first)
	Holds(t, whole.Dir, after)
	Equal(t, sameFile(t, first, whole, "same"), false)
	Holds(t, download(t, server.Tree(Files{}), first).Dir, Files{})
}

func TestCopyOfATreeSharesNothing(t *testing.T) {
	t.Parallel()
	var server Server
	files := Files{"a": "one", "dir/run*": "two", "dir/link@": "run", "long": longText()}
	tree := server.Tree(files)
	original, copied := download(t, tree, unpack.Local{}), filepath.Join(Dir(t), "copy")
	download(t, tree, original) // which changes the original's marks
	tree.ReadOnly = false
	Check(t, tree.CopyFrom(t.Context(), original, copied))
	Holds(t, copied, files)
	Equal(t, Must(os.Stat(filepath.Join(copied, "a")))(t).Mode()&0o200, 0o200)
	Check(t, os.WriteFile(filepath.Join(copied, "a"), []byte("mine"), 0))
	Holds(t, original.Dir, files)
}

func TestAlteredTreeIsNeitherUsedNorBuiltOn(t *testing.T) {
	t.Parallel()
	for name, alter := range map[string]func(t *testing.T, file string){
		"covered-up write": func(t *testing.T, file string) { Forge(t, file, "fake") },
		"emptied":          func(t *testing.T, file string) { Check(t, errors.Join(os.Chmod(file, 0o644), os.Truncate(file, 0))) },
		"removed": func(t *testing.T, file string) {
			Check(t, errors.Join(os.Chmod(filepath.Dir(file), 0o755), os.Remove(file)))
		},
		"made a link": func(t *testing.T, file string) {
			Check(t, errors.Join(os.Chmod(filepath.Dir(file), 0o755), os.Remove(file), os.Symlink("../top", file)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var server Server
			tree := server.Tree(Files{"dir/file": "true", "top": "true"})
			base, dir := download(t, tree, unpack.Local{}), Dir(t)
			alter(t, filepath.Join(base.Dir, "dir/file"))
			next := server.Tree(Files{"dir/file": "true", "top": "new"})
			for _, err := range []error{
				Err(base.Check()), tree.CopyFrom(t.Context(), base, dir+"/copy"), Err(next.Beside(t.Context(), unpack.Base{Local: base}, dir+"/next")),
			} {
				Equal(t, errors.Is(err, unpack.ErrAltered), true)
			}
			Equal(t, len(Must(os.ReadDir(dir))(t)), 0)
		})
	}
}

func TestFileAddedToATreeIsNoticedAndNotPassedOn(t *testing.T) {
	t.Parallel()
	var server Server
	base := download(t, server.Tree(Files{"dir/a": "1"}), unpack.Local{})
	LetTheClockTick(t)
	dir := filepath.Join(base.Dir, "dir")
	Check(t, errors.Join(os.Chmod(dir, 0o755), os.WriteFile(dir+"/planted", nil, 0o444), os.Chmod(dir, 0o555)))
	Equal(t, errors.Is(Err(base.Check()), unpack.ErrAltered), true)
	next := Files{"dir/a": "1", "b": "2"}
	Holds(t, download(t, server.Tree(next), base).Dir, next)
}

func TestBadTreeIsRefusedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	entryOf := func(kind object.Type, change func([]byte) []byte) func([]byte) object.Entry {
		return func(content []byte) object.Entry { return object.AppendEntry(nil, kind, change(content)) }
	}
	plain, long := Files{"a": "one", "dir/b": "two"}, Files{"a": longText()}
	for _, c := range []struct {
		says   string
		files  Files
		entry  func([]byte) object.Entry
		spoil  func([]byte) []byte
		change func(*unpack.Tree)
	}{
		{says: "hashes to", files: plain, entry: entryOf(object.TypeBlob, bytes.ToUpper)},
		{says: "hashes to", files: Files{"link@": "a"}, entry: entryOf(object.TypeBlob, bytes.ToUpper)},
		{says: "hashes to", files: long, entry: entryOf(object.TypeBlob, func(content []byte) []byte { return content[1:] })},
		{says: "did not come as a file", files: plain, entry: entryOf(object.TypeRefDelta, bytes.Clone)},
		{says: "bytes follow", files: plain, entry: func(content []byte) object.Entry { return append(object.AppendEntry(nil, object.TypeBlob, content), 0) }},
		{says: "arrived damaged", files: plain, spoil: func(s []byte) []byte { return bytes.Replace(s, []byte(" dir\x00"), []byte(" did\x00"), 1) }},
		{says: "in place of", files: plain, change: func(tree *unpack.Tree) { tree.ID[0]++ }},
		{says: "more than the 1 file promised", files: plain, change: func(tree *unpack.Tree) { tree.Files-- }},
		{says: "more than the 5 bytes promised", files: plain, change: func(tree *unpack.Tree) { tree.UnpackedBytes-- }},
		{says: "neither a file nor a directory", files: Files{"link@": "a"}, change: func(tree *unpack.Tree) { tree.Symlinks = model.Folder.Policy().Symlinks }},
		{says: "leads outside", files: Files{"dir/link@": "../.."}},
		{says: "too long", files: Files{"link@": strings.Repeat("a", 5000)}},
		{says: `the name ".."`, files: Files{"../a": "1"}},
		{says: `the name ".git"`, files: Files{".git/config": "1"}},
		{says: "twice", files: Files{"a@": ".", "a/b": "1"}},
		{says: "twice", files: Files{"a": "1", "a*": "2"}},
		{says: "deeper than", files: Files{strings.Repeat("a/", model.MaxPathDepth) + "b": "1"}},
	} {
		server, dir := Server{Entry: c.entry, Spoil: c.spoil}, Dir(t)
		tree := server.Tree(c.files)
		if c.change != nil {
			c.change(&tree)
		}
		Refused(t, tree.Into(t.Context(), dir+"/tree"), model.Damaged, c.says)
		Equal(t, len(Must(os.ReadDir(dir))(t)), 0)
	}
}

func TestTreeThatIsCutShortIsNotCalledDamaged(t *testing.T) {
	t.Parallel()
	files := Files{"a": "one", "long": longText()}
	for _, lost := range []int{1, 10, 1 << 20, 3<<20 - 100} {
		server, dir := Server{Spoil: func(stream []byte) []byte { return stream[:len(stream)-lost] }}, Dir(t)
		if err := server.Tree(files).Into(t.Context(), dir+"/tree"); !errors.Is(err, wire.ErrCut) {
			t.Errorf("without its last %d bytes: %v", lost, err)
		}
		Equal(t, len(Must(os.ReadDir(dir))(t)), 0)
	}
}

func TestListingIsReadBackWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	var server Server
	local := download(t, server.Tree(Files{"a": "1", "dir/b*": "2", "dir/c@": "b"}), unpack.Local{})
	data := local.Listing.Encode()
	local.Listing = Must(unpack.ParseListing(bytes.Clone(data)))(t)
	Equal(t, Must(local.Check())(t), false)
	Equal(t, string(local.Listing.Encode()), string(data))
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 1
		Equal(t, errors.Is(Err(unpack.ParseListing(flipped)), unpack.ErrAltered), true)
		Equal(t, errors.Is(Err(unpack.ParseListing(data[:i])), unpack.ErrAltered), true)
	}
}
