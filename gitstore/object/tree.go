package object

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Mode says what a tree entry is. The zero Mode means that there is no entry.
type Mode uint32

// The modes that Git writes.
const (
	ModeDir        Mode = 0o040000
	ModeFile       Mode = 0o100644
	ModeExecutable Mode = 0o100755
	ModeSymlink    Mode = 0o120000
	ModeSubmodule  Mode = 0o160000
)

// IsFile reports whether m is a regular file, executable or not.
func (m Mode) IsFile() bool { return m == ModeFile || m == ModeExecutable }

func (m Mode) String() string { return strconv.FormatUint(uint64(m), 8) }

// MarshalText writes m in octal, as git does.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads an octal mode. Like git, it keeps only the owner's executable bit of a file's
// permissions, because old repositories hold modes such as 100664.
func (m *Mode) UnmarshalText(text []byte) error {
	const typeBits, regular = 0o170000, 0o100000
	n, err := strconv.ParseUint(string(text), 8, 32)
	if err != nil {
		return fmt.Errorf("%q is not a file mode", text)
	}
	switch kind := Mode(n & typeBits); {
	case kind == regular && n&0o100 != 0:
		*m = ModeExecutable
	case kind == regular:
		*m = ModeFile
	case kind == ModeDir, kind == ModeSymlink, kind == ModeSubmodule, n == 0:
		*m = kind
	default:
		return fmt.Errorf("%q is not a file mode", text)
	}
	return nil
}

// A Node is what a name in a tree stands for. The zero Node is nothing.
type Node struct {
	Mode Mode `json:"mode"`
	ID   ID   `json:"id"`
}

// IsZero reports whether there is nothing here.
func (n Node) IsZero() bool { return n.Mode == 0 }

// IsDir reports whether n is a tree.
func (n Node) IsDir() bool { return n.Mode == ModeDir }

// A TreeEntry is one name in a tree.
type TreeEntry struct {
	Name string
	Node
}

// A Tree is a directory's entries, in the order of [CompareEntries].
type Tree []TreeEntry

// EmptyTree returns the id of the tree with no entries.
func EmptyTree() ID {
	return ID{0x4b, 0x82, 0x5d, 0xc6, 0x42, 0xcb, 0x6e, 0xb9, 0xa0, 0x60, 0xe5, 0x4b, 0xf8, 0xd6, 0x92, 0x88, 0xfb, 0xee, 0x49, 0x04}
}

// CompareEntries is Git's order, in which a directory sorts as if its name ended in a slash.
func CompareEntries(a, b TreeEntry) int {
	shared := min(len(a.Name), len(b.Name))
	if c := strings.Compare(a.Name[:shared], b.Name[:shared]); c != 0 {
		return c
	}
	return cmp.Compare(a.sortByte(shared), b.sortByte(shared))
}

func (e TreeEntry) sortByte(i int) byte {
	switch {
	case i < len(e.Name):
		return e.Name[i]
	case e.IsDir():
		return '/'
	default:
		return 0
	}
}

// Encode returns the tree's content.
func (t Tree) Encode() []byte {
	out := make([]byte, 0, len(t)*48)
	for _, e := range t {
		out = strconv.AppendUint(out, uint64(e.Mode), 8)
		out = append(append(out, ' '), e.Name...)
		out = append(append(out, 0), e.ID[:]...)
	}
	return out
}

// ParseTree reads a tree's content. Whether its names are safe is for the caller to judge.
func ParseTree(content []byte) (Tree, error) {
	tree := make(Tree, 0, len(content)/36)
	for len(content) > 0 {
		var e TreeEntry
		mode, rest, _ := bytes.Cut(content, []byte{' '})
		name, rest, _ := bytes.Cut(rest, []byte{0})
		if len(rest) < len(e.ID) || e.Mode.UnmarshalText(mode) != nil || e.IsZero() {
			return nil, errors.New("malformed tree entry")
		}
		e.Name, e.ID, content = string(name), ID(rest), rest[len(e.ID):]
		tree = append(tree, e)
	}
	return tree, nil
}
