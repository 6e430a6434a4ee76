package launch

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"mend/internal/model"
	"mend/internal/unpack"
)

// stage unpacks a scoped source into the workspace. It stays out of the cache, which outlives sessions.
func stage(ctx context.Context, archive unpack.Archive, dir string) error {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Dir(dir), 0o700)); err != nil {
		return err
	}
	archive.ReadOnly = false
	return archive.Into(ctx, dir)
}

func (l *launch) warnOfInput(kind model.Kind, reason string) {
	switch reason {
	case model.ReasonOwnHome:
		l.console.Infof("your dotfiles are not applied: they go only into a private home (--home private)")
	case model.ReasonAnothers:
		l.console.Warnf("the snapshot's %s is left out: %s; you get your own, if you have one", kind.Policy().Noun, reason)
	default:
		l.console.Warnf("%s is left out: %s", kind.Of(""), reason)
	}
}

// staged returns the directory that holds a scoped source as it arrived, and its revision. ok is false if the
// launch got none of that kind. The directory stays for as long as the workspace, and is not to be changed.
func (l *launch) staged(kind model.Kind) (dir string, revision model.Revision, ok bool) {
	dir = l.space.Path(kind.Policy().Landing(model.Name(kind)))
	for _, source := range l.plan.Sources {
		if source.Kind == kind {
			_, err := os.Stat(dir)
			return dir, source.Revision, err == nil
		}
	}
	return dir, revision, false
}

// layInputs puts the dotfiles, the pi profile and the skills that have arrived where they belong.
func (l *launch) layInputs() (problems []error) { return nil }
