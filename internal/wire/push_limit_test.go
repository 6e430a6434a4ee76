package wire

import (
	"bytes"
	"crypto/rand"
	"strings"
	"testing"

	"mend/gitstore/object"
	"mend/internal/model"
)

func TestAnEditHasRoomForTheLargestFileOfItsKind(t *testing.T) {
	for kind, refused := range map[model.Kind]int{
		model.Folder: MaxClientFrame, model.Skills: 10 << 20, model.ProjectSkills: 10 << 20,
		model.Dotfiles: 10 << 20, model.PiProfile: 10 << 20, model.Memory: 10 << 20,
	} {
		content := make([]byte, kind.Policy().MaxFileSize)
		_, _ = rand.Read(content) // it never fails
		entry := object.AppendEntry(nil, object.TypeBlob, content)
		conn := NewConn(new(bytes.Buffer), MaxClientFrame)
		_ = conn.WriteEdit(Edit{Path: model.Path(strings.Repeat("a", model.MaxSegmentBytes)), Entry: entry})
		_ = conn.WriteEdit(Edit{Path: "b", Entry: make([]byte, refused)})
		_ = conn.Flush() // a buffer takes everything
		arrived := 0
		_, err := conn.ReceiveEdits(kind.Policy(), func(e Edit) error {
			arrived += len(e.Entry)
			return nil
		})
		if arrived != len(entry) || model.KindOf(err) != model.OverLimit || conn.maxFrame != MaxClientFrame {
			t.Errorf("%s: %d of %d bytes arrived, then %v, and the limit is left at %d", kind, arrived, len(entry), err, conn.maxFrame)
		}
	}
}
