// Package treetest plays the server's end of a tree's stream.
package treetest

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	"mend/gitstore/object"
	"mend/internal/content/unpack"
	"mend/internal/model"
	"mend/internal/wire"
)

// Files are a tree's contents by path. A path that ends in * is executable, and one that ends in @ is a symbolic link.
type Files map[string]string

// A Server sends the trees that it was given. Its zero value is ready for use.
type Server struct {
	// Entry, if set, makes the entry to send for a file.
	Entry func(content []byte) object.Entry
	// Spoil, if set, changes the bytes of a stream.
	Spoil func(stream []byte) []byte
	// DeclinesBases makes it send each tree whole.
	DeclinesBases bool

	mu    sync.Mutex // guards the fields below
	dirs  map[object.ID]object.Tree
	blobs map[object.ID][]byte
	asked []wire.TreeWanted
	sent  int
}

// Asked returns the requests so far.
func (s *Server) Asked() []wire.TreeWanted {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.asked)
}

// Sent returns how many files the latest stream held.
func (s *Server) Sent() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sent
}

// Tree returns a read-only tree of the files, which downloads from s.
func (s *Server) Tree(files Files) unpack.Tree {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dirs == nil {
		s.dirs, s.blobs = map[object.ID]object.Tree{}, map[object.ID][]byte{}
	}
	id := s.store(files)
	tree := unpack.Tree{ID: id, Key: model.NewID[model.ArchiveKey](), Files: len(files), Symlinks: model.KeepInnerSymlinks, ReadOnly: true}
	for _, content := range files {
		tree.UnpackedBytes += model.Size(len(content))
	}
	tree.Fetch = func(_ context.Context, wanted wire.TreeWanted, read func(wire.TreeReader) error) error {
		stream, err := s.stream(id, wanted)
		if err != nil {
			return err
		}
		reader, err := wire.ReceiveTree(wire.NewConn(bytes.NewBuffer(stream), wire.MaxServerFrame))
		if err != nil {
			return err
		}
		return read(reader)
	}
	return tree
}

func (s *Server) store(files Files) object.ID {
	var dir object.Tree
	below := map[string]Files{}
	for path, content := range files {
		if name, rest, nested := strings.Cut(path, "/"); nested {
			if below[name] == nil {
				below[name] = Files{}
			}
			below[name][rest] = content
			continue
		}
		node := object.Node{Mode: object.ModeFile, ID: object.Hash(object.TypeBlob, []byte(content))}
		if strings.HasSuffix(path, "*") {
			node.Mode = object.ModeExecutable
		} else if strings.HasSuffix(path, "@") {
			node.Mode = object.ModeSymlink
		}
		s.blobs[node.ID], dir = []byte(content), append(dir, object.TreeEntry{Name: strings.TrimRight(path, "*@"), Node: node})
	}
	for name, inside := range below {
		dir = append(dir, object.TreeEntry{Name: name, Node: object.Node{Mode: object.ModeDir, ID: s.store(inside)}})
	}
	slices.SortFunc(dir, object.CompareEntries)
	id := object.Hash(object.TypeTree, dir.Encode())
	s.dirs[id] = dir
	return id
}

func (s *Server) stream(id object.ID, wanted wire.TreeWanted) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked, s.sent = append(s.asked, wanted), 0
	if s.DeclinesBases {
		wanted.Base = object.ID{}
	}
	var stream bytes.Buffer
	out := wire.TreeWriter{Conn: wire.NewConn(&stream, 0)}
	// A buffer takes every write, and the last Send would repeat a failure.
	_ = out.Start(wire.TreeStart{Tree: id, Base: wanted.Base})
	s.send(out, s.dirs[id], s.dirs[wanted.Base])
	if err := wire.Send(out.Conn, wire.FrameReply, wire.None{}); err != nil || s.Spoil == nil {
		return stream.Bytes(), err
	}
	return s.Spoil(stream.Bytes()), nil
}

func (s *Server) send(out wire.TreeWriter, dir, before object.Tree) {
	changed := slices.DeleteFunc(slices.Clone(dir), func(e object.TreeEntry) bool { return slices.Contains(before, e) })
	changes := slices.Clone(changed)
	for _, was := range before {
		if _, stays := slices.BinarySearchFunc(dir, was, object.CompareEntries); !stays {
			was.ID = object.ID{}
			changes = append(changes, was)
		}
	}
	slices.SortFunc(changes, object.CompareEntries)
	_ = out.Dir(changes)
	for _, entry := range changed {
		if entry.IsDir() {
			var was object.Tree
			if at, found := slices.BinarySearchFunc(before, entry, object.CompareEntries); found {
				was = s.dirs[before[at].ID]
			}
			s.send(out, s.dirs[entry.ID], was)
		} else if s.sent++; s.Entry != nil {
			_ = out.File(s.Entry(s.blobs[entry.ID]))
		} else {
			_ = out.File(object.AppendEntry(nil, object.TypeBlob, s.blobs[entry.ID]))
		}
	}
}
