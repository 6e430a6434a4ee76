package deliver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"mend/internal/agent/harness"
	"mend/internal/agent/homefiles"
	"mend/internal/agent/workspace"
	"mend/internal/content/disk"
	"mend/internal/model"
)

func stage(ctx context.Context, files download, dir string) error {
	if err := errors.Join(disk.Remove(dir), os.MkdirAll(filepath.Dir(dir), 0o700)); err != nil {
		return err
	}
	return files.into(ctx, dir)
}

func (d Deliverer) warnOfInput(kind model.Kind, reason string) {
	switch reason {
	case model.ReasonOwnHome:
		d.Console.Infof("your dotfiles are not applied: they go only into a private home (--home private)")
	case model.ReasonAnothers:
		d.Console.Warnf("the snapshot's %s is left out: %s; you get your own, if you have one", kind.Policy().Noun, reason)
	default:
		d.Console.Warnf("%s is left out: %s", kind.Of(""), reason)
	}
}

// filePieces makes a piece of each file of a source, so that it shares directories with what else is in the home.
func (d Deliverer) filePieces(plan model.Plan, policy model.Policy) (pieces []homefiles.Piece, err error) {
	dir, _, ok := d.Space.Staged(plan, policy.Kind)
	if !ok {
		return nil, nil
	}
	err = disk.Walk(dir, func(entry disk.Entry, err error) error {
		if err == nil && !entry.Type().IsDir() {
			pieces = append(pieces, homefiles.Piece{From: filepath.Join(dir, entry.Path), To: harness.Program(policy.OnlyFor).Dir().Join(entry.Path)})
		}
		return err
	})
	return pieces, err
}

func (d Deliverer) homeFiles() homefiles.Home {
	return homefiles.Home{Root: d.Space.Root, Dir: workspace.HarnessDir, List: workspace.OwnDir + "/laid.json"}
}

// ClearHome removes what an earlier FillHome copied. Call it before the user's own files are linked in, so that
// those come back wherever Mend's no longer replace them.
func (d Deliverer) ClearHome() {
	if err := errors.Join(d.homeFiles().RemoveUnchanged(), disk.Remove(d.Space.Path(model.InputsDir))); err != nil {
		d.Console.Warn(err)
	}
}

// FillHome copies the staged sources of a plan into the home. Whatever is in their way is moved to asideDir. Leave that
// empty only for a new home, which holds nothing but copies.
func (d Deliverer) FillHome(plan model.Plan, asideDir string) []error {
	var files []homefiles.Piece
	var filesErr error
	for _, policy := range model.Policies() {
		if policy.CopiedToHome {
			more, err := d.filePieces(plan, policy)
			files, filesErr = append(files, more...), errors.Join(filesErr, err)
		}
	}
	skills, problems := d.skillPieces(plan)
	if filesErr != nil {
		problems = append(problems, filesErr)
	}
	home := d.homeFiles()
	home.Aside = asideDir
	moved, failures := home.Install(slices.Concat(files, skills))
	for _, path := range moved {
		d.Console.Warnf("%s was not as Mend had laid it, so that copy is now at %s", path, filepath.Join(asideDir, string(path)))
	}
	return append(problems, failures...)
}
