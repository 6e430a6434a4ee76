package pull

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"mend/gitstore/object"
	"mend/internal/client/synced"
	"mend/internal/content/disk"
	"mend/internal/model"
)

// listFiles returns the id and mode of each regular file under dir, sorted by path.
func listFiles(dir string) (files []synced.Entry, _ error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	err = disk.Walk(dir, func(entry disk.Entry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		node, err := nodeOf(root, entry.Path)
		files = append(files, synced.Entry{Path: model.Path(entry.Path), Node: node})
		return err
	})
	slices.SortFunc(files, func(a, b synced.Entry) int { return cmp.Compare(a.Path, b.Path) })
	return files, err
}

func nodeOf(root *os.Root, path string) (object.Node, error) {
	file, err := root.Open(path)
	if err != nil {
		return object.Node{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return object.Node{}, err
	}
	node := object.Node{Mode: object.ModeFile}
	if info.Mode()&0o100 != 0 {
		node.Mode = object.ModeExecutable
	}
	node.ID, err = object.HashFrom(file, info.Size())
	return node, err
}

// remember records what the directory has pulled. A pull removes nothing, so a file that the source has lost keeps its old
// entry, and a push can tell that it would bring the file back.
func (p Puller) remember(source model.SourceRef, pulled synced.Listing) error {
	record, err := synced.Of(p.Dir, source)
	if err != nil {
		return err
	}
	old, _ := record.Read() // a damaged record is replaced
	var left []model.Change
	for path, pair := range synced.Differences(old.Listing, pulled) {
		if pair.New.IsZero() && disk.Occupied(filepath.Join(p.Dir, string(path))) {
			left = append(left, model.Change{Path: path, Node: pair.Old})
		}
	}
	return record.Write(synced.Base{Listing: pulled.Apply(pulled.Head, left)})
}
