package soak

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"mend/gitstore/object"
	"mend/internal/client"
	"mend/internal/model"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// A door is where a server listens for SSH.
type door struct{ address, hostKey string }

func (d door) dial(key ssh.Signer) (*ssh.Client, error) {
	return ssh.Dial("tcp", d.address, &ssh.ClientConfig{
		User: string(Org), Auth: []ssh.AuthMethod{ssh.PublicKeys(key)},
		HostKeyCallback: func(_ string, _ net.Addr, offered ssh.PublicKey) error {
			if ssh.FingerprintSHA256(offered) != d.hostKey {
				return errors.New("another server answered")
			}
			return nil
		},
	})
}

// A stream is a subsystem on a connection of its own.
type stream struct {
	io.ReadWriter
	io.Closer
}

func (d door) open(key ssh.Signer) (io.ReadWriteCloser, error) {
	conn, err := d.dial(key)
	if err != nil {
		return nil, err
	}
	channel, requests, err := conn.OpenChannel("session", nil)
	if err == nil {
		go ssh.DiscardRequests(requests)
		_, err = channel.SendRequest("subsystem", true, ssh.Marshal(struct{ Name string }{wire.Subsystem}))
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return stream{channel, conn}, nil
}

// A user calls a server over SSH.
type user struct {
	*client.Client
	ctx context.Context
	// connect opens another connection with the same key.
	connect func() (*ssh.Client, error)
}

func (d door) as(t testing.TB, key ssh.Signer) user {
	u := user{&client.Client{Dial: func(context.Context) (io.ReadWriteCloser, error) { return d.open(key) }}, t.Context(), func() (*ssh.Client, error) { return d.dial(key) }}
	t.Cleanup(func() { _ = u.Close() })
	return u
}

func call[Req, Reply any](u user, op wire.Op[Req, Reply], req Req) (Reply, error) {
	return client.Call(u.ctx, u.Client, op, req)
}

// push sends edits to an empty listing, whatever they are.
func (u user) push(req wire.PushRequest, edits ...wire.Edit) (model.Outcome, error) {
	ignore := func([]byte) error { return nil }
	return client.Stream(u.ctx, u.Client, wire.Push, req, func(c *wire.Conn) (model.Outcome, error) {
		base, err := wire.ReceiveAfter[wire.PushBase](c, wire.FrameChange, wire.FrameEnd, ignore)
		if err != nil {
			return model.Outcome{}, err
		}
		// Some pushes go in chunks, and the rest as an earlier client sends them.
		out := c
		if base.Chunks && len(edits)%2 == 0 {
			out = c.Chunked()
		}
		// If a write fails, what is left to read says why.
		for _, edit := range edits {
			_ = out.WriteEdit(edit)
		}
		_ = wire.Send(out, wire.FrameEnd, End(edits...))
		return wire.ReceiveAfter[model.Outcome](c, wire.FrameChange, wire.FrameReply, ignore)
	})
}

// gitPush adds a commit for each set of files to a folder, as git push would.
func (u user) gitPush(name model.Name, commits ...Files) (object.ID, error) {
	log, err := call(u, wire.Log, wire.LogRequest{SourcePath: wire.SourcePath{SourceRef: Folder(name)}, Limit: 1})
	if err != nil {
		return object.ID{}, err
	}
	conn, err := u.connect()
	if err != nil {
		return object.ID{}, err
	}
	defer conn.Close()
	session, err := conn.NewSession()
	if err != nil {
		return object.ID{}, err
	}
	request, tip := GitRequest(log.Commits[0].ID, commits...)
	session.Stdin = bytes.NewReader(request)
	switch out, err := session.CombinedOutput("git-receive-pack /folders/" + string(name)); {
	case bytes.Contains(out, []byte("ok refs/heads/main")):
		return tip, nil
	case bytes.Contains(out, []byte("ng refs/heads/main")):
		return tip, model.Conflict.Errorf("%s", out)
	default:
		return tip, fmt.Errorf("%v: %s", err, out)
	}
}

// fill makes a folder hold exactly these files.
func (u user) fill(name model.Name, files Files) (model.Outcome, error) {
	return u.push(wire.PushRequest{SourceRef: Folder(name), Create: true, Replace: true}, Edits(files)...)
}

// project makes a project that selects the folder of the same name.
func (u user) project(t testing.TB, name model.Name) {
	Must(call(u, wire.CreateProject, wire.ProjectSettings{Project: name}))(t)
	Must(call(u, wire.Select, wire.Selection{Project: name, Source: Folder(name)}))(t)
}

// launch does all that a session asks of the server, and hands the archive of its one source to w.
func (u user) launch(project model.Name, w io.Writer) (source model.PlanSource, err error) {
	plan, err := call(u, wire.OpenLaunch, wire.Launch{Project: project, Command: []string{"true"}})
	if err != nil {
		return source, err
	}
	if len(plan.LeftOut) > 0 {
		return source, errors.New("left out: " + plan.LeftOut[0].Reason)
	}
	source = plan.Sources[0]
	if _, err := client.Fetch(u.ctx, u.Client, wire.Download, wire.ArchiveRef{Key: source.Key}, w); err != nil {
		return source, err
	}
	if _, err := call(u, wire.SealLaunch, wire.Seal{Snapshot: plan.Snapshot, Arrivals: []model.Arrival{{Key: source.Key}}}); err != nil {
		return source, err
	}
	return source, Err(call(u, wire.EndLaunch, wire.End{Snapshot: plan.Snapshot, At: time.Now()}))
}

// launchFiles is launch that returns the files of the archive.
func (u user) launchFiles(project model.Name) (Files, error) {
	var archive bytes.Buffer
	if _, err := u.launch(project, &archive); err != nil {
		return nil, err
	}
	return untar(&archive)
}

// A listing maps paths to ids. It is nil for a source that does not exist.
type listing map[model.Path]object.ID

func listingOf(files Files) listing {
	if files == nil {
		return nil
	}
	ids := listing{}
	for path, content := range files {
		ids[path] = object.Hash(object.TypeBlob, []byte(content))
	}
	return ids
}

func (u user) list(t testing.TB, ref model.SourceRef) listing {
	t.Helper()
	listed, err := call(u, wire.ListFiles, wire.SourcePath{SourceRef: ref})
	if model.KindOf(err) == model.NotFound {
		return nil
	}
	Check(t, err)
	ids := listing{}
	for _, file := range listed.Files {
		ids[file.Path] = file.ID
	}
	return ids
}

// noise returns content that does not compress.
func noise(r *rand.Rand, size int) string {
	content := make([]byte, size)
	for i := range content {
		content[i] = byte(r.Uint32())
	}
	return string(content)
}
