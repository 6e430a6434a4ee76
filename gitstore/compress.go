package gitstore

import (
	"context"
	"io"
	"sync"

	"github.com/klauspost/compress"
	"github.com/klauspost/compress/zlib"

	"mend/gitstore/object"
)

// thoroughLevel is the fastest level that also compresses text without repeats, such as hex. The lower ones store that as it is.
const thoroughLevel = 7

var thoroughDeflaters = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, thoroughLevel) // fails only for an unknown level
	return w
}}

// deflate writes to w, as one zlib stream, what write produces.
func deflate(w io.Writer, write func(io.Writer) error) error {
	deflater := thoroughDeflaters.Get().(*zlib.Writer)
	defer thoroughDeflaters.Put(deflater)
	deflater.Reset(w)
	if err := write(deflater); err != nil {
		return err
	}
	return deflater.Close()
}

// compressEntry writes an object as a whole entry, compressed anew. If the object is damaged, the entry is left incomplete.
func (r *Reader) compressEntry(w io.Writer, id object.ID) error {
	kind, size, err := r.stat(id)
	if err != nil {
		return err
	}
	if _, err := w.Write(object.AppendHeader(nil, kind, size)); err != nil {
		return err
	}
	return deflate(w, func(to io.Writer) error { return r.write(to, id, kind) })
}

// slack estimates how many bytes compressing an entry would save at least. It is 0 for one that is compressed or cannot be:
// either looks like noise. It samples the whole length, because a push may compress only a part of a large file.
func (p *packfileReader) slack(id object.ID, offset int64) (saved int64) {
	const (
		sampleSize, sampleEvery = 2 << 10, 128 << 10
		// noiseBits is the least entropy, for each byte, of a sample that is not worth compressing.
		noiseBits = 7.3
		// An entry under minSize cannot shrink by much, and one that is under 1/wellCompressed of its content is left as it is.
		minSize, wellCompressed = 64, 3
	)
	e, err := p.open(offset)
	e.close()
	length := p.index.length(id, offset)
	switch {
	case err != nil || e.kind.IsDelta() || e.size < minSize || length*wellCompressed < e.size:
		return 0
	case length < sampleSize && length > e.size: // too short to tell from noise, so try
		return length / 4
	case length < sampleSize:
		return 0
	}
	sample := make([]byte, sampleSize)
	for at := int64(0); at < length; at += sampleEvery {
		part := min(sampleEvery, length-at)
		if _, err := p.file.ReadAt(sample, offset+min(at+part/2, length-sampleSize)); err != nil {
			return 0
		}
		if bits := float64(compress.ShannonEntropyBits(sample)) / sampleSize; bits < noiseBits {
			saved += int64(float64(part) * (1 - bits/8))
		}
	}
	return saved
}

// worthCompressing reports whether compressing a packfile's entries would save enough to pay for writing it again.
func (p *storedPackfile) worthCompressing(ctx context.Context) bool {
	const leastShare = 20 // a twentieth
	var saved int64
	for _, id := range p.mapped.ids() {
		offset, _ := p.index.find(id)
		if saved += p.slack(id, offset); saved >= max(leastSaving, p.size/leastShare) || ctx.Err() != nil {
			return true
		}
	}
	return false
}
