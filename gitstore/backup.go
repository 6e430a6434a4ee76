package gitstore

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// CopyTo writes the reader's view as a repository under another store's directory, file for file, and
// leaves syncing to the caller. It judges nothing, so that damage to one object costs a backup no other.
func (r *Reader) CopyTo(ctx context.Context, store string) error {
	relative, err := filepath.Rel(r.repo.store.dir, r.repo.dir)
	if err != nil {
		return err
	}
	files := map[string]io.Reader{
		"HEAD":   strings.NewReader("ref: " + branch + "\n"),
		"config": strings.NewReader(config),
		branch:   strings.NewReader(r.head.String() + "\n"),
	}
	for _, p := range r.packs {
		base := filepath.Join("objects", "pack", filepath.Base(p.base))
		files[base+".pack"], files[base+".idx"] = io.NewSectionReader(p.handle, 0, p.size), bytes.NewReader(p.mapped.data)
	}
	dir := filepath.Join(store, relative)
	for name, content := range files {
		if err := writeCopy(ctx, filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	loose, err := fs.Glob(os.DirFS(r.repo.dir), "objects/[0-9a-f][0-9a-f]")
	for _, name := range loose {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(r.repo.dir, name))); err != nil {
			return err
		}
	}
	return err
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
