// Package search finds a text or a pattern in the paths and lines of a tree. It reads the files on all cores, except
// those that a [Summary] from an [Index] rules out. Begin with [Query.Run].
package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"runtime"
	"sync"
	"sync/atomic"

	"mend/gitstore/object"
	"mend/internal/content/textfile"
	"mend/internal/model"
)

// maxWorkers bounds the memory of one search, because each holds a file.
const maxWorkers = 8

// A Store holds trees and their files, and is safe for concurrent use.
type Store interface {
	Walk(tree object.ID, dir model.Path, visit func(model.Path, object.Node) error) error
	WriteBlob(w io.Writer, id object.ID) error
}

// A Query is what to look for, and how many results are wanted in all.
type Query struct {
	Text      model.SearchText
	MatchCase bool
	// Pattern, if set, is looked for instead of Text. It comes from [Compile].
	Pattern *regexp.Regexp
	Limit   int
}

// A Tree is one source's files. If Title matches, every file counts as matching by name, and an empty tree gives one result.
type Tree struct {
	model.SourceRef
	Title model.Line
	Store Store
	ID    object.ID
	// Summary only saves reading. The results are the same with any, or none.
	Summary Summary
}

type file struct {
	path        model.Path
	nameMatches bool
	// content is nil for a link.
	content *blob
}

// A blob is read once, however many files have it.
type blob struct {
	id    object.ID
	lines []model.FoundLine
	err   error
}

// Run adds a tree's results to found, in the order of their paths, until found is truncated. It adds all that
// it can even if it returns an error.
func (q Query) Run(ctx context.Context, tree Tree, found *model.Found) error {
	// One result past the limit shows that there are more.
	wanted := q.Limit - found.Results + 1
	files, blobs, failure := q.list(ctx, tree, wanted)
	q.scanAll(ctx, tree.Store, blobs, wanted)
	for _, f := range files {
		hit := model.FoundFile{SourceRef: tree.SourceRef, Title: tree.Title, Path: f.path, NameMatches: f.nameMatches}
		switch {
		case f.content == nil || errors.Is(f.content.err, errBinary):
		case errors.Is(f.content.err, errTooLarge):
			found.TooLarge++
		default:
			hit.Lines, failure = f.content.lines, cmp.Or(failure, f.content.err)
		}
		if q.add(found, hit); found.Truncated {
			break
		}
	}
	return cmp.Or(failure, context.Cause(ctx))
}

func (q Query) add(found *model.Found, hit model.FoundFile) {
	named := 0
	if hit.NameMatches {
		named = 1
	}
	count := min(named+len(hit.Lines), q.Limit-found.Results)
	found.Truncated = count < named+len(hit.Lines)
	if count > 0 {
		hit.Lines = append([]model.FoundLine{}, hit.Lines[:count-named]...)
		found.Files, found.Results = append(found.Files, hit), found.Results+count
	}
}

// list returns the tree's files that may give a result, and the distinct blobs to read. It stops once wanted files have matched by name.
func (q Query) list(ctx context.Context, tree Tree, wanted int) (files []file, blobs []*blob, err error) {
	m, known := newMatcher(q), map[object.ID]*blob{}
	titled := tree.Title != "" && m.holds(ctx, string(tree.Title))
	err = tree.walk(func(path model.Path, node object.Node) error {
		if node.IsDir() || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		f := file{path: path, nameMatches: titled || m.holds(ctx, string(path))}
		if node.Mode.IsFile() {
			switch out, skipped := tree.Summary.rulesOut(node.ID, m); {
			case skipped != nil:
				f.content = &blob{err: skipped}
			case !out:
				if known[node.ID] == nil {
					known[node.ID] = &blob{id: node.ID}
					blobs = append(blobs, known[node.ID])
				}
				f.content = known[node.ID]
			}
		}
		if f.content == nil && !f.nameMatches {
			return nil
		}
		if files = append(files, f); f.nameMatches {
			if wanted--; wanted == 0 {
				return fs.SkipAll
			}
		}
		return nil
	})
	if titled && len(files) == 0 {
		files = []file{{nameMatches: true}}
	}
	return files, blobs, err
}

// scanAll hands the blobs out in order and finishes each one that it begins. So when it stops early, those
// that were read are the first ones, and the results do not depend on which worker was quicker.
func (q Query) scanAll(ctx context.Context, store Store, blobs []*blob, wanted int) {
	var next, lines atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(blobs)) {
		workers.Go(func() {
			s := scanner{matcher: newMatcher(q)}
			for ctx.Err() == nil && lines.Load() < int64(wanted) {
				i := int(next.Add(1)) - 1
				if i >= len(blobs) {
					return
				}
				blobs[i].lines, blobs[i].err = s.scan(ctx, store, blobs[i].id, wanted)
				lines.Add(int64(len(blobs[i].lines)))
			}
		})
	}
	workers.Wait()
}

var (
	errBinary   = errors.New("the file is not text")
	errTooLarge = errors.New("the file is too large to search")
)

// A scanner searches one file after another, in the same buffers.
type scanner struct {
	*matcher
	stored []byte
}

func (s *scanner) scan(ctx context.Context, store Store, id object.ID, limit int) ([]model.FoundLine, error) {
	text, err := s.read(store, id)
	switch {
	case err != nil:
		return nil, err
	case s.pattern != nil:
		return s.patternLines(ctx, text, limit), nil
	}
	return s.lines(text, limit), nil
}

// read returns a file's text, which is valid until the next call.
func (s *scanner) read(store Store, id object.ID) ([]byte, error) {
	s.stored = s.stored[:0]
	if err := store.WriteBlob(s, id); err != nil {
		return nil, err
	}
	text, ok := textfile.Decode(s.stored)
	if !ok {
		return nil, errBinary
	}
	return text, nil
}

// Write collects a file's content. It fails as soon as the file proves binary or too large, to stop the read.
func (s *scanner) Write(p []byte) (int, error) {
	// Not even UTF-16 text has three NULs in a row, and most binary formats start with some. An index keeps the
	// verdict, so it must not depend on how the content is split into writes.
	if rest := 1024 - len(s.stored); rest > 0 && bytes.Contains(append(s.stored, p[:min(len(p), rest)]...), []byte{0, 0, 0}) {
		return 0, errBinary
	}
	if model.Size(len(s.stored)+len(p)) > model.MaxSearchFileSize {
		return 0, errTooLarge
	}
	s.stored = append(s.stored, p...)
	return len(p), nil
}
