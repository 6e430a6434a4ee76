package object

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress"
	"github.com/klauspost/compress/flate"
)

// A Compression says how much work goes into making an entry small. Git reads the result of each.
type Compression int

const (
	// Fast is for content that someone waits for.
	Fast Compression = iota
	// Small saves another tenth on text, in nearly twice the time.
	Small
	// Uncompressed only frames the content, and leaves the work for later.
	Uncompressed
)

// A zlib stream starts with two bytes, of which the second says how hard its writer tried. Readers ignore that.
const (
	zlibMethod   = 0x78
	zlibNotTried = 0x01
	zlibTried    = 0x5e
)

// pieceSize is how much content is compressed in one way. It is a whole number of the largest uncompressed blocks.
const pieceSize = 4 * math.MaxUint16

// AppendEntry is [Compression.AppendEntry] with Fast.
func AppendEntry(dst []byte, t Type, content []byte) Entry { return Fast.AppendEntry(dst, t, content) }

// AppendEntry appends an object's entry to dst.
func (c Compression) AppendEntry(dst []byte, t Type, content []byte) Entry {
	d := c.newDeflater()
	defer d.release()
	dst = d.appendStart(AppendHeader(dst, t, int64(len(content))))
	for ; len(content) > pieceSize; content = content[pieceSize:] {
		dst = d.appendPiece(dst, content[:pieceSize], false)
	}
	return d.appendPiece(dst, content, true)
}

// IsUncompressed reports whether compressing e is still to be tried. It is false for content that was tried and did not shrink,
// and for a delta. The first 16 bytes of an entry are enough.
func (e Entry) IsUncompressed() bool {
	in := bytes.NewReader(e)
	if t, _, err := ReadHeader(in); err != nil || t.IsDelta() || in.Len() < 3 {
		return false
	}
	const blockType = 0b110
	stream := e[len(e)-in.Len():]
	return stream[1] == zlibNotTried && stream[2]&blockType == 0
}

// A deflater makes one zlib stream, a piece at a time.
type deflater struct {
	how Compression
	sum adler
	// matcher looks for repeats, and coder only gives common bytes short codes. Both write to out, and are made when first needed.
	matcher, coder *flate.Writer
	out            bytes.Buffer
}

var deflaters [Uncompressed + 1]sync.Pool

func (c Compression) newDeflater() *deflater {
	if d, ok := deflaters[c].Get().(*deflater); ok {
		return d
	}
	return &deflater{how: c}
}

func (d *deflater) release() { deflaters[d.how].Put(d) }

func (d *deflater) appendStart(dst []byte) []byte {
	d.sum = emptyAdler
	switch d.how {
	case Uncompressed:
		return append(dst, zlibMethod, zlibNotTried)
	case Small:
		d.matcher = d.restart(d.matcher, 6)
	default:
		d.matcher = d.restart(d.matcher, flate.BestSpeed)
	}
	return append(dst, zlibMethod, zlibTried)
}

func (d *deflater) restart(w *flate.Writer, level int) *flate.Writer {
	if w == nil {
		w, _ = flate.NewWriter(&d.out, level) // fails only for an unknown level
	} else {
		w.Reset(&d.out)
	}
	return w
}

// appendPiece appends the blocks for a piece of content. After the last one, it ends the stream.
func (d *deflater) appendPiece(dst, piece []byte, last bool) []byte {
	d.sum = d.sum.add(piece)
	if d.how == Uncompressed {
		dst = appendPlainBlocks(dst, piece, last)
	} else {
		dst = append(dst, d.compress(piece, last)...)
	}
	if last {
		dst = binary.BigEndian.AppendUint32(dst, uint32(d.sum))
	}
	return dst
}

// compress returns blocks that are good until the next call.
func (d *deflater) compress(piece []byte, last bool) []byte {
	blocks := d.run(d.matcher, piece, last)
	// The matcher gives up on text without repeats, such as hex or base64, although its few letters need fewer than 8 bits each.
	const codeTableSize = 64
	if len(blocks) > len(piece)*9/16 && compress.ShannonEntropyBits(piece)/8+codeTableSize < len(blocks)*15/16 {
		d.matcher.Reset(&d.out)
		d.coder = d.restart(d.coder, flate.HuffmanOnly)
		return d.run(d.coder, piece, last)
	}
	return blocks
}

// run ends its blocks on a whole byte, so that those of another writer can follow.
func (d *deflater) run(w *flate.Writer, piece []byte, last bool) []byte {
	d.out.Reset()
	_, _ = w.Write(piece) // writing to a bytes.Buffer cannot fail
	if last {
		_ = w.Close()
	} else {
		_ = w.Flush()
	}
	return d.out.Bytes()
}

func appendPlainBlocks(dst, piece []byte, last bool) []byte {
	dst = slices.Grow(dst, len(piece)+32)
	for more := true; more; {
		n := min(len(piece), math.MaxUint16)
		var final byte
		if more = n < len(piece); last && !more {
			final = 1
		}
		dst = binary.LittleEndian.AppendUint16(append(dst, final), uint16(n))
		dst = binary.LittleEndian.AppendUint16(dst, ^uint16(n))
		dst, piece = append(dst, piece[:n]...), piece[n:]
	}
	return dst
}

// isPlainCopyOf reports whether e is the entry that Uncompressed makes for the object id. It reads the content in place.
func (e Entry) isPlainCopyOf(id ID) bool {
	t, size, err := e.Header()
	blocks, ok := bytes.CutPrefix(e, append(AppendHeader(make([]byte, 0, 16), t, size), zlibMethod, zlibNotTried))
	if err != nil || !ok {
		return false
	}
	const blockHeader = 5
	name, sum := NewHasher(t, size), emptyAdler
	for last := false; !last; {
		if len(blocks) < blockHeader || blocks[0] > 1 {
			return false
		}
		n := binary.LittleEndian.Uint16(blocks[1:])
		if ^n != binary.LittleEndian.Uint16(blocks[3:]) || int(n) > len(blocks)-blockHeader {
			return false
		}
		content := blocks[blockHeader:][:n]
		_, _ = name.Write(content) // writing to a hash cannot fail
		last, sum, size, blocks = blocks[0] == 1, sum.add(content), size-int64(n), blocks[blockHeader+int(n):]
	}
	return size == 0 && len(blocks) == 4 && binary.BigEndian.Uint32(blocks) == uint32(sum) && name.ID() == id
}
