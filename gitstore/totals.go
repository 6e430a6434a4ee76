package gitstore

import (
	"mend/gitstore/object"
	"mend/internal/model"
)

// Totals measure a tree. A file that appears twice counts twice.
type Totals struct {
	Files int
	Bytes model.Size
	// Packed estimates the size of the files and their names once compressed.
	Packed model.Size
	// Entries counts files and directories, and PathBytes sums the lengths of their paths.
	Entries   int
	PathBytes model.Size
}

type totalsKey struct {
	source model.SourceID
	tree   object.ID
}

// packedOverhead is a generous estimate of the compressed size of a tar header, not counting the file's name.
const packedOverhead = 64

// Totals measures a tree. Results are cached by directory, so after a change only the changed directories are read.
func (r *Reader) Totals(tree object.ID) (Totals, error) {
	key := totalsKey{r.repo.id, tree}
	sum, known := r.repo.store.totals.Get(key)
	if known {
		return sum, nil
	}
	entries, err := r.Tree(tree)
	if err != nil {
		return Totals{}, err
	}
	for _, e := range entries {
		measure := r.measureFile
		if e.IsDir() {
			measure = r.Totals
		}
		part, err := measure(e.ID)
		if err != nil {
			return Totals{}, err
		}
		sum.Files += part.Files
		sum.Bytes += part.Bytes
		sum.Packed += part.Packed + model.Size(packedOverhead+len(e.Name))
		sum.Entries += part.Entries + 1
		sum.PathBytes += part.PathBytes + model.Size((part.Entries+1)*(len(e.Name)+1))
	}
	r.repo.store.totals.Add(key, sum)
	return sum, nil
}

func (r *Reader) measureFile(id object.ID) (Totals, error) {
	r = r.partWith(id)
	size, err := r.Size(id)
	packed := size
	if p, offset := r.locate(id); p != nil && !p.isDelta(offset) {
		packed = model.Size(p.index.length(id, offset))
	}
	return Totals{Files: 1, Bytes: size, Packed: packed}, err
}
