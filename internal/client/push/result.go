package push

import (
	"slices"

	"mend/internal/client/synced"
	"mend/internal/content/clash"
	"mend/internal/model"
	"mend/internal/wire"
)

// A Result describes a finished push. Its JSON field names are a public contract.
type Result struct {
	Kind model.Kind `json:"kind"`
	Name model.Name `json:"name"`
	// Project is set for a project's skills.
	Project model.Name `json:"project,omitempty"`
	DryRun  bool       `json:"dry_run"`
	model.Outcome
	// MaxFile is the size of the largest file that the source takes.
	MaxFile model.Size `json:"max_file"`
	// Sent is the size of the content that went to the server, after any compression.
	Sent    model.Size      `json:"sent_bytes"`
	Changes []model.Change  `json:"changes"`
	Skipped []model.Skipped `json:"skipped"`
	// Outdated are the skipped paths whose older version stays in the source.
	// Lost are the skipped paths whose older version is removed.
	Outdated      []model.Skipped `json:"outdated"`
	Lost          []model.Skipped `json:"lost"`
	SkillWarnings []SkillWarning  `json:"skill_warnings,omitempty"`
	// Secrets and Clashes list only warnings about paths that this push adds or changes, so later pushes repeat no warnings.
	Secrets []model.Path  `json:"secrets"`
	Clashes []clash.Names `json:"clashes"`
	// Conflicts are the changes that the directory lacked, whether they were kept or overwritten.
	Conflicts []model.PushConflict `json:"conflicts"`
	// StillStored are the excluded paths at which the source still has something.
	StillStored []model.Path `json:"excluded_but_stored,omitempty"`
	// GitIgnored are the added files that Git ignores.
	GitIgnored []model.Path `json:"git_ignored,omitempty"`
	// RecordErr says why the directory's base could not be read or saved.
	RecordErr error `json:"-"`
}

// SkippedFor returns the entries of skipped that have the given reason.
func SkippedFor(skipped []model.Skipped, reason model.SkipReason) []model.Skipped {
	return slices.DeleteFunc(slices.Clone(skipped), func(s model.Skipped) bool { return s.Reason != reason })
}

func (x *exchange) result(req wire.PushRequest, outcome model.Outcome, after synced.Listing) Result {
	result := Result{
		Kind: req.Kind, Name: req.Name, Project: req.Project, DryRun: req.DryRun, Outcome: outcome, Sent: x.sent, Changes: x.changes,
		Skipped: append([]model.Skipped{}, x.dir.Skipped...), Secrets: []model.Path{}, Clashes: []clash.Names{},
	}
	result.MaxFile = x.policy(req).MaxFileSize
	result.Conflicts = x.guard.conflicts()
	result.Outdated, result.Lost = []model.Skipped{}, []model.Skipped{}
	for _, skipped := range x.dir.Skipped {
		if holdsVersionOf(after, skipped) {
			result.Outdated = append(result.Outdated, skipped)
		} else if excludesStored(after, skipped) {
			result.StillStored = append(result.StillStored, model.Path(skipped.Path))
		} else if holdsVersionOf(x.base, skipped) || excludesStored(x.base, skipped) {
			result.Lost = append(result.Lost, skipped)
		}
	}
	for _, change := range x.changes {
		if i, found := findFile(x.dir.Files, change.Path); found && x.dir.Files[i].LooksSecret() {
			result.Secrets = append(result.Secrets, change.Path)
		}
	}
	if outcome.Added > 0 {
		result.Clashes = clash.New(after.Paths(), x.base.Holds)
	}
	return result
}
