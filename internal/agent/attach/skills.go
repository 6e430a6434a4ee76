package attach

import (
	"context"
	"slices"

	"mend/gitstore/object"
	"mend/internal/agent/attach/install"
)

// linkSkills points the checkout's links at a delivery's skills, and reports whether any changed. Links to an intact
// copy of the same skills stay, because some agents have read them before any hook runs.
func (h *hook) linkSkills(ctx context.Context, a *attachment, got *delivery) bool {
	switch old := a.Linked; {
	case old != nil && !old.StagedIntact() && exists(old.Root):
		h.console.Warnf("the skills that were linked here had been altered, so they are replaced; that copy is in %s", old.Root)
		a.Linked = got
	case old == nil || !old.StagedIntact() || len(old.Skills) != len(got.Skills) || !slices.Equal(old.skillTrees(), got.skillTrees()):
		a.Linked = got
	}
	record, changed, notes, err := install.LinkSkills(ctx, a.Installed, a.Linked.Skills)
	a.Installed = record
	for _, each := range notes {
		if each.Kind == install.Problem {
			h.console.Warnf("%s", each.Text)
		}
	}
	if err != nil {
		h.console.Warnf("the skills are not up to date: %v", err)
	}
	return changed
}

// skillTrees returns the ids of the skills' libraries.
func (d *delivery) skillTrees() (trees []object.ID) {
	for _, source := range d.Plan.Sources {
		if source.Kind.Policy().HoldsSkills {
			trees = append(trees, source.Tree)
		}
	}
	return trees
}
