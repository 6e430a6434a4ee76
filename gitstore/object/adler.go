package object

import "encoding/binary"

// An adler is the Adler-32 checksum that ends a zlib stream. It adds eight bytes at a time, and so is twice as fast as
// hash/adler32, whose time shows in a large push.
type adler uint32

const emptyAdler adler = 1

func (sum adler) add(p []byte) adler {
	const (
		modulus = 65521
		// A run is short enough that no 16-bit lane overflows, and a stretch that a and b do not.
		run, stretch = 128, 1 << 20
		evenLanes    = 0x0000ffff0000ffff
	)
	a, b := uint64(sum&0xffff), uint64(sum>>16)
	for len(p) > 0 {
		part := p[:min(len(p), stretch)]
		p = p[len(part):]
		for ; len(part) >= run; part = part[run:] {
			var l lanes
			for words := part[:run]; len(words) >= 64; words = words[64:] {
				l = l.add(words[0:8]).add(words[8:16]).add(words[16:24]).add(words[24:32])
				l = l.add(words[32:40]).add(words[40:48]).add(words[48:56]).add(words[56:64])
			}
			// A product's upper half sums the two halves of a value, each by its weight.
			const plain = 1<<32 | 1
			low, high := l.even&evenLanes, l.even>>16&evenLanes
			oddLow, oddHigh := l.odd&evenLanes, l.odd>>16&evenLanes
			earlier := (l.earlier&evenLanes + l.earlier>>16&evenLanes) * plain >> 32
			b += run*a + 8*earlier + (low*(8<<32|4)+oddLow*(7<<32|3)+high*(6<<32|2)+oddHigh*(5<<32|1))>>32
			a += (low + oddLow + high + oddHigh) * plain >> 32
		}
		for _, c := range part {
			a += uint64(c)
			b += a
		}
		a, b = a%modulus, b%modulus
	}
	return adler(b<<16 | a)
}

// lanes hold four sums of 16 bits each. even and odd sum the bytes at each place of a word, and earlier sums those sums as they
// were before each word.
type lanes struct{ even, odd, earlier uint64 }

func (l lanes) add(word []byte) lanes {
	const evenBytes = 0x00ff00ff00ff00ff
	w := binary.LittleEndian.Uint64(word)
	return lanes{l.even + w&evenBytes, l.odd + w>>8&evenBytes, l.earlier + l.even + l.odd}
}
