package soak

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mend/internal/client"
	"mend/internal/client/push"
	"mend/internal/model"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// A fusedStream calls blow once, when more than fuse bytes have been written to it.
type fusedStream struct {
	io.ReadWriteCloser
	fuse int
	blow func()
}

func (s *fusedStream) Write(p []byte) (int, error) {
	if s.fuse >= 0 && s.fuse < len(p) {
		s.blow()
	}
	s.fuse -= len(p)
	return s.ReadWriteCloser.Write(p)
}

func TestALargePushIsWholeOrAbsentAndAPurgeErasesIt(t *testing.T) {
	s, root, r := serve(t, t.TempDir()), t.TempDir(), random(0)
	secret, docs := noise(r, 64), Folder("docs")
	// Noise fills the first chunks, which are compressed, and goes on into plain ones. One file is large enough to go in pieces.
	files := Files{"large": noise(r, 3<<20), "leak": noise(r, 1000) + secret}
	for i := range 6 {
		files[model.Path(fmt.Sprint("part", i))] = noise(r, 800<<10) + strings.Repeat("text\n", 10_000)
	}
	for path, content := range files {
		Check(t, os.WriteFile(filepath.Join(root, string(path)), []byte(content), 0o600))
	}
	req := wire.PushRequest{SourceRef: docs, Create: true, Replace: true, MaxFile: 4 << 20}

	for _, fuse := range []int{1 << 20, 7 << 20} {
		doomed := &client.Client{Dial: func(context.Context) (io.ReadWriteCloser, error) {
			stream, err := s.open(s.owner)
			return &fusedStream{stream, fuse, s.kill}, err
		}}
		Equal(t, model.KindOf(Err(push.Pusher{Client: doomed}.Run(t.Context(), root, req))), model.Unavailable)
		s.start()
		Equal(t, s.as(t, s.owner).list(t, docs) == nil, true)
		Equal(t, Must(fileHolding(string(s.data), []byte(files["large"][:64])))(t), "")
	}

	Must(push.Pusher{Client: s.as(t, s.owner).Client}.Run(t.Context(), root, req))(t)
	s.kill()
	if Must(fileHolding(string(s.data), []byte(secret)))(t) == "" {
		t.Fatal("the store does not hold what the purge is to erase")
	}
	s.start()
	u := s.as(t, s.owner)
	Equal(t, maps.Equal(u.list(t, docs), listingOf(files)), true)
	s.check()

	Must(call(u, wire.DeletePath, wire.SourcePath{SourceRef: docs, Path: "leak"}))(t)
	Must(call(u, wire.Purge, docs))(t)
	s.kill()
	Equal(t, Must(fileHolding(string(s.data), []byte(secret)))(t), "")
	s.start()
	s.check()
}
