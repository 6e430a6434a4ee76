package gitstore

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mend/gitstore/object"
)

// CopyTo copies the repository into another store's directory; the caller syncs it. Files are not verified, so that a backup
// keeps the readable parts of a damaged repository. The error is model.Damaged only if the branch cannot be read.
func (r *Repo) CopyTo(ctx context.Context, store string) error {
	relative, err := filepath.Rel(r.store.dir, r.dir)
	if err != nil {
		return err
	}
	if r.store.IsCache() {
		reader, err := r.ReadChecked()
		if err != nil {
			return err
		}
		defer reader.Close()
		// Hold the copy still, so that it has no half of another server's change.
		r.cache.filling.Lock()
		defer r.cache.filling.Unlock()
	}
	// Read the refs before listing the packfiles, so that every object that a ref names is in the copy.
	others, err := r.refFiles()
	if err != nil {
		return err
	}
	head, packfiles, err := r.openFiles()
	files := map[string]io.Reader{
		"HEAD":   strings.NewReader("ref: " + branch + "\n"),
		"config": strings.NewReader(config),
		branch:   strings.NewReader(head.String() + "\n"),
	}
	for name, content := range others {
		files[name] = strings.NewReader(content)
	}
	for _, file := range packfiles {
		defer file.Close()
		files[filepath.Join("objects", "pack", filepath.Base(file.Name()))] = file
	}
	if err != nil {
		return err
	}
	dir := filepath.Join(store, relative)
	for name, content := range files {
		if err := writeCopy(ctx, filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	// A push is recorded before the branch moves, so the records now cover the head that was read above.
	loose, err := fs.Glob(os.DirFS(r.dir), "objects/[0-9a-f][0-9a-f]")
	if _, statErr := os.Stat(r.pushesDir()); !os.IsNotExist(statErr) {
		loose = append(loose, filepath.Base(r.pushesDir()))
	}
	for _, name := range loose {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(r.dir, name))); err != nil {
			return err
		}
	}
	return err
}

// openFiles resolves the head, and then opens every packfile and index.
func (r *Repo) openFiles() (head object.ID, files []*os.File, err error) {
	r.files.RLock()
	defer r.files.RUnlock()
	if head, err = r.readBranch(); err != nil || head.IsZero() {
		return head, nil, newReader(r).damaged("it is missing, or its branch cannot be read")
	}
	names, err := fs.Glob(os.DirFS(r.packfileDir()), "pack-*")
	for _, name := range names {
		if extension := filepath.Ext(name); extension == ".pack" || extension == ".idx" {
			file, err := os.Open(filepath.Join(r.packfileDir(), name))
			if err != nil {
				return head, files, err
			}
			files = append(files, file)
		}
	}
	return head, files, err
}

func writeCopy(ctx context.Context, path string, content io.Reader) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.Close()
}
