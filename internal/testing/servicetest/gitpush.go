package servicetest

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/service"
)

// ForgedMessage is the message of each commit of a GitRequest. It imitates the trailers of a purge.
const ForgedMessage = "Forged\n\nVersion: 7\nMend-Action: folder.purge\nMend-Door: web"

// GitRequest returns what git sends to push one commit on top of head for each set of files, and the id of the last.
// The commits claim that mallory made them in 2001.
func GitRequest(head object.ID, commits ...Files) (request []byte, tip object.ID) {
	var pack gitPack
	tip = head
	for _, files := range commits {
		commit := object.Commit{Tree: pack.tree(files), Parent: tip, Author: "mallory", Time: time.Unix(1e9, 0), Message: ForgedMessage}
		tip = pack.put(object.TypeCommit, commit.Encode())
	}
	body := slices.Concat(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), pack.count), pack.entries)
	sum, line := sha1.Sum(body), fmt.Sprintf("%s %s refs/heads/main\x00report-status", head, tip)
	return slices.Concat(fmt.Appendf(nil, "%04x%s0000", 4+len(line), line), body, sum[:]), tip
}

// TreeID returns the id of the tree that holds exactly these files.
func TreeID(files Files) object.ID { return new(gitPack).tree(files) }

type gitPack struct {
	count   uint32
	entries []byte
}

func (p *gitPack) put(kind object.Type, content []byte) object.ID {
	p.count, p.entries = p.count+1, object.AppendEntry(p.entries, kind, content)
	return object.Hash(kind, content)
}

func (p *gitPack) tree(files Files) object.ID {
	var tree object.Tree
	dirs := map[string]Files{}
	for path, content := range files {
		name, rest, nested := strings.Cut(string(path), "/")
		if !nested {
			tree = append(tree, object.TreeEntry{Name: name, Node: object.Node{Mode: object.ModeFile, ID: p.put(object.TypeBlob, []byte(content))}})
			continue
		}
		if dirs[name] == nil {
			dirs[name] = Files{}
		}
		dirs[name][model.Path(rest)] = content
	}
	for name, files := range dirs {
		tree = append(tree, object.TreeEntry{Name: name, Node: object.Node{Mode: object.ModeDir, ID: p.tree(files)}})
	}
	slices.SortFunc(tree, object.CompareEntries)
	return p.put(object.TypeTree, tree.Encode())
}

// GitPush serves a git push to a folder, whose client sends request.
func (s *Server) GitPush(who Person, name model.Name, request io.Reader) (service.GitPushResult, error) {
	return s.ReceivePack(s.t.Context(), who.Actor, Folder(name), struct {
		io.Reader
		io.Writer
	}{request, io.Discard})
}

// GitFill adds commits to a folder with a git push by its owner.
func (s *Server) GitFill(name model.Name, head object.ID, commits ...Files) (service.GitPushResult, error) {
	request, _ := GitRequest(head, commits...)
	return s.GitPush(s.Owner, name, bytes.NewReader(request))
}
