package search

import (
	"iter"
	"sync"
)

// A gram is a few bytes in a row of text in lower case, as a number below gramCount. A trigram is its own number, and a
// long gram is hashed.
const trigramBytes, longGramBytes, gramCount = 3, 5, 1 << 24

// minLongText is the size from which a text has so many trigrams that they alone rule out too little.
const minLongText = 16 << 10

// odd spreads the bits of a number that is multiplied by it.
const odd = 0x9e3779b97f4a7c15

// A filter is a Bloom filter of a text's grams. It can show that the text lacks a gram, but not that it has one.
type filter []uint64

// A probe is a gram's hash: which word of a filter stands for the gram, and which bits of that word.
type probe struct{ place, bits uint64 }

func probeOf(gram uint32) probe {
	hash := uint64(gram+1) * odd
	hash = (hash ^ hash>>32) * odd
	return probe{place: hash >> 32, bits: 1<<(hash>>14&63) | 1<<(hash>>20&63) | 1<<(hash>>26&63)}
}

func (f filter) word(p probe) *uint64 { return &f[p.place*uint64(len(f))>>32] }

// grams yields each gram of that length in folded, with repeats.
func grams(folded []byte, length int) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		var window uint64
		mask := uint64(1)<<(8*length) - 1
		for i, b := range folded {
			window = (window<<8 | uint64(b)) & mask
			gram := window
			if length > trigramBytes {
				gram = window * odd >> 40
			}
			if i >= length-1 && !yield(uint32(gram%gramCount)) {
				return
			}
		}
	}
}

func probesOf(folded []byte, length int) (probes []probe) {
	for gram := range grams(folded, length) {
		probes = append(probes, probeOf(gram))
	}
	return probes
}

// A gramSet has a bit for every gram. Those in gramSets are empty.
type gramSet [gramCount / 64]uint64

var gramSets = sync.Pool{New: func() any { return new(gramSet) }}

// filters are those of one text. Only a long text has the second.
type filters struct{ trigrams, longGrams filter }

// newFilters takes text that has been through fold. Together they take at most a quarter of the text's size, each rounded
// up to a word.
func newFilters(folded []byte) filters {
	room := len(folded) / 4
	f := filters{trigrams: newFilter(folded, trigramBytes, room)}
	if room -= f.size(); len(folded) >= minLongText && room > 0 {
		f.longGrams = newFilter(folded, longGramBytes, min(room, len(folded)/8))
	}
	return f
}

func (f filters) size() int { return 8 * (len(f.trigrams) + len(f.longGrams)) }

// newFilter gives a byte to each distinct gram, if there is room.
func newFilter(folded []byte, length, room int) filter {
	seen, distinct := gramSets.Get().(*gramSet), 0
	defer gramSets.Put(seen)
	for t := range grams(folded, length) {
		if bit := uint64(1) << (t % 64); seen[t/64]&bit == 0 {
			seen[t/64] |= bit
			distinct++
		}
	}
	f := make(filter, min(distinct, room)/8+1)
	for t := range grams(folded, length) {
		if bit := uint64(1) << (t % 64); seen[t/64]&bit != 0 {
			seen[t/64] &^= bit
			p := probeOf(t)
			*f.word(p) |= p.bits
		}
	}
	return f
}

func (f filter) mayHold(probes []probe) bool {
	for _, p := range probes {
		if *f.word(p)&p.bits != p.bits {
			return false
		}
	}
	return true
}
