package object_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"mend/gitstore/object"
)

var compressions = []object.Compression{object.Fast, object.Small, object.Uncompressed}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

func prose(size int) []byte { return bytes.Repeat([]byte("a line of text\n"), size/15+1)[:size] }

func TestEveryCompressionGivesTheContentBack(t *testing.T) {
	t.Parallel()
	const piece = 4 * 65535
	mixed := slices.Concat(prose(piece), hex.AppendEncode(nil, noise(piece/2)), prose(piece), noise(piece), prose(9))
	for _, how := range compressions {
		for _, size := range []int{0, 1, 100, 65535, 65536, piece, piece + 1, 2 * piece, len(mixed)} {
			content := mixed[:size]
			id, header := object.Hash(object.TypeBlob, content), object.AppendHeader(nil, object.TypeBlob, int64(size))
			entry := how.AppendEntry(nil, object.TypeBlob, content)
			if err := entry.Verify(id); err != nil || int64(len(entry)) > object.MaxEntryLength(int64(size)) {
				t.Fatalf("compression %d of %d bytes gave %d: %v", how, size, len(entry), err)
			}
			other, err := zlib.NewReader(bytes.NewReader(entry[len(header):]))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := io.ReadAll(other); err != nil || !bytes.Equal(got, content) {
				t.Errorf("compression %d of %d bytes: the standard library reads other content: %v", how, size, err)
			}
			streamed := bytes.NewBuffer(header)
			if err := how.Deflate(streamed, bytes.NewReader(content), int64(size), id); err != nil || !bytes.Equal(streamed.Bytes(), entry) {
				t.Errorf("compression %d of %d bytes gives another entry in pieces: %v", how, size, err)
			}
		}
	}
}

func TestTextWithoutRepeatsIsCompressed(t *testing.T) {
	t.Parallel()
	for _, how := range []object.Compression{object.Fast, object.Small} {
		for _, size := range []int{600, 20_000, 500_000} {
			for percent, text := range map[int][]byte{60: hex.AppendEncode(nil, noise(size)), 85: base64.StdEncoding.AppendEncode(nil, noise(size))} {
				if got := len(how.AppendEntry(nil, object.TypeBlob, text)); got > len(text)*percent/100 {
					t.Errorf("compression %d left %d of %d bytes, want at most %d%%", how, got, len(text), percent)
				}
			}
		}
	}
}

func TestOnlyWhatWasNeverTriedCountsAsUncompressed(t *testing.T) {
	t.Parallel()
	for _, how := range compressions {
		for _, content := range [][]byte{nil, prose(5), prose(100_000), noise(100_000)} {
			entry := how.AppendEntry(nil, object.TypeBlob, content)
			if got := entry[:min(len(entry), 16)].IsUncompressed(); got != (how == object.Uncompressed) {
				t.Errorf("compression %d of %d bytes: IsUncompressed is %v", how, len(content), got)
			}
		}
	}
}

func TestAFileThatChangedGetsNoWholeEntry(t *testing.T) {
	t.Parallel()
	content := prose(600_000)
	id := object.Hash(object.TypeBlob, content)
	for _, how := range compressions {
		for _, changed := range [][]byte{nil, content[:len(content)-1], noise(len(content))} {
			if err := how.Deflate(io.Discard, bytes.NewReader(changed), int64(len(content)), id); !errors.Is(err, object.ErrChanged) {
				t.Errorf("compression %d of %d other bytes: %v", how, len(changed), err)
			}
		}
	}
}

func TestAnUncompressedEntryIsRefusedIfAnyByteIsWrong(t *testing.T) {
	t.Parallel()
	content := prose(65535 + 40)
	id, entry := object.Hash(object.TypeBlob, content), object.Uncompressed.AppendEntry(nil, object.TypeBlob, content)
	// These stretches hold both headers, the join of two blocks, and the checksum.
	for _, start := range []int{0, len(entry) - 60} {
		for at := start; at < start+60; at++ {
			changed := slices.Clone(entry)
			changed[at] ^= 1
			if changed.Verify(id) == nil || entry[:at].Verify(id) == nil {
				t.Errorf("the entry passes if it is changed or cut at byte %d", at)
			}
		}
	}
	if append(entry, 0).Verify(id) == nil || entry.Verify(object.ID{1}) == nil {
		t.Error("the entry passes with a byte more, or under another id")
	}
}
