package soak

import (
	"os"
	"path/filepath"
	"strings"

	"mend/gitstore/object"
	"mend/internal/service"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// uncompressedEdits puts each file as a large push does, which leaves the compression to upkeep.
func uncompressedEdits(files Files) []wire.Edit {
	edits := Edits(files)
	for i, edit := range edits {
		edits[i].Entry = object.Uncompressed.AppendEntry(nil, object.TypeBlob, []byte(files[edit.Path]))
	}
	return edits
}

// tellOfDeltas records a repack that compresses a file and makes a delta of its old version, and a purge of that delta.
func (s *story) tellOfDeltas() {
	t, live, log, text := s.t, s.live, Folder("log"), strings.Repeat("a line that both versions have\n", 50)
	Must(Administer(t.Context(), live.Service, wire.AdminGC, wire.None{}))(t)
	for _, content := range []string{text + "a token that only the old version has", text} {
		Must(live.Push(live.Owner, wire.PushRequest{SourceRef: log, Create: true}, uncompressedEdits(Files{"a": content})...))(t)
	}
	s.disk.rest()
	s.tell("a repack into deltas", func() { Equal(t, Must(Administer(t.Context(), live.Service, wire.AdminGC, wire.None{}))(t).Packs, 2) })

	repo := filepath.Join(live.Config.Data.Store(), string(Org), "folders", "log.git")
	packfile := Must(filepath.Glob(filepath.Join(repo, "objects", "pack", "*.pack")))(t)[0]
	Equal(t, strings.Contains(Git(t, repo, "verify-pack", "--stat-only", packfile), "chain length = 1: 1 object"), true)
	// The delta is the last entry, before the checksum.
	content := Must(os.ReadFile(packfile))(t)
	delta := content[len(content)-len(object.ID{})-32:][:32]
	s.disk.rest()
	s.tell("the purge of a delta", func() { Must(service.Call(t.Context(), live.Service, live.Owner.Actor, wire.Purge, log))(t) }, delta)
}
