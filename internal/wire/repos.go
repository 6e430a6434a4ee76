package wire

import (
	"time"

	"mend/internal/model"
)

// Projects that are added to a running session.
var (
	// AddRepo and ListRepos are served only by a session's supervisor.
	AddRepo   = Op[RepoWanted, RepoAdded]{"repo.add"}
	ListRepos = Op[None, []model.AddedRepo]{"repo.list"}
	// RecordRepo tells the server of one. A repeat changes nothing.
	RecordRepo = Op[RepoRecord, None]{"repo.record"}
)

// RepoWanted asks for a project's repository.
type RepoWanted struct {
	Project model.Name    `json:"project"`
	Timeout time.Duration `json:"timeout_ns"`
}

// RepoAdded is a clone that is in place.
type RepoAdded struct {
	model.AddedRepo
	// Cloned is false if the session had it already.
	Cloned   bool           `json:"cloned"`
	Warnings []*model.Error `json:"warnings,omitempty"`
}

// A RepoRecord is what a launch added. It may be sent long after.
type RepoRecord struct {
	Snapshot model.SnapshotID `json:"snapshot"`
	model.AddedRepo
}
