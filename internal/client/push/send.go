package push

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"mend/gitstore/object"
	"mend/internal/client/scan"
	"mend/internal/client/synced"
	"mend/internal/model"
	"mend/internal/wire"
)

// maxWorkers limits memory use: each worker holds one file and its compressed form.
const maxWorkers = 12

// smallPush is the most content that is compressed file by file, in the form that the server keeps. That takes a moment, and
// leaves the server nothing to do later. More content is compressed only on its way, and only if the link is slow.
const smallPush model.Size = 4 << 20

// A sender sends the edits that make the server's files, base, match the local directory.
type sender struct {
	dir         *scan.Dir
	base        synced.Listing
	onProgress  func(done, total model.Size)
	compression object.Compression

	// mayHold, if set, reports whether a likely secret needs the person's consent.
	mayHold func(model.Path) bool

	// blobs holds the ids that the server has, or that a worker is about to send.
	blobs   map[object.ID]struct{}
	blobsMu sync.Mutex

	mu   sync.Mutex // guards the fields below, while there are workers
	conn *wire.Conn
	end  wire.PushEnd
	done model.Size
	// held are the files that wait for that consent.
	held []model.Path
}

func newSender(conn *wire.Conn, dir *scan.Dir, base synced.Listing, onProgress func(done, total model.Size)) *sender {
	s := &sender{conn: conn, dir: dir, base: base, onProgress: onProgress, blobs: make(map[object.ID]struct{}, len(base.Files))}
	for _, e := range base.Files {
		s.blobs[e.Node.ID] = struct{}{}
	}
	return s
}

// keepAlive sends progress messages, so that the server does not time out while a slow disk is read. stop may be called
// twice.
func (s *sender) keepAlive() (stop func()) {
	quit := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-quit:
				return
			case <-time.After(wire.IdleTimeout / 4):
				s.mu.Lock()
				_ = s.conn.Progress("reading") // the next write returns the same error
				s.mu.Unlock()
			}
		}
	})
	return sync.OnceFunc(func() {
		close(quit)
		running.Wait()
	})
}

// mayNeed returns the size of the files that the server lacks, or that must be read to tell.
func (s *sender) mayNeed() (size model.Size) {
	for i := range s.dir.Files {
		if f := &s.dir.Files[i]; !s.has(f.ID) {
			size += f.Size()
		}
	}
	return size
}

// sendFiles sends each file that is new or changed. Afterwards every file has its id.
func (s *sender) sendFiles(ctx context.Context) error {
	total := s.dir.Size()
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0)+1, maxWorkers) {
		group.Go(func() error {
			w := worker{sender: s}
			for ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(s.dir.Files) {
					return nil
				}
				f := &s.dir.Files[i]
				counted := f.Size()
				if err := w.sendFile(f); err != nil {
					return err
				}
				s.advance(counted, total)
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

type worker struct {
	*sender
	content []byte
	entry   object.Entry
}

func (w *worker) sendFile(f *scan.File) (err error) {
	needsContent := !w.dir.IsLarge(f) && !w.has(f.ID)
	if needsContent {
		if w.content, err = w.dir.Read(f, w.content); err != nil {
			return err
		}
	}
	if w.unchanged(f) || w.holdBack(f) {
		return nil
	}
	if w.dir.IsLarge(f) {
		return w.sendLarge(f)
	}
	var entry object.Entry
	if needsContent && w.claim(f.ID) {
		w.entry = w.compression.AppendEntry(w.entry[:0], object.TypeBlob, w.content)
		entry = w.entry
	}
	return w.write(wire.Edit{Path: f.Path, Node: f.Node, Entry: entry})
}

func (s *sender) unchanged(f *scan.File) bool { return s.base.At(f.Path) == f.Node }

func (s *sender) has(id object.ID) bool {
	s.blobsMu.Lock()
	defer s.blobsMu.Unlock()
	_, known := s.blobs[id]
	return known
}

// claim reports whether the caller should send this blob. It is true at most once for each id.
func (s *sender) claim(id object.ID) bool {
	s.blobsMu.Lock()
	defer s.blobsMu.Unlock()
	_, known := s.blobs[id]
	s.blobs[id] = struct{}{}
	return !known
}

func (s *sender) write(edit wire.Edit) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end.Edits++
	s.end.Bytes += int64(len(edit.Entry))
	return s.conn.WriteEdit(edit)
}

func (s *sender) advance(by, total model.Size) {
	if s.onProgress == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.done += by
	s.onProgress(s.done, total)
}

// finish tells the server about the files that were not sent, in whichever way takes fewer edits: by listing the files to
// remove, or by starting from an empty tree and listing the files to keep.
func (s *sender) finish() error {
	edits := s.drops()
	if shared, fewer := s.shared(len(edits)); fewer {
		edits, s.end.FromEmpty = shared, true
	}
	for _, edit := range edits {
		if err := s.write(edit); err != nil {
			return err
		}
	}
	return wire.Send(s.conn, wire.FrameEnd, s.end)
}

// shared returns an edit that keeps each unchanged file. fewer reports whether that takes fewer than limit edits.
func (s *sender) shared(limit int) (puts []wire.Edit, fewer bool) {
	for i := 0; i < len(s.dir.Files) && len(puts) < limit; i++ {
		if f := &s.dir.Files[i]; s.unchanged(f) {
			puts = append(puts, wire.Edit{Path: f.Path, Node: f.Node})
		}
	}
	return puts, len(puts) < limit
}

// drops returns edits that remove the files that the directory no longer has. A directory that is gone takes one edit.
func (s *sender) drops() (drops []wire.Edit) {
	files := s.dir.Files
	for _, old := range s.base.Files {
		for len(files) > 0 && files[0].Path < old.Path {
			files = files[1:]
		}
		kept := len(files) > 0 && files[0].Path == old.Path
		if kept || len(drops) > 0 && old.Path.Within(drops[len(drops)-1].Path) {
			continue
		}
		gone := old.Path
		for gone.Dir() != "" && !s.hasDir(gone.Dir()) {
			gone = gone.Dir()
		}
		drops = append(drops, wire.Edit{Path: gone})
	}
	return drops
}

func (s *sender) hasDir(dir model.Path) bool {
	i, _ := findFile(s.dir.Files, dir+"/")
	return i < len(s.dir.Files) && s.dir.Files[i].Path.Within(dir)
}

func findFile(files []scan.File, path model.Path) (int, bool) {
	return slices.BinarySearchFunc(files, path, func(f scan.File, p model.Path) int { return cmp.Compare(f.Path, p) })
}
