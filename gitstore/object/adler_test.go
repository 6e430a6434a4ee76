package object

import (
	"bytes"
	"hash/adler32"
	"testing"
)

func FuzzAdlerMatchesTheStandardLibrary(f *testing.F) {
	for _, repeats := range []uint16{0, 1, 127, 128, 129, 1000, 65535} {
		f.Add([]byte{0xff}, repeats, uint16(3))
		f.Add([]byte("letters of no even length"), repeats, uint16(200))
		f.Add(bytes.Repeat([]byte{0xff}, 40), repeats, uint16(0))
	}
	f.Fuzz(func(t *testing.T, unit []byte, repeats, cut uint16) {
		content := bytes.Repeat(unit[:min(len(unit), 64)], int(repeats))
		at := min(int(cut), len(content))
		if got, want := emptyAdler.add(content[:at]).add(content[at:]), adler32.Checksum(content); uint32(got) != want {
			t.Errorf("got %08x, want %08x", got, want)
		}
	})
}

func BenchmarkAdler(b *testing.B) {
	content := make([]byte, 64<<10)
	for name, sum := range map[string]func(){"words": func() { emptyAdler.add(content) }, "library": func() { adler32.Checksum(content) }} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				sum()
			}
		})
	}
}
