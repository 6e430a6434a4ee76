package gitstore

import (
	"context"

	"mend/gitstore/object"
	"mend/internal/model"
)

// A Stage collects one change. Reading from it shows the repository plus the staged objects, which nobody else sees before
// Commit. Only AddBlob is safe for concurrent use.
type Stage struct {
	*Reader
	unlock func()
	// applier is nil unless ApplyThrough has set it.
	applier Applier
	// dropsHistory is set for a commit that does not lead to the present head.
	dropsHistory bool
}

// Begin opens a stage on the present head. The caller closes it.
func (r *Repo) Begin() (*Stage, error) {
	reader, err := r.Read()
	if err != nil {
		return nil, err
	}
	return newStage(reader), nil
}

func newStage(reader *Reader) *Stage {
	writer := newPackfileWriter(reader.repo.store)
	reader.writer, reader.staged, reader.built = writer, newPackfileReader(writer, writer), map[object.ID]loadedObject{}
	return &Stage{Reader: reader}
}

// Close drops whatever was not committed, and releases the lock.
func (s *Stage) Close() {
	s.Unlock()
	s.writer.discard()
	s.Reader.Close()
}

// AddBlob checks that entry is a blob with this id and at most limit bytes, and stages it without recompressing.
func (s *Stage) AddBlob(id object.ID, entry object.Entry, limit model.Size) error {
	if _, err := blobSize(id, entry, limit); err != nil {
		return err
	}
	if err := entry.Verify(id); err != nil {
		return errNotThatFile(id, err)
	}
	return s.writer.addEntry(id, entry)
}

// blobSize returns the size that an entry declares, if it is that of a blob of at most limit bytes.
func blobSize(id object.ID, entry object.Entry, limit model.Size) (int64, error) {
	kind, size, err := entry.Header()
	switch {
	case err != nil || kind != object.TypeBlob:
		return 0, model.Invalid.Errorf("what was sent as %s is not a file's content", id)
	case model.Size(size) > limit:
		return 0, model.OverLimit.Errorf("a file of %s is over the limit of %s", model.Size(size), limit)
	}
	return size, nil
}

func errNotThatFile(id object.ID, why error) error {
	return model.Invalid.Errorf("what was sent as %s is not that file: %v", id, why)
}

// PutBlob stages a file's content, unless the repository has it.
func (s *Stage) PutBlob(content []byte) (object.ID, error) {
	id := object.Hash(object.TypeBlob, content)
	if s.Has(id) {
		return id, nil
	}
	return id, s.writer.addEntry(id, object.AppendEntry(nil, object.TypeBlob, content))
}

// Lock takes the repository's lock, and updates the stage to the current head.
func (s *Stage) Lock(ctx context.Context) (err error) {
	if s.unlock, err = s.repo.Lock(ctx); err != nil {
		return err
	}
	// After a purge, the change could refer to erased objects, or restore them from its staged copies.
	// A cache learns of another server's purge only as it opens the repository.
	if before := s.epoch; !s.Stale() {
		s.Reader.Close()
		if err := s.open(); s.epoch == before && !s.Stale() {
			return err
		}
		s.epoch = before
	}
	return model.Conflict.Errorf("history was purged while this change was on its way; nothing was changed").WithHint("try again")
}

// Unlock lets the next change go ahead. The stage can still be read.
func (s *Stage) Unlock() {
	if s.unlock != nil {
		s.unlock()
	}
}

// Commit adds c on top of the head, and returns once it is on the disk.
// The caller must have called Lock. A stage can commit only once.
func (s *Stage) Commit(ctx context.Context, c object.Commit) (object.ID, error) {
	c.Parent = s.head
	return s.commit(ctx, c)
}

func (s *Stage) commit(ctx context.Context, c object.Commit) (object.ID, error) {
	if err := s.writeTrees(c.Tree); err != nil {
		return object.ID{}, err
	}
	content := c.Encode()
	id := object.Hash(object.TypeCommit, content)
	if err := s.writer.addEntry(id, object.AppendEntry(nil, object.TypeCommit, content)); err != nil {
		return object.ID{}, err
	}
	if err := s.advance(ctx, id, nil); err != nil {
		return object.ID{}, err
	}
	return id, nil
}

// advance stores the staged objects and the record of a git push, which may be nil, and then moves the branch to head.
func (s *Stage) advance(ctx context.Context, head object.ID, push *pushRecord) error {
	if s.repo.store.IsCache() {
		return s.advanceOrigin(ctx, head, push)
	}
	if s.dropsHistory {
		defer s.repo.invalidate()
	}
	if _, err := s.writer.publish(s.repo); err != nil {
		return err
	}
	if push != nil {
		if err := s.repo.recordPush(push); err != nil {
			return err
		}
	}
	// Once the packfile is published, finish even if the caller has cancelled.
	if err := s.repo.moveBranch(context.WithoutCancel(ctx), s.head, head); err != nil {
		return err
	}
	s.head = head
	return nil
}

// writeTrees writes the in-memory trees under id to the packfile, and checks that every object that they name exists.
func (s *Stage) writeTrees(id object.ID) error {
	tree, built := s.built[id]
	if _, packed := s.writer.find(id); packed {
		return nil
	}
	if !built {
		if !s.Has(id) {
			return s.damaged("object %s is missing", id)
		}
		return nil
	}
	entries, err := object.ParseTree(tree.content)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := s.writeTrees(e.ID); err != nil {
			return err
		}
	}
	return s.writer.addEntry(id, object.AppendEntry(nil, object.TypeTree, tree.content))
}
