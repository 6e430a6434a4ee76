// Package wire is the protocol of the "mend" SSH subsystem, which docs/protocol.md describes. A stream
// carries operations one after another, each as a request frame, any frames of its own, and then a
// reply or an error. Each noun's file, such as sources.go, declares its operations.
package wire

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"mend/internal/model"
)

const (
	// Subsystem is the name of the SSH subsystem.
	Subsystem = "mend"
	// Version is the protocol that this program speaks. A server takes every version up to its own.
	Version = 1
	// IdleTimeout is how long a server waits for a client's next byte.
	IdleTimeout = 5 * time.Minute

	// MaxClientFrame bounds the frames that a server reads. A push to a kind with larger files has a higher limit.
	MaxClientFrame = 2 << 20
	// MaxServerFrame bounds what a client reads.
	MaxServerFrame = 64 << 20

	bufferSize = 128 << 10
)

// FrameType is the first byte of a frame. The payload's length follows, as four bytes, big-endian.
type FrameType byte

// The types of frame.
const (
	FrameRequest  FrameType = 'Q'
	FrameReply    FrameType = 'R'
	FrameError    FrameType = 'E'
	FrameProgress FrameType = 'P'
	FrameData     FrameType = 'D'
	FrameChange   FrameType = 'C'
	FrameEnd      FrameType = 'Z'
)

// ErrCut reports a stream that ended inside an operation. A dropped SSH connection reads as a clean
// EOF, so no operation takes EOF for its end.
var ErrCut = model.Unavailable.Errorf("the connection ended before the operation was complete").WithHint("try again")

// A Conn reads and writes frames. One goroutine may read while another writes.
type Conn struct {
	// OnProgress, if set, is given the text of each progress frame. They are otherwise passed over.
	OnProgress func(text string)

	stream   io.ReadWriter
	in       *bufio.Reader
	out      *bufio.Writer
	maxFrame int
	payload  []byte
	// chunks is where a Conn from Chunked writes.
	chunks *chunkWriter
}

// NewConn frames a stream, and refuses incoming frames over maxFrame bytes.
func NewConn(stream io.ReadWriter, maxFrame int) *Conn {
	return &Conn{stream: stream, in: bufio.NewReaderSize(stream, bufferSize), out: bufio.NewWriterSize(stream, bufferSize), maxFrame: maxFrame}
}

// Write buffers one frame, whose payload is the parts joined.
func (c *Conn) Write(t FrameType, parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	_, err := c.out.Write(binary.BigEndian.AppendUint32(append(c.out.AvailableBuffer(), byte(t)), uint32(size)))
	for _, part := range parts {
		_, err = c.out.Write(part) // a bufio.Writer repeats its first error
	}
	return cut(err)
}

// Flush sends the buffered frames.
func (c *Conn) Flush() error { return cut(c.out.Flush()) }

// Read returns the next frame. Its payload is good until the next Read. An error frame comes back as
// the *model.Error that it carries.
func (c *Conn) Read() (FrameType, []byte, error) {
	for {
		var header [5]byte
		if _, err := io.ReadFull(c.in, header[:]); err != nil {
			return 0, nil, cut(err)
		}
		t, size := FrameType(header[0]), int(binary.BigEndian.Uint32(header[1:]))
		if size > c.maxFrame {
			return 0, nil, model.OverLimit.Errorf("a frame of %s is over the limit of %s", model.Size(size), model.Size(c.maxFrame))
		}
		c.payload = slices.Grow(c.payload[:0], size)[:size]
		if _, err := io.ReadFull(c.in, c.payload); err != nil {
			return 0, nil, cut(err)
		}
		switch {
		case t == FrameError:
			failure, err := Decode[model.Error](c.payload)
			if err != nil {
				return 0, nil, err
			}
			return t, nil, &failure
		case t != FrameProgress:
			return t, c.payload, nil
		case c.OnProgress != nil:
			c.OnProgress(string(c.payload))
		}
	}
}

// Send writes value as a JSON frame, and flushes.
func Send[T any](c *Conn, t FrameType, value T) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := c.Write(t, payload); err != nil {
		return err
	}
	return c.Flush()
}

// Receive reads one JSON frame of the given type.
func Receive[T any](c *Conn, t FrameType) (T, error) {
	return ReceiveAfter[T](c, t, t, nil)
}

// ReceiveAfter hands each frame of type item to each, up to a JSON frame of type last, which it returns.
func ReceiveAfter[T any](c *Conn, item, last FrameType, each func(payload []byte) error) (value T, err error) {
	for err == nil {
		var t FrameType
		var payload []byte
		switch t, payload, err = c.Read(); {
		case err != nil:
		case t == last:
			return Decode[T](payload)
		case t == item:
			err = each(payload)
		default:
			err = model.Invalid.Errorf("protocol error: got a frame of type %q, expected %q", byte(t), byte(last))
		}
	}
	return value, err
}

// Decode reads a JSON payload. Unknown fields are ignored, so that later versions can add some.
func Decode[T any](payload []byte) (value T, err error) {
	if err = json.Unmarshal(payload, &value); model.KindOf(err) == model.Internal {
		err = model.Invalid.Errorf("protocol error: %v", err)
	}
	return value, err
}

// Progress tells the other side how a long operation is going.
func (c *Conn) Progress(text string) error {
	if err := c.Write(FrameProgress, []byte(text)); err != nil {
		return err
	}
	return c.Flush()
}

// Data returns a writer that sends what it is given as data frames.
func (c *Conn) Data() io.Writer { return dataWriter{c} }

type dataWriter struct{ conn *Conn }

func (w dataWriter) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, 4*bufferSize) {
		if err := w.conn.Write(FrameData, chunk); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// cut turns a failure of the stream into ErrCut, unless it is already a *model.Error.
func cut(err error) error {
	switch {
	case model.KindOf(err) != model.Internal:
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ErrCut
	default:
		return fmt.Errorf("%w: %w", ErrCut, err)
	}
}
