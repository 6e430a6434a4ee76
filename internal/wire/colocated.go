package wire

import "mend/internal/model"

// Launches in colocated mode, each for its person alone.
var (
	// WithdrawLaunch erases a launch that is not sealed, and its session if that has no other.
	WithdrawLaunch = Op[SnapshotRef, None]{"launch.withdraw"}
	// SaveWrites commits what was written in the folders that a launch may write in place.
	SaveWrites = Op[SnapshotRef, []model.SavedWrites]{"launch.writes"}
)

// Host paths, for the operator of a server with one organization.
var (
	AddHostPath    = Op[HostPath, model.Mount]{"host-path.add"}
	RemoveHostPath = Op[HostPath, model.Mount]{"host-path.remove"}
)

// A HostPath gives a directory of the server's machine to a project's sessions. Adding it again replaces As and Write.
type HostPath struct {
	Project model.Name `json:"project"`
	// Path is absolute. A removal also takes the mount's name here.
	Path string `json:"path"`
	// As is the mount's name, by default made from the directory's.
	As    model.Name `json:"as,omitempty"`
	Write bool       `json:"write,omitempty"`
}
