package gitstore

import (
	"bytes"
	"context"
	"crypto/sha1"
	"io"
	"path/filepath"

	"mend/gitstore/object"
	"mend/internal/model"
)

// Check verifies every packfile and every object in them, and that nothing that a ref leads to is missing. It calls report for
// each problem, and returns how many objects it read.
func (r *Reader) Check(ctx context.Context, report func(error)) (objects int, err error) {
	if err := r.checkOrigin(ctx, report); err != nil {
		return 0, err
	}
	for _, p := range r.packfiles {
		name := filepath.Base(p.base)
		if !endsWithItsHash(p.handle, p.size) {
			report(r.damaged("%s.pack does not match its checksum", name))
		}
		if !endsWithItsHash(bytes.NewReader(p.mapped.data), int64(len(p.mapped.data))) {
			report(r.damaged("%s.idx does not match its checksum", name))
		}
		for _, id := range p.mapped.ids() {
			if err := ctx.Err(); err != nil {
				return objects, err
			}
			objects++
			if offset, ok := p.index.find(id); !ok || !p.isIntact(id, offset) {
				report(r.damaged("object %s in %s.pack does not match its id", id, name))
			}
		}
	}
	wanted, err := r.repo.findReachable(ctx, r.repo.otherRefs)
	if model.KindOf(err) == model.Damaged {
		report(err)
		return objects, nil
	} else if err != nil {
		return objects, err
	}
	defer wanted.reader.Close()
	for _, id := range wanted.ids {
		if p, _ := wanted.reader.locate(id); p == nil {
			objects++
			if err := wanted.reader.verify(id); err != nil {
				report(err)
			}
		}
	}
	return objects, nil
}

func endsWithItsHash(file io.ReaderAt, size int64) bool {
	var trailer object.ID
	sum, body := sha1.New(), size-int64(hashSize)
	_, trailerErr := file.ReadAt(trailer[:], body)
	_, bodyErr := io.Copy(sum, io.NewSectionReader(file, 0, body))
	return trailerErr == nil && bodyErr == nil && object.ID(sum.Sum(nil)) == trailer
}
