package wire

import (
	"time"

	"mend/internal/model"
)

// Later launches of a session, and its provider state. All are for the session's person alone.
var (
	// ReopenLaunch is OpenLaunch for a session that exists: it plans today's selections.
	ReopenLaunch = writes[Reopening, Resumed]("launch.reopen", ItsPerson, "resume a session with today's sources")
	// ResumeLaunch opens a launch in a kept workspace. A repeat changes nothing.
	ResumeLaunch = writes[Resumption, Resumed]("launch.resume", ItsPerson, "resume a session in its workspace")
	// ListOutdated compares a launch's sources with those that ReopenLaunch would plan.
	ListOutdated = reads[SnapshotRef, []model.OutdatedSource]("launch.outdated", ItsPerson, "see which of a launch's sources are older than today's")
	// SaveState carries an Upload. That of a removed session, or of a launch older than the saved one's, changes nothing.
	SaveState = writes[State, None]("state.save", ItsPerson, "save a session's conversation")
	// FetchState sends the archive as data frames.
	FetchState = downloads[SessionRef, None]("state.fetch", ItsPerson, "download a session's conversation")
	// RecoverSession adds what the server lacks of a session, as after a backup was restored. A repeat changes nothing.
	RecoverSession = writes[Recovery, model.Session]("session.recover", ItsPerson, "restore the record of a session from its workspace")
)

// A Recovery is what a workspace remembers of its session.
type Recovery struct {
	Session model.SessionID `json:"session"`
	Project model.Name      `json:"project"`
	// Command is the session's first.
	Command   []string        `json:"command"`
	Workspace model.Workspace `json:"workspace"`
	// Launches are oldest first.
	Launches []model.Process `json:"launches"`
}

// A Return is what a Reopening and a Resumption have in common.
type Return struct {
	// Program is the base name of the command.
	Program string `json:"program"`
	// After is the latest launch of the workspace, if that is not a new one.
	After model.SnapshotID `json:"after,omitempty"`
}

// A Reopening asks for a launch with a new snapshot.
type Reopening struct {
	Session model.SessionID `json:"session"`
	Return
	// Trees is as in a Launch.
	Trees bool `json:"trees,omitempty"`
}

// A Resumption is a launch in a kept workspace. The client chooses its id, and it has the sources of the snapshot that it
// Resumes.
type Resumption struct {
	Snapshot model.SnapshotID `json:"snapshot"`
	Resumes  model.SnapshotID `json:"resumes"`
	Return
	// Lost are the sources that the workspace no longer has, by their keys in that snapshot.
	Lost []model.Arrival `json:"lost,omitempty"`
	// At is set if the launch began while the server could not be reached. It has then already happened, so it is recorded even
	// while another runs.
	At time.Time `json:"at,omitzero"`
}

// Resumed is what a later launch takes over.
type Resumed struct {
	// The Plan for a kept workspace has only its live mounts.
	Plan     model.Plan     `json:"plan,omitzero"`
	Previous *model.Process `json:"previous,omitempty"`
	// State is set if the server has one that is newer than the workspace's.
	State *model.StateTotals `json:"state,omitempty"`
}

// A Removal erases the session's State too, unless it is to keep that.
type Removal struct {
	Session   model.SessionID `json:"session"`
	KeepState bool            `json:"keep_state,omitempty"`
}

// A State is the harnesses' conversations when a launch ended. The upload is a gzipped tar.
type State struct {
	Snapshot model.SnapshotID `json:"snapshot"`
	model.StateTotals
	Upload
}

// Attachment returns the upload, under a limit of its own.
func (s *State) Attachment() *Upload {
	s.limit = model.MaxStateSize
	return &s.Upload
}
