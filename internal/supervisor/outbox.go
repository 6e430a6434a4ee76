package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/wire"
)

// keepRefused is how long a record waits for its own server while others do not know its launch.
const keepRefused = 30 * 24 * time.Hour

// A Record is a request about a launch that can wait. Its operation must take a repeat as nothing new.
type Record struct {
	Launch model.SnapshotID `json:"snapshot"`
	At     time.Time        `json:"at"`
	Op     wire.OpName      `json:"op"`
	Body   json.RawMessage  `json:"body"`
	// Content follows the request, if that embeds a wire.Upload.
	Content []byte `json:"content,omitempty"`
	// Follows is set in the record that opens a launch: an earlier one, which the right server knows.
	Follows model.SnapshotID `json:"follows,omitempty"`
	// AnswerTo is a directory that is to have the record's Answer, whichever process gets that.
	AnswerTo string `json:"answerTo,omitempty"`
	// file is where it is kept.
	file string
}

// NewRecord returns the record of a request.
func NewRecord[Req, Reply any](launch model.SnapshotID, op wire.Op[Req, Reply], req Req) Record {
	body, _ := json.Marshal(req) // every request is plain data
	return Record{Launch: launch, At: time.Now(), Op: op.Name, Body: body}
}

// NewUpload is NewRecord for a request that embeds a wire.Upload.
func NewUpload[Req, Reply any, P wire.Uploading[Req]](launch model.SnapshotID, op wire.Op[Req, Reply], req Req) Record {
	record := NewRecord(launch, op, req)
	record.Content = P(&req).Attachment().Content
	return record
}

// A Fate is what became of a record.
type Fate int

const (
	// Sent is for a record that the server has.
	Sent Fate = iota
	// Kept is for one that waits in the outbox.
	Kept
	// Refused is for one that the server will never take.
	Refused
	// Lost is for one that could be neither sent nor kept.
	Lost
)

// Safe reports whether the server has the record, or can still get it.
func (f Fate) Safe() bool { return f == Sent || f == Kept }

func (r Record) send(ctx context.Context, server *client.Client) (err error) {
	op := wire.Op[json.RawMessage, json.RawMessage]{Name: r.Op}
	var reply json.RawMessage
	if len(r.Content) == 0 {
		reply, err = CallTwice(ctx, server, op, r.Body)
	} else if reply, err = client.Send(ctx, server, op, r.Body, r.Content); errors.Is(err, wire.ErrCut) {
		reply, err = client.Send(ctx, server, op, r.Body, r.Content)
	}
	// A launch's other records depend on the one that opens it, so that is tried for as long as they are.
	if err == nil || !holdsBack(err) && r.Follows == "" {
		r.settle(reply, err)
	}
	return err
}

// settle takes a record out of the outbox.
func (r Record) settle(reply json.RawMessage, refusal error) {
	r.answer(reply, refusal)
	if r.file != "" {
		_ = os.Remove(r.file) // a repeat changes nothing
	}
}

// CallTwice is client.Call, but tries a new stream after one that was cut, which may have died long ago, with a server that is back.
func CallTwice[Req, Reply any](ctx context.Context, server *client.Client, op wire.Op[Req, Reply], req Req) (Reply, error) {
	reply, err := client.Call(ctx, server, op, req)
	if errors.Is(err, wire.ErrCut) {
		return client.Call(ctx, server, op, req)
	}
	return reply, err
}

// holdsBack reports whether a launch's later records must wait for one that failed. They need not for one
// that will never be taken.
func holdsBack(err error) bool {
	return err != nil && !slices.Contains([]model.ErrorKind{model.Invalid, model.OverLimit, model.Conflict}, model.KindOf(err))
}

// An Outbox is a directory of records that no server has acknowledged. Processes may share it.
type Outbox struct{ Dir string }

// Keep leaves a record for Flush.
func (o Outbox) Keep(record Record) error {
	_, err := o.keep(record)
	return err
}

func (o Outbox) keep(record Record) (file string, err error) {
	text, err := json.Marshal(record)
	if err := errors.Join(err, os.MkdirAll(o.Dir, 0o700)); err != nil {
		return "", err
	}
	file = filepath.Join(o.Dir, fmt.Sprintf("%020d-%s.json", record.At.UnixNano(), model.NewID[string]()))
	return file, renameio.WriteFile(file, text, 0o600, renameio.WithTempDir(o.Dir))
}

// waiting returns the records, oldest first.
func (o Outbox) waiting() (records []Record) {
	entries, _ := os.ReadDir(o.Dir) // most often there is none
	for _, entry := range entries {
		record := Record{file: filepath.Join(o.Dir, entry.Name())}
		text, err := os.ReadFile(record.file)
		if err != nil || filepath.Ext(record.file) != ".json" || json.Unmarshal(text, &record) != nil {
			continue
		}
		records = append(records, record)
	}
	return records
}

// Report sends a record after any of its launch that still wait. If that fails before ctx ends, and may work
// later, it keeps the record for Flush. The error says why the record was not Sent.
func (o Outbox) Report(ctx context.Context, server *client.Client, record Record) (Fate, error) {
	earlier := o.waiting()
	var keepErr error
	record.file, keepErr = o.keep(record)
	unsent := Kept
	if keepErr != nil {
		unsent = Lost
	}
	for _, each := range earlier {
		if each.Launch != record.Launch {
			continue
		}
		if err := each.send(ctx, server); holdsBack(err) {
			return unsent, errors.Join(err, keepErr)
		}
	}
	switch err := record.send(ctx, server); {
	case err == nil:
		return Sent, nil
	case holdsBack(err):
		return unsent, errors.Join(err, keepErr)
	default:
		return Refused, err
	}
}

// Flush sends what it can, in order. It fails only if the server cannot be reached.
func (o Outbox) Flush(ctx context.Context, server *client.Client) error {
	blocked := map[model.SnapshotID]error{}
	for _, record := range o.waiting() {
		err, asked := blocked[record.Launch]
		if !asked {
			// The login may have changed, and a server that does not know the launch is not to see its records.
			_, err = CallTwice(ctx, server, wire.ShowSnapshot, wire.SnapshotRef{Snapshot: cmp.Or(record.Follows, record.Launch)})
			blocked[record.Launch] = err
		}
		if err == nil {
			if err = record.send(ctx, server); holdsBack(err) {
				blocked[record.Launch] = err
			}
		}
		if model.KindOf(err) == model.Unavailable {
			return err
		}
		if err != nil && time.Since(record.At) > keepRefused {
			record.settle(nil, err)
		}
	}
	return nil
}
