package deliver

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"mend/internal/content/unpack"
	"mend/internal/model"
	"mend/internal/wire"
)

func TestOnlyAFailureOfTheCacheLeadsToADownloadWithoutIt(t *testing.T) {
	t.Parallel()
	missing := filepath.Join(t.TempDir(), "no", "such")
	for _, c := range []struct {
		err  error
		want bool
	}{
		{os.Mkdir(missing, 0o700), true},
		{errors.Join(os.Symlink("holder", missing)), true},
		{os.Rename(missing, missing+"2"), true},
		{syscall.ENOLCK, true},
		{syscall.ENOTSUP, true},
		{unpack.ErrAltered, true},
		{nil, false},
		{wire.ErrCut, false},
		{model.Damaged.Errorf("the repository is damaged"), false},
	} {
		if got := cacheFailed(c.err); got != c.want {
			t.Errorf("cacheFailed(%v) = %t, want %t", c.err, got, c.want)
		}
	}
}
