package gitstore

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha1"
	"fmt"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"mend/internal/model"
)

const (
	dataBand     = 1
	progressBand = 2
	// maxBandData is a packet's payload, less the byte that names its band.
	maxBandData = pktline.MaxPayloadSize - 1
)

// A band writes one stream of Git's side-band protocol, which carries the packfile and progress messages on one connection.
type band struct {
	out    *bufio.Writer
	number byte
}

func (b band) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, maxBandData) {
		fmt.Fprintf(b.out, "%04x%c", len("0000b")+len(chunk), b.number)
		if _, err := b.out.Write(chunk); err != nil {
			return 0, errFetchInterrupted
		}
	}
	return len(p), nil
}

// sendPackfile streams entries as they are stored. After a failure the packfile has no checksum, so git keeps none of it.
func (u *upload) sendPackfile(ctx context.Context) error {
	ids, err := u.missing(ctx, u.reader)
	if err != nil {
		return err
	}
	if err := u.progress("Sending %s.\n", model.Count(len(ids), "object")); err != nil {
		return err
	}
	data := u.out
	if u.banded() {
		data = bufio.NewWriterSize(band{u.out, dataBand}, maxBandData)
	}
	sum := sha1.New()
	packfile := io.MultiWriter(sum, data)
	_, _ = packfile.Write(packfileHeader(len(ids))) // a bufio.Writer returns the same error again from later writes
	entries := u.reader.outgoing(ids)
	for _, e := range entries.order {
		if err := cmp.Or(entries.write(packfile, e), ctx.Err()); err != nil {
			return cmp.Or(u.flush(), err)
		}
	}
	_, _ = data.Write(sum.Sum(nil))
	if err := data.Flush(); err != nil || !u.banded() {
		return u.flush()
	}
	return u.endSection()
}
