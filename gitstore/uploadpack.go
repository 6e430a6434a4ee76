package gitstore

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"mend/gitstore/object"
	"mend/internal/model"
)

const (
	uploadCapabilities = "multi_ack_detailed side-band-64k shallow deepen-since deepen-relative no-progress " +
		"allow-tip-sha1-in-want allow-reachable-sha1-in-want symref=HEAD:" + branch + " object-format=sha1 agent=mend"
	// maxFetchLines and maxFetchLine limit the number of lines that one client may send, and the length of each.
	maxFetchLines = 1 << 20
	maxFetchLine  = 1 << 10
)

var errFetchInterrupted = model.Unavailable.Errorf("the connection ended before the fetch was complete")

// An upload is one conversation with git fetch.
type upload struct {
	reader    *Reader
	in        *pktline.Scanner
	linesRead int
	// A bufio.Writer keeps its first error, so only flushes of out are checked.
	out          *bufio.Writer
	capabilities []string
	*fetch
}

// UploadPack serves one clone, fetch or ls-remote in version 0 of Git's protocol, to which every client falls back. It
// serves only commits in the branch's history. The caller reports any error to the client.
func (r *Reader) UploadPack(ctx context.Context, client io.ReadWriter) error {
	u := &upload{reader: r, in: pktline.NewScanner(bufio.NewReader(client)), out: bufio.NewWriterSize(client, 256<<10)}
	u.writeLine("%s HEAD\x00%s", r.head, uploadCapabilities)
	u.writeLine("%s %s", r.head, branch)
	if err := u.endSection(); err != nil {
		return err
	}
	if err := u.readRequest(); err != nil || u.fetch == nil {
		return err
	}
	if u.deepen(slices.Contains(u.capabilities, "deepen-relative")) {
		if err := u.sendShallows(); err != nil {
			return err
		}
	}
	if err := u.negotiate(); err != nil {
		return err
	}
	// A client can keep negotiating for any length of time, so a purge may have happened meanwhile.
	if stale, err := r.StaleNow(ctx); err != nil {
		return err
	} else if stale {
		return model.Conflict.Errorf("history was purged during the fetch").WithHint("try again")
	}
	return u.sendPackfile(ctx)
}

func (u *upload) writeLine(format string, args ...any) {
	_ = pktline.NewEncoder(u.out).Encodef(format+"\n", args...)
}

func (u *upload) flush() error {
	if u.out.Flush() != nil {
		return errFetchInterrupted
	}
	return nil
}

func (u *upload) endSection() error {
	_, _ = u.out.Write(pktline.FlushPkt)
	return u.flush()
}

// readLine returns the first word of the client's next line, and the rest. At the end of a section both are empty.
func (u *upload) readLine() (word, rest string, err error) {
	if !u.in.Scan() {
		if errors.Is(u.in.Err(), pktline.ErrInvalidPktLen) {
			return "", "", model.Invalid.Errorf("protocol error: the client does not speak Git's protocol")
		}
		return "", "", errFetchInterrupted
	}
	if u.linesRead++; u.linesRead > maxFetchLines || len(u.in.Bytes()) > maxFetchLine {
		return "", "", model.OverLimit.Errorf("a fetch may send %s of %s each", model.Count(maxFetchLines, "line"), model.Size(maxFetchLine))
	}
	word, rest, _ = strings.Cut(strings.TrimSpace(string(u.in.Bytes())), " ")
	return word, rest, nil
}

func errUnexpected(word, rest string) error {
	return model.Invalid.Errorf("protocol error: unexpected %q", model.Shorten(strings.TrimSpace(word+" "+rest), model.MaxNameLength))
}

// readRequest reads which commits the client wants. It leaves u.fetch nil if the client wants none, as with git ls-remote.
func (u *upload) readRequest() error {
	for {
		word, rest, err := u.readLine()
		switch {
		case errors.Is(err, errFetchInterrupted) && u.fetch == nil:
			return nil
		case err != nil || word == "":
			return err
		case u.fetch == nil:
			rest, u.capabilities = firstWord(rest)
			if u.fetch, err = newFetch(u.reader); err != nil {
				return err
			}
		}
		if err := u.request(word, rest); err != nil {
			return err
		}
	}
}

func firstWord(text string) (first string, others []string) {
	first, text, _ = strings.Cut(text, " ")
	return first, strings.Fields(text)
}

func (u *upload) request(word, rest string) error {
	id, notID := object.ParseID(rest)
	number, notNumber := strconv.ParseInt(rest, 10, 64)
	commit := u.byID[id]
	switch {
	case word == "want" && commit != nil:
		commit.wanted = true
	case word == "want" && notID == nil:
		return model.NotFound.Errorf("%s is not a commit in the history of main", id)
	case word == "shallow" && commit != nil:
		commit.wasShallow, commit.shallow, commit.held = true, true, true
	case word == "shallow" && notID == nil: // ignore an unknown commit, from before a purge or from another remote
	case word == "deepen" && notNumber == nil && number >= 0:
		u.depth = int(min(number, int64(len(u.commits))))
	case word == "deepen-since" && notNumber == nil:
		u.since = &number
	default:
		return errUnexpected(word, rest)
	}
	return nil
}

func (u *upload) sendShallows() error {
	for _, commit := range u.commits {
		if commit.shallow && !commit.wasShallow {
			u.writeLine("shallow %s", commit.id)
		} else if commit.wasShallow && !commit.shallow {
			u.writeLine("unshallow %s", commit.id)
		}
	}
	return u.endSection()
}

// negotiate reads which commits the client already has. The client sends them in batches, and waits for an answer to each batch.
func (u *upload) negotiate() error {
	detailed := slices.Contains(u.capabilities, "multi_ack_detailed")
	var common object.ID
	var ready bool
	for oldestWant := u.oldestWant(); ; {
		word, rest, err := u.readLine()
		if err != nil {
			return err
		}
		id, notID := object.ParseID(rest)
		switch commit := u.byID[id]; {
		case word == "have" && commit != nil:
			if detailed {
				u.writeLine("ACK %s common", id)
			} else if common.IsZero() {
				u.writeLine("ACK %s", id)
			}
			commit.held, common, ready = true, id, ready || commit.age >= oldestWant
		case word == "have" && notID == nil:
		case word == "":
			if detailed && ready {
				u.writeLine("ACK %s ready", common)
			}
			if detailed || common.IsZero() {
				u.writeLine("NAK")
			}
			if err := u.flush(); err != nil {
				return err
			}
		case word == "done":
			if common.IsZero() {
				u.writeLine("NAK")
			} else if detailed {
				u.writeLine("ACK %s", common)
			}
			return u.flush()
		default:
			return errUnexpected(word, rest)
		}
	}
}

// progress shows a line on the terminal of a client that wants it.
func (u *upload) progress(format string, args ...any) error {
	if !u.banded() || slices.Contains(u.capabilities, "no-progress") {
		return nil
	}
	fmt.Fprintf(band{u.out, progressBand}, format, args...)
	return u.flush()
}

func (u *upload) banded() bool { return slices.Contains(u.capabilities, "side-band-64k") }
