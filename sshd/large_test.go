package sshd

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mend/gitstore/object"
	"mend/internal/client/scan"
	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// allocatedBy counts the whole process, so its caller must not be parallel.
func allocatedBy(work func()) model.Size {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return model.Size(after.TotalAlloc - before.TotalAlloc)
}

// A loopback is one end of a stream without SSH, whose library allocates for each packet.
type loopback struct {
	io.Reader
	io.Writer
}

// pushLong pushes one file whose entry comes in pieces. It ends the push with whatever writeRest sent.
func pushLong(ctx context.Context, c *wire.Conn, f scan.File, size int64, writeRest func(io.Writer) error) (model.Outcome, error) {
	err := wire.Push.Start(c, wire.PushRequest{SourceRef: servicetest.Folder("docs"), LargeFiles: true})
	ignore := func([]byte) error { return ctx.Err() }
	if err == nil {
		_, err = wire.ReceiveAfter[wire.PushBase](c, wire.FrameChange, wire.FrameEnd, ignore)
	}
	if err != nil {
		return model.Outcome{}, err
	}
	go func() {
		edit := wire.Edit{Path: f.Path, Node: f.Node, Entry: object.AppendHeader(nil, object.TypeBlob, size)}
		if rest, err := c.WriteLongEdit(edit, writeRest); err == nil {
			_ = wire.Send(c, wire.FrameEnd, wire.PushEnd{Edits: 1, Bytes: int64(len(edit.Entry)) + rest}) // the reply tells
		}
	}()
	return wire.ReceiveAfter[model.Outcome](c, wire.FrameChange, wire.FrameReply, ignore)
}

func startWithLimit(t *testing.T, limit model.Size) *servicetest.Server {
	s := servicetest.Start(t)
	s.Fill("docs", servicetest.Files{"keep": "1"})
	Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.SetFileLimit, wire.FileLimit{SourceRef: servicetest.Folder("docs"), MaxFile: limit}))(t)
	return s
}

func TestALargeFileIsPushedAndReadWithoutBeingHeldInMemory(t *testing.T) { //nolint:paralleltest // see allocatedBy
	const size = 40 << 20
	s, root := startWithLimit(t, model.MaxFileLimit), t.TempDir()
	file := Must(os.Create(filepath.Join(root, "big")))(t)
	Must(io.CopyN(file, rand.Reader, size))(t)
	Check(t, file.Close())

	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	defer toServer.Close()
	door := &subsystem{Server: New(s.Service, servicetest.NewKey(t), s.Config.Log), who: s.Owner.Actor}
	server := wire.Server{
		Routes: []wire.Route{wire.Push.HandleStream(door.push)},
		Finish: func(op wire.OpName, err error) *model.Error { return s.Explain(t.Context(), string(op), err) },
	}
	go func() {
		_ = server.Serve(t.Context(), wire.NewConn(loopback{fromClient, toClient}, wire.MaxClientFrame))
	}() // the client sees any failure

	allocated := allocatedBy(func() {
		dir := Must(scan.Open(root, model.Folder.Policy(), ""))(t)
		Check(t, dir.Walk(t.Context()))
		Check(t, dir.TakeLarge(model.MaxFileLimit, func(model.Path) object.ID { return object.ID{} }))
		c, f := wire.NewConn(loopback{fromServer, toServer}, wire.MaxServerFrame), dir.Files[0]
		Equal(t, Must(pushLong(t.Context(), c, f, size, func(to io.Writer) error { return dir.Deflate(to, &f, object.Fast) }))(t).Bytes, size+1)

		content := Must(s.OpenContent(t.Context(), s.Owner.Actor, wire.ContentRef{SourceRef: servicetest.Folder("docs")}))(t)
		defer content.Close()
		Equal(t, Must(content.WriteFile(io.Discard, "big"))(t).ID, f.ID)
	})
	if allocated > size/2 {
		t.Errorf("pushing and reading a file of %s allocated %s", model.Size(size), allocated)
	}
}

func TestAnEntryInPiecesIsCheckedLikeAnyOther(t *testing.T) {
	t.Parallel()
	s := startWithLimit(t, 2<<20)
	door := listen(t, New(s.Service, servicetest.NewKey(t), s.Config.Log))
	content := strings.Repeat("x", 2<<20)
	entry := func(content string) []byte {
		return object.AppendEntry(nil, object.TypeBlob, []byte(content))[len(object.AppendHeader(nil, object.TypeBlob, int64(len(content)))):]
	}
	push := func(size int64, rest []byte) error {
		f := scan.File{Path: "big", Node: object.Node{Mode: object.ModeFile, ID: object.Hash(object.TypeBlob, []byte(content))}}
		_, err := pushLong(t.Context(), door.connect(t, servicetest.Org, s.Owner.Key), f, size, func(to io.Writer) error {
			_, err := to.Write(rest)
			return err
		})
		return err
	}
	for name, err := range map[string]error{
		"over the limit": push(2<<20+1, entry(content+"x")),
		"other content":  push(2<<20, entry("y"+content[1:])),
		"cut short":      push(2<<20, entry(content)[:100]),
		"bytes follow":   push(2<<20, append(entry(content), 0)),
		"nothing":        push(2<<20, nil),
	} {
		if model.KindOf(err) != model.Invalid {
			t.Errorf("%s: got %v", name, err)
		}
	}
	Check(t, push(2<<20, entry(content)))
}
