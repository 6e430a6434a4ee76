package wire

import (
	"time"

	"mend/internal/model"
)

// Sessions and their launches.
var (
	// PlanSession seals a snapshot from the sources alone, for another executor.
	PlanSession = writes[Launch, model.Plan]("session.plan", Members, "get a plan for another executor")
	// OpenLaunch starts a session. It counts as running for as long as this stream stays open.
	OpenLaunch = writes[Launch, model.Plan]("launch.open", Members, "start a session")
	// Download sends an archive as data frames, before its reply.
	Download = downloads[ArchiveRef, None]("launch.download", Members, "download a launch's archive")
	// SealLaunch records what arrived, after which the snapshot cannot change. A repeat changes nothing.
	SealLaunch = writes[Seal, model.Snapshot]("launch.seal", ItsPerson, "record what a launch received")
	// AttachLaunch makes a launch count as running for as long as this stream stays open. A supervisor
	// repeats it well within IdleTimeout.
	AttachLaunch = writes[SnapshotRef, None]("launch.attach", ItsPerson, "mark a launch as running")
	// RenewLaunch makes a launch that has no supervisor count as running for model.AttachedLease from now.
	RenewLaunch = writes[SnapshotRef, None]("launch.renew", ItsPerson, "mark a conversation as still running")
	// OpenLateLaunch records a session that began without the server. A repeat changes nothing.
	OpenLateLaunch = writes[LateLaunch, None]("launch.late", ItsPerson, "record a session that began without the server")
	// EndLaunch records how the command ended, or that it never started. A repeat changes nothing.
	EndLaunch = writes[End, None]("launch.end", ItsPerson, "record how a launch ended")

	ListSessions = reads[SessionFilter, []model.Session]("session.list", Members, "list sessions")
	ShowSession  = reads[SessionRef, model.Session]("session.show", Members, "see a session")
	TitleSession = writes[SessionTitle, model.Session]("session.title", ItsPerson, "change a session's title")
	// RemoveSession records that its person deleted the workspace. A running session is refused.
	RemoveSession = writes[Removal, model.Session]("session.remove", ItsPerson, "remove a session")
)

// A Launch asks for a plan to run a command with.
type Launch struct {
	// Project is by default that of the snapshot or the handoff.
	Project model.Name `json:"project"`
	Command []string   `json:"command"`
	Title   model.Line `json:"title,omitempty"`
	// Pack, or NoPack, overrides the project's default.
	Pack   model.Name `json:"pack,omitempty"`
	NoPack bool       `json:"no_pack,omitempty"`
	// Handoff is one to continue from.
	Handoff model.Name `json:"handoff,omitempty"`
	// Snapshot asks for what that launch received, in place of all else.
	Snapshot model.SnapshotID `json:"snapshot,omitempty"`
	// Attached is set for a conversation in an attached checkout. The agent keeps its own home, so of the scoped sources
	// it gets only skills. The launch starts as if renewed.
	Attached bool `json:"attached,omitempty"`
	// Trees is set by a client that uses FetchTree. The plan then waits for no archive, and its sources have no SHA256 or Bytes.
	// PlanSession ignores it.
	Trees bool `json:"trees,omitempty"`
}

// A LateLaunch is a new session with the sources of one of the caller's earlier launches. The client chooses its ids.
type LateLaunch struct {
	Session  model.SessionID  `json:"session"`
	Snapshot model.SnapshotID `json:"snapshot"`
	Repeats  model.SnapshotID `json:"repeats"`
	Command  []string         `json:"command"`
	At       time.Time        `json:"at"`
	// Lost are the sources that the client no longer had, by their keys in the earlier launch.
	Lost []model.Arrival `json:"lost,omitempty"`
}

// An ArchiveRef picks one source of one launch.
type ArchiveRef struct {
	Key model.ArchiveKey `json:"key"`
}

// A Seal is a client's report on the workspace that it has made ready. It covers every source of the plan.
type Seal struct {
	Snapshot  model.SnapshotID `json:"snapshot"`
	Workspace model.Workspace  `json:"workspace"`
	Arrivals  []model.Arrival  `json:"arrivals"`
	Note      string           `json:"note"`
}

// A SnapshotRef picks a launch by its snapshot.
type SnapshotRef struct {
	Snapshot model.SnapshotID `json:"snapshot"`
}

// An End is how and when a command ended. It may be sent long after.
type End struct {
	Snapshot model.SnapshotID `json:"snapshot"`
	ExitCode int              `json:"exit_code"`
	At       time.Time        `json:"at"`
}

// A SessionRef picks a session by its id, or by a prefix that only it has.
type SessionRef struct {
	Session model.SessionID `json:"session"`
}

// A SessionTitle names a session. With an empty Title, the session takes its handoff's or its work's again.
type SessionTitle struct {
	SessionRef
	Title model.Line `json:"title"`
}

// A SessionFilter narrows a list of sessions, which is newest first.
type SessionFilter struct {
	Project model.Name `json:"project,omitempty"`
	Mine    bool       `json:"mine,omitempty"`
	Person  model.Name `json:"person,omitempty"`
	// Agent is the base name of the session's program, in any case.
	Agent model.Line `json:"agent,omitempty"`
	// Since and Until bound when a session started. Since is inclusive, and Until is not.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Each word of Text must start the id, or a word of the title, a branch or a commit's subject, in any case.
	Text model.Line `json:"text,omitempty"`
	// After is the last session of the page before.
	After model.SessionID `json:"after,omitempty"`
	// Removed includes the sessions whose workspace was deleted.
	Removed bool `json:"removed,omitempty"`
	// Limit is at most, and by default, model.MaxListing.
	Limit int `json:"limit,omitempty"`
}
