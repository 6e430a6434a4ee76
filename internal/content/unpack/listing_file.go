package unpack

import (
	"encoding/binary"
	"hash/crc32"

	"mend/gitstore/object"
	"mend/internal/model"
)

// Every launch reads a listing with a mark for each file, so its form is one that costs next to nothing to parse:
//
//	format, tree id, then for each directory: path, content, its own mark and its entries' marks; last a CRC-32
//
// Each part of a directory follows its length.
const (
	listingFormat = 1
	markLength    = 32
)

var byteOrder = binary.LittleEndian

// Encode returns what ParseListing reads. It leaves out Downloaded.
func (l *Listing) Encode() []byte {
	out := append([]byte{listingFormat}, l.Tree[:]...)
	for _, dir := range l.Dirs {
		out = append(byteOrder.AppendUint32(out, uint32(len(dir.Path))), dir.Path...)
		out = append(byteOrder.AppendUint32(out, uint32(len(dir.Content))), dir.Content...)
		out = dir.Mark.appendTo(byteOrder.AppendUint32(out, uint32(1+len(dir.Marks))*markLength))
		for _, mark := range dir.Marks {
			out = mark.appendTo(out)
		}
	}
	return byteOrder.AppendUint32(out, crc32.ChecksumIEEE(out))
}

// ParseListing fails with ErrAltered for anything but what Encode returned. The Listing keeps parts of data.
func ParseListing(data []byte) (*Listing, error) {
	const start = 1 + len(object.ID{})
	end := len(data) - crc32.Size
	if end <= start || data[0] != listingFormat || crc32.ChecksumIEEE(data[:end]) != byteOrder.Uint32(data[end:]) {
		return nil, ErrAltered
	}
	listing, rest := &Listing{Tree: object.ID(data[1:])}, data[start:end]
	next := func() (part []byte) {
		if len(rest) < 4 || int64(byteOrder.Uint32(rest)) > int64(len(rest)-4) {
			rest = nil
			return nil
		}
		length := 4 + int(byteOrder.Uint32(rest))
		part, rest = rest[4:length], rest[length:]
		return part
	}
	for len(rest) > 0 {
		path, content, marks := next(), next(), next()
		if len(marks) < markLength {
			return nil, ErrAltered
		}
		all := make([]Mark, len(marks)/markLength)
		for i := range all {
			all[i] = parseMark(marks[i*markLength:])
		}
		listing.Dirs = append(listing.Dirs, &ListedDir{Path: model.Path(path), Content: content, Mark: all[0], Marks: all[1:]})
	}
	return listing, nil
}

func (m Mark) appendTo(out []byte) []byte {
	out = byteOrder.AppendUint32(byteOrder.AppendUint32(out, m.Mode), m.Owner)
	for _, number := range [...]int64{m.Size, m.Modified, m.Changed} {
		out = byteOrder.AppendUint64(out, uint64(number))
	}
	return out
}

func parseMark(data []byte) Mark {
	number := func(at int) int64 { return int64(byteOrder.Uint64(data[at:])) }
	return Mark{byteOrder.Uint32(data), byteOrder.Uint32(data[4:]), number(8), number(16), number(24)}
}
