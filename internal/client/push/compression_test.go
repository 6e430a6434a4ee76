package push

import (
	"fmt"
	"strings"
	"testing"

	"mend/internal/model"
	"mend/internal/wire"
)

func TestOnlyALargePushLeavesCompressionToAServerThatOffersIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		files                int
		chunks, uncompressed bool
	}{
		"small":                     {2, true, false},
		"large":                     {6, true, true},
		"large, to an older server": {6, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, contents := newFixture(t), map[string]string{}
			for i := range c.files {
				contents[fmt.Sprint(i)] = strings.Repeat(fmt.Sprintln("line", i), 130_000)
			}
			f.chunks = c.chunks
			f.fill(t, contents)
			result := f.mustRun(t, wire.PushRequest{})
			if len(f.edits) != c.files || result.Sent == 0 || result.Sent > model.Size(c.files*20_000) {
				t.Errorf("%d edits were sent, in %s", len(f.edits), result.Sent)
			}
			for _, edit := range f.edits {
				if edit.Entry.IsUncompressed() != c.uncompressed {
					t.Errorf("%s: IsUncompressed is %v", edit.Path, !c.uncompressed)
				}
			}
		})
	}
}
