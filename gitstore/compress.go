package gitstore

import (
	"bytes"
	"cmp"
	"io"

	"mend/gitstore/object"
)

// maxCompressedAtOnce is the largest file that compressEntry holds in memory.
const maxCompressedAtOnce = 1 << 20

// compressEntry writes an object as a whole entry, compressed anew. If the object is damaged, the entry is left incomplete.
func (r *Reader) compressEntry(w io.Writer, id object.ID) error {
	kind, size, err := r.stat(id)
	if err != nil {
		return err
	}
	if kind == object.TypeBlob && size > maxCompressedAtOnce {
		return r.compressLargeFile(w, id, size)
	}
	content := bytes.NewBuffer(make([]byte, 0, min(size, maxCompressedAtOnce)))
	if err := r.write(content, id, kind); err != nil {
		return err
	}
	_, err = w.Write(object.Small.AppendEntry(nil, kind, content.Bytes()))
	return err
}

func (r *Reader) compressLargeFile(w io.Writer, id object.ID, size int64) error {
	if _, err := w.Write(object.AppendHeader(nil, object.TypeBlob, size)); err != nil {
		return err
	}
	content, feed := io.Pipe()
	read := make(chan error, 1)
	go func() {
		err := r.WriteBlob(feed, id)
		_ = feed.CloseWithError(err) // it returns nil
		read <- err
	}()
	err := object.Small.Deflate(w, content, size, id)
	// Let the read come to its end: Deflate knows only that content is wrong, and the read says which object is damaged.
	_, _ = io.Copy(io.Discard, content)
	return cmp.Or(<-read, err)
}

// isUncompressed reports whether compressing the entry at offset is still to be tried.
func (p *packfileReader) isUncompressed(offset int64) bool {
	var start [16]byte
	n, _ := p.file.ReadAt(start[:], offset) // whoever reads the object reports a failure
	return object.Entry(start[:n]).IsUncompressed()
}

// worthCompressing reports whether enough of a packfile is uncompressed to pay for writing it again.
func (p *storedPackfile) worthCompressing() bool {
	const leastShare = 20 // a twentieth
	var uncompressed int64
	boundaries := p.mapped.boundaries()
	for i, offset := range boundaries[:p.mapped.count] {
		if p.isUncompressed(offset) {
			uncompressed += boundaries[i+1] - offset
		}
	}
	return uncompressed >= max(leastSaving, p.size/leastShare)
}
