package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"mend/internal/model"
)

// frameCompressed is a chunk that holds its length, as four bytes, and then the next blocks of one Zstandard stream. Any other
// chunk is a data frame.
const frameCompressed FrameType = 'X'

const (
	// maxChunk makes a chunk and its frame's header fill a Conn's buffer, and so a whole number of SSH packets.
	maxChunk = bufferSize - 5
	// minCompressedChunk spares a small push the time that it takes to set up a compressor.
	minCompressedChunk = 16 << 10
	// chunkWindow is how far back the compressed stream may refer, which bounds the memory of both sides.
	chunkWindow = 4 << 20
)

// Chunked returns a Conn, only for writing, whose frames travel inside those of c: cut into chunks, which are compressed for as
// long as the link is slower than the compressor. Files compress better together like this than each in its own entry.
func (c *Conn) Chunked() *Conn {
	chunks := &chunkWriter{conn: c, pace: newPace(c.stream)}
	return &Conn{out: bufio.NewWriterSize(chunks, maxChunk), chunks: chunks}
}

// SizeOnLink returns what size bytes of the flushed frames came to, at the rate at which c has compressed them.
func (c *Conn) SizeOnLink(size int64) int64 {
	if c.chunks == nil || c.chunks.sent >= c.chunks.taken {
		return size
	}
	return int64(float64(size) * float64(c.chunks.sent) / float64(c.chunks.taken))
}

type chunkWriter struct {
	conn       *Conn
	pace       pace
	encoder    *zstd.Encoder
	compressed bytes.Buffer
	// taken and sent count the bytes of the chunks, before and after compression.
	taken, sent int64
}

func (w *chunkWriter) Write(p []byte) (_ int, err error) {
	for chunk := range slices.Chunk(p, maxChunk) {
		w.taken += int64(len(chunk))
		t := FrameData
		if len(chunk) >= minCompressedChunk && w.pace.linkIsSlow() {
			t = frameCompressed
			if chunk, err = w.compress(chunk); err != nil {
				return 0, err
			}
		}
		began := time.Now()
		if err := w.conn.Write(t, chunk); err != nil {
			return 0, err
		}
		if err := w.conn.Flush(); err != nil {
			return 0, err
		}
		w.pace.record(len(chunk), time.Since(began))
		w.sent += int64(len(chunk))
	}
	return len(p), nil
}

func (w *chunkWriter) compress(chunk []byte) (payload []byte, err error) {
	if w.encoder == nil {
		// Every file is checked against its id, so the stream needs no checksum.
		w.encoder, err = zstd.NewWriter(&w.compressed, zstd.WithWindowSize(chunkWindow), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false))
		if err != nil {
			return nil, err
		}
	}
	w.compressed.Reset()
	w.compressed.Write(binary.BigEndian.AppendUint32(w.compressed.AvailableBuffer(), uint32(len(chunk))))
	if _, err = w.encoder.Write(chunk); err == nil {
		err = w.encoder.Flush()
	}
	return w.compressed.Bytes(), err
}

// unchunked returns the Conn from which to read the next frames: c itself, unless the other side writes them to [Conn.Chunked].
func (c *Conn) unchunked() *Conn {
	next, err := c.in.Peek(1)
	if err != nil || FrameType(next[0]) != FrameData && FrameType(next[0]) != frameCompressed {
		return c // whose next read meets the error again
	}
	// The buffer is small, so that most content is copied only once.
	return &Conn{in: bufio.NewReader(&chunkReader{conn: c}), maxFrame: c.maxFrame}
}

var errChunk = model.Invalid.Errorf("protocol error: malformed chunk")

type chunkReader struct {
	conn   *Conn
	unread []byte
	// decoder reads compressed, which holds the blocks of one chunk at a time. It starts no goroutine, so it needs no Close.
	decoder    *zstd.Decoder
	compressed bytes.Reader
	expanded   []byte
}

func (r *chunkReader) Read(p []byte) (n int, err error) {
	if len(r.unread) == 0 {
		if r.unread, err = r.next(); err != nil {
			return 0, err
		}
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *chunkReader) next() ([]byte, error) {
	switch t, payload, err := r.conn.Read(); {
	case err != nil:
		return nil, err
	case t == FrameData && len(payload) > 0:
		return payload, nil
	case t == frameCompressed && len(payload) > 4:
		return r.expand(binary.BigEndian.Uint32(payload), payload[4:])
	default:
		return nil, errChunk
	}
}

func (r *chunkReader) expand(size uint32, blocks []byte) (_ []byte, err error) {
	if size == 0 || size > maxChunk {
		return nil, errChunk
	}
	r.compressed.Reset(blocks)
	if r.decoder == nil {
		r.decoder, err = zstd.NewReader(&r.compressed, zstd.WithDecoderMaxWindow(chunkWindow), zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false))
		if err != nil {
			return nil, err
		}
		r.expanded = make([]byte, maxChunk)
	}
	if _, err := io.ReadFull(r.decoder, r.expanded[:size]); err != nil || r.compressed.Len() > 0 {
		return nil, errChunk
	}
	return r.expanded[:size], nil
}
