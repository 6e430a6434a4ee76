package plan

import (
	"testing"

	"mend/gitstore/object"
	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

func TestAForecastKeepsOnlyWhatAVerdictWouldFind(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		files copies
		kept  int
	}{
		"small":          {copies{"", 3, noise(1 << 20)}, 0},
		"fits as a gzip": {copies{"", 80, make([]byte, 1<<20)}, 1},
		"too large":      {copies{"", 80, noise(1 << 20)}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			early, _ := newPlanner(t, 1<<30)
			content := with(t, newContent(t, map[model.Path][]byte{"readme": nil}), object.Uncompressed, c.files)
			reader, totals := readerOf(t, content)
			forecast := early.Forecast(t.Context(), reader, content.Tree, totals)
			forecast.Wait()
			Equal(t, len(early.loadBounds(content)), 0)
			forecast.Keep(content)
			Equal(t, len(early.loadBounds(content)), c.kept)
			if c.kept > 0 {
				late, _ := newPlanner(t, 1<<30)
				Equal(t, Must(late.TooLarge(t.Context(), content, totals))(t), false)
				Equal(t, early.loadBounds(content)[0], late.loadBounds(content)[0])
			}
		})
	}
}
