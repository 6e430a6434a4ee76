// Package vet holds files to what their kind asks of their content. A client does so before it sends any, and the
// server before it commits them.
package vet

import (
	"fmt"
	"slices"
	"strings"

	"mend/internal/model"
	"mend/internal/skill"
)

// maxNamed is how many faults a refusal spells out.
const maxNamed = 20

// Files are some whole entries of the top of a tree.
type Files struct {
	// Paths are in Git's order, and Read takes an index into them.
	Paths []model.Path
	Read  func(i int) ([]byte, error)
}

// Applies reports whether a kind asks anything of its files.
func Applies(policy model.Policy) bool { return policy.HoldsSkills || policy.RefusesCredentials }

// Check names all that keeps the files out of a source.
func (f Files) Check(policy model.Policy) error {
	switch {
	case policy.HoldsSkills:
		return f.checkSkills()
	case policy.RefusesCredentials:
		return f.checkCredentials(policy)
	default:
		return nil
	}
}

func (f Files) checkSkills() error {
	var faults []string
	var dir model.Path
	for _, path := range f.Paths {
		if path.Top() == dir {
			continue
		}
		dir = path.Top()
		i, found := slices.BinarySearch(f.Paths, dir.Join(model.SkillFile))
		if !found {
			faults = append(faults, f.explainMissing(dir))
			continue
		}
		content, err := f.Read(i)
		if err != nil {
			return err
		}
		if _, err := skill.Parse(content); err != nil {
			faults = append(faults, fmt.Sprintf("%s %v", f.Paths[i], err))
		}
	}
	if faults == nil {
		return nil
	}
	return model.Invalid.Errorf("%s would not load, so nothing was changed:%s", model.Count(len(faults), "skill"), list(faults)).
		WithHint(`a skill is a directory with a %s that begins with the lines "---", "name: NAME", "description: WHEN TO USE IT" and "---"`, model.SkillFile)
}

func (f Files) explainMissing(dir model.Path) string {
	for _, path := range f.Paths {
		if path.Within(dir) && strings.HasPrefix(strings.ToLower(path.Base()), strings.ToLower(model.SkillFile)) {
			return fmt.Sprintf("%s has no %s, only %s", dir, model.SkillFile, path)
		}
	}
	return fmt.Sprintf("%s has no %s", dir, model.SkillFile)
}

func list(faults []string) string {
	if more := len(faults) - maxNamed; more > 0 {
		faults = append(faults[:maxNamed:maxNamed], fmt.Sprintf("and %d more", more))
	}
	return "\n  " + strings.Join(faults, "\n  ")
}
