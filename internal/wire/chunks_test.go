package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"

	"mend/gitstore/object"
	"mend/internal/model"
)

// A link takes inFlight bytes at once, and drains them at its rate, in the made-up time of synctest.
type link struct {
	bytes.Buffer
	bytesPerSecond int
	drained        time.Time
}

func (l *link) Write(p []byte) (int, error) {
	timeFor := func(size int) time.Duration {
		return time.Duration(size) * time.Second / time.Duration(l.bytesPerSecond)
	}
	if l.drained.Before(time.Now()) {
		l.drained = time.Now()
	}
	l.drained = l.drained.Add(timeFor(len(p)))
	time.Sleep(time.Until(l.drained) - timeFor(2<<20))
	return l.Buffer.Write(p)
}

// halfNoise returns content that compresses to half its size.
func halfNoise(seed byte, size int) []byte {
	content := make([]byte, size)
	for at, random := 0, rand.NewChaCha8([32]byte{seed}); at < size; at += 4096 {
		_, _ = random.Read(content[at:min(at+2048, size)])
	}
	return content
}

func TestChunksAreCompressedWhileTheLinkIsSlow(t *testing.T) {
	t.Parallel()
	const slow, fast, files = 12_500_000, 1 << 30, 24
	synctest.Test(t, func(t *testing.T) {
		var way link
		out := NewConn(&way, MaxServerFrame).Chunked()
		var sent [][]byte
		for _, stretch := range []struct{ rate, leastPercent, mostPercent int }{{slow, 45, 52}, {fast, 65, 101}, {fast, 100, 101}, {slow, 45, 62}, {slow / 100, 45, 52}} {
			way.bytesPerSecond = stretch.rate
			before := way.Len()
			for range files {
				sent = append(sent, halfNoise(byte(len(sent)), 1<<20))
				if err := out.WriteEdit(Edit{Path: model.Path(fmt.Sprint(len(sent))), Entry: sent[len(sent)-1]}); err != nil {
					t.Fatal(err)
				}
			}
			if percent := (way.Len() - before) * 100 / (files << 20); percent < stretch.leastPercent || percent > stretch.mostPercent {
				t.Errorf("%+v: %d%% of the content's size was sent", stretch, percent)
			}
		}
		if err := Send(out, FrameEnd, PushEnd{Edits: len(sent)}); err != nil {
			t.Fatal(err)
		}
		if err := NewConn(&way, MaxServerFrame).Progress("next"); err != nil {
			t.Fatal(err)
		}

		in, got := NewConn(&way, MaxClientFrame), 0
		end, err := in.ReceiveEdits(model.Folder.Policy(), func(e Edit) error {
			if got++; !bytes.Equal(e.Entry, sent[got-1]) {
				t.Errorf("edit %s arrived changed", e.Path)
			}
			return nil
		})
		if err != nil || got != len(sent) || end.Edits != got {
			t.Fatalf("%d of %d edits arrived: %v", got, len(sent), err)
		}
		var after string
		in.OnProgress = func(text string) { after = text }
		if _, _, err := in.Read(); after != "next" {
			t.Errorf("the frame after the last chunk was lost: %v", err)
		}
	})
}

func frame(t FrameType, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{byte(t)}, uint32(len(payload))), payload...)
}

func compressedChunk(t testing.TB, declared, window int, content []byte) []byte {
	payload := bytes.NewBuffer(binary.BigEndian.AppendUint32(nil, uint32(declared)))
	w, err := zstd.NewWriter(payload, zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1))
	if err == nil {
		_, err = w.Write(content)
	}
	if err != nil || w.Flush() != nil {
		t.Fatal("cannot compress:", err)
	}
	return frame(frameCompressed, payload.Bytes())
}

func receiveChunks(stream []byte) error {
	_, err := NewConn(bytes.NewBuffer(stream), MaxClientFrame).ReceiveEdits(model.Folder.Policy(), func(e Edit) (err error) {
		if e.Rest != nil {
			_, err = io.Copy(io.Discard, e.Rest)
		}
		return err
	})
	return err
}

func TestBadChunksAreRefused(t *testing.T) {
	t.Parallel()
	end := frame(FrameEnd, []byte("{}"))
	if err := receiveChunks(compressedChunk(t, len(end), chunkWindow, end)); err != nil {
		t.Fatal(err)
	}
	for name, stream := range map[string][]byte{
		"empty":               frame(FrameData, nil),
		"no length":           frame(frameCompressed, []byte{0}),
		"not Zstandard":       frame(frameCompressed, []byte("\x00\x00\x00\x07garbage")),
		"shorter than stated": compressedChunk(t, len(end)+1, chunkWindow, end),
		"longer than stated":  compressedChunk(t, 5, chunkWindow, make([]byte, 1<<20)),
		"too long":            compressedChunk(t, 1<<20, chunkWindow, make([]byte, 1<<20)),
		"too wide a window":   compressedChunk(t, len(end), 4*chunkWindow, end),
		"a frame between":     append(frame(FrameData, end[:3]), end...),
	} {
		if err := receiveChunks(stream); !errors.Is(err, errChunk) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if err := receiveChunks(frame(FrameData, []byte{byte(FrameChange), 0x7f, 0, 0, 0})); model.KindOf(err) != model.OverLimit {
		t.Errorf("a huge frame inside a chunk: %v", err)
	}
}

func TestChunksThatStopShortAreACutConnection(t *testing.T) {
	t.Parallel()
	var stream bytes.Buffer
	out := NewConn(&stream, MaxServerFrame).Chunked()
	edit := Edit{Path: "file", Entry: object.Uncompressed.AppendEntry(nil, object.TypeBlob, make([]byte, 3*maxChunk+100))}
	if err := errors.Join(out.WriteEdit(edit), Send(out, FrameEnd, PushEnd{})); err != nil {
		t.Fatal(err)
	}
	for length := range stream.Len() {
		if err := receiveChunks(stream.Bytes()[:length]); !errors.Is(err, ErrCut) {
			t.Fatalf("cut after %d of %d bytes: %v", length, stream.Len(), err)
		}
	}
}

func FuzzChunks(f *testing.F) {
	end := frame(FrameEnd, []byte("{}"))
	f.Add(frame(FrameData, end))
	f.Add(compressedChunk(f, len(end), chunkWindow, end))
	f.Fuzz(func(t *testing.T, stream []byte) {
		if err := receiveChunks(stream); err != nil && model.KindOf(err) == model.Internal {
			t.Errorf("bad input is reported as a fault of the server: %v", err)
		}
	})
}

type nearLink struct{ link }

func (*nearLink) RoundTrip() time.Duration { return time.Millisecond }

func TestANearbyServerGetsPlainChunksUnlessTheLinkProvesSlow(t *testing.T) {
	t.Parallel()
	const size = 32 << 20
	for _, c := range []struct{ rate, leastPercent, mostPercent int }{{1 << 30, 100, 100}, {1_250_000, 45, 56}} {
		synctest.Test(t, func(t *testing.T) {
			way := nearLink{link{bytesPerSecond: c.rate}}
			out := NewConn(&way, MaxServerFrame).Chunked()
			if _, err := out.Data().Write(halfNoise(0, size)); err != nil || out.Flush() != nil {
				t.Fatal("cannot write:", err)
			}
			if percent := way.Len() * 100 / size; percent < c.leastPercent || percent > c.mostPercent || int(out.SizeOnLink(100)) != percent {
				t.Errorf("%+v: %d%% was sent, and %d%% reported", c, percent, out.SizeOnLink(100))
			}
		})
	}
}
