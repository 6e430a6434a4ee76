package plan

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
)

const (
	tarBlock = 512
	// sampleSize is the length of one piece of a tar that is compressed to learn how the whole would be.
	sampleSize = 16 << 10
	// certainty makes the chance that samples give too low a bound e^-20: two in a billion.
	certainty = 20
	// mixingLoss allows for unlike files, which can compress worse side by side than each does alone.
	mixingLoss = 1.1
)

// A tarLayout says where each entry of a tree is in its tar, so that any piece of the tar can be made without the rest.
type tarLayout struct {
	reader  *gitstore.Reader
	tree    object.ID
	entries []tarEntry
	size    int64
}

type tarEntry struct {
	path model.Path
	node object.Node
	// start is the offset of the entry's header, and end that of the next entry's.
	start, end int64
}

func layOut(ctx context.Context, reader *gitstore.Reader, tree object.ID, totals gitstore.Totals) (*tarLayout, error) {
	l := &tarLayout{reader: reader, tree: tree, entries: make([]tarEntry, 0, totals.Entries)}
	return l, reader.Walk(tree, "", func(path model.Path, node object.Node) error {
		header, err := headerOf(reader, path, node)
		if err != nil {
			return err
		}
		length, err := headerLength(header)
		if err != nil {
			return err
		}
		end := l.size + length + (header.Size+tarBlock-1)/tarBlock*tarBlock
		l.entries, l.size = append(l.entries, tarEntry{path, node, l.size, end}), end
		return ctx.Err()
	})
}

func headerLength(header *tar.Header) (int64, error) {
	const plainName = 100
	if names := header.Name + header.Linkname; len(names) <= plainName && !strings.ContainsFunc(names, func(r rune) bool { return r > unicode.MaxASCII }) {
		return tarBlock, nil
	}
	var encoded bytes.Buffer
	err := tar.NewWriter(&encoded).WriteHeader(header)
	return int64(encoded.Len()), err
}

// sample compresses count pieces of the tar, one from a random place in each equal stretch of it, as the archive would be
// compressed. It returns the archive's likely size, and one that it is all but certain not to pass. The tree's id seeds
// the choice, so a tree always gives the same answer, however its objects are stored.
func (l *tarLayout) sample(ctx context.Context, count int) (likely, atMost model.Size, err error) {
	var seed [32]byte
	copy(seed[:], l.tree[:])
	random := rand.New(rand.NewChaCha8(seed))
	pieces := (l.size + sampleSize - 1) / sampleSize
	count = int(min(int64(count), pieces))
	starts := make([]int64, count)
	for i := range int64(count) {
		from, to := i*pieces/int64(count), (i+1)*pieces/int64(count)
		starts[i] = (from + random.Int64N(to-from)) * sampleSize
	}

	var compressed atomic.Int64
	var group errgroup.Group
	workers := min(runtime.GOMAXPROCS(0), 8)
	for share := range slices.Chunk(starts, count/workers+1) {
		group.Go(func() error {
			size, err := l.compress(ctx, share)
			compressed.Add(size)
			return err
		})
	}
	err = group.Wait()
	ratio, size := float64(compressed.Load())/float64(count*sampleSize), float64(pieces*sampleSize)
	return model.Size(ratio * size), model.Size(highestMean(ratio*mixingLoss, count) * size), err
}

// highestMean returns the Chernoff bound on the mean of values from 0 to 1, of which count random ones have the mean seen.
func highestMean(seen float64, count int) float64 {
	const steps = 1 << 12
	return float64(sort.Search(steps, func(step int) bool {
		mean := float64(step) / steps
		return mean > seen && float64(count)*(seen*math.Log(seen/mean)+(1-seen)*math.Log((1-seen)/(1-mean))) >= certainty
	})) / steps
}

// compress returns the total compressed size of the pieces that start at these offsets, which are in order.
func (l *tarLayout) compress(ctx context.Context, starts []int64) (int64, error) {
	deflater, err := flate.NewWriter(io.Discard, gzipLevel)
	if err != nil {
		return 0, err
	}
	s := &sampler{starts: starts, deflater: deflater}
	for _, e := range l.entries {
		if len(s.starts) == 0 || e.end <= s.starts[0] {
			continue
		}
		s.at, s.entryEnd = e.start, e.end
		if err := cmp.Or(l.writeTo(s, e), ctx.Err()); err != nil {
			return 0, err
		}
	}
	if len(s.piece) > 0 {
		s.endPiece()
	}
	return s.compressed, nil
}

func (l *tarLayout) writeTo(s *sampler, e tarEntry) error {
	header, err := headerOf(l.reader, e.path, e.node)
	if err != nil {
		return err
	}
	err = tar.NewWriter(s).WriteHeader(header)
	if err == nil && header.Size > 0 {
		err = l.reader.PeekBlob(s, e.node.ID)
	}
	if padding := e.end - s.at; err == nil && 0 < padding && padding < tarBlock {
		_, err = s.Write(make([]byte, padding))
	}
	if errors.Is(err, gitstore.ErrPeeked) {
		return nil
	}
	return err
}

// A sampler is written parts of a tar, and compresses the pieces that it wants.
type sampler struct {
	// starts are the offsets of the pieces that are not complete yet, and piece is what has come of the first.
	starts []int64
	piece  []byte
	// at is the offset of the next byte written, and entryEnd is where its entry ends.
	at, entryEnd int64

	deflater   *flate.Writer
	out        bytes.Buffer
	compressed int64
}

func (s *sampler) Write(p []byte) (int, error) {
	start := s.at
	s.at += int64(len(p))
	for len(s.starts) > 0 && s.starts[0] < s.at {
		s.piece = append(s.piece, p[max(s.starts[0]-start, 0):min(s.starts[0]+sampleSize, s.at)-start]...)
		if s.starts[0]+sampleSize > s.at {
			break
		}
		s.endPiece()
	}
	if len(s.starts) == 0 || s.starts[0] >= s.entryEnd {
		return len(p), gitstore.ErrPeeked
	}
	return len(p), nil
}

func (s *sampler) endPiece() {
	s.out.Reset()
	s.deflater.Reset(&s.out)
	_, _ = s.deflater.Write(s.piece) // writing to a bytes.Buffer cannot fail
	_ = s.deflater.Close()
	s.compressed += int64(min(s.out.Len(), sampleSize))
	s.starts, s.piece = s.starts[1:], s.piece[:0]
}
