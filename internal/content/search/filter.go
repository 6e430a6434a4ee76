package search

import (
	"iter"
	"sync"
)

// A trigram is three bytes in a row of text in lower case.
const trigramBytes, trigramCount = 3, 1 << 24

// A filter is a Bloom filter of a text's trigrams. It can show that the text lacks a trigram, but not that it has one.
type filter []uint64

// A probe is a trigram's hash: which word of a filter stands for the trigram, and which bits of that word.
type probe struct{ place, bits uint64 }

func probeOf(trigram uint32) probe {
	const odd = 0x9e3779b97f4a7c15
	hash := uint64(trigram+1) * odd
	hash = (hash ^ hash>>32) * odd
	return probe{place: hash >> 32, bits: 1<<(hash>>14&63) | 1<<(hash>>20&63) | 1<<(hash>>26&63)}
}

func (f filter) word(p probe) *uint64 { return &f[p.place*uint64(len(f))>>32] }

// trigrams yields each trigram of folded, with repeats.
func trigrams(folded []byte) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		var trigram uint32
		for i, b := range folded {
			if trigram = (trigram<<8 | uint32(b)) % trigramCount; i >= trigramBytes-1 && !yield(trigram) {
				return
			}
		}
	}
}

// A trigramSet has a bit for every trigram. Those in trigramSets are empty.
type trigramSet [trigramCount / 64]uint64

var trigramSets = sync.Pool{New: func() any { return new(trigramSet) }}

// newFilter takes text that has been through fold. The filter has a byte for each distinct trigram, but at
// most a quarter of the text's size, rounded up to a word.
func newFilter(folded []byte) filter {
	seen, distinct := trigramSets.Get().(*trigramSet), 0
	defer trigramSets.Put(seen)
	for t := range trigrams(folded) {
		if bit := uint64(1) << (t % 64); seen[t/64]&bit == 0 {
			seen[t/64] |= bit
			distinct++
		}
	}
	f := make(filter, min(distinct, len(folded)/4)/8+1)
	for t := range trigrams(folded) {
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
