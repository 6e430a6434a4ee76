package model

import "mend/gitstore/object"

// A Plan tells an executor, the program that starts a session, which sources to put beside the worktree and where to get them.
type Plan struct {
	Session  SessionID             `json:"session"`
	Snapshot SnapshotID            `json:"snapshot"`
	Project  Name                  `json:"project"`
	Repo     RepoURL               `json:"repo,omitempty"`
	Sources  []PlanSource          `json:"sources"`
	GetURLs  map[ArchiveKey]string `json:"get_urls"`
	LeftOut  []LeftOut             `json:"left_out"`
	// Repeats is set if the sources are those of an earlier launch.
	Repeats *Repeat `json:"repeats,omitempty"`
	// Work is set if the launch continues from a handoff of the same project.
	Work *Work `json:"work,omitempty"`
	// Colocated is set if the launch must be on the server's machine, with mounts.
	Colocated *Colocation `json:"colocated,omitempty"`
}

// A Repeat names the earlier launch whose sources a plan repeats. Worktree is only for information: the plan does not restore it.
type Repeat struct {
	Snapshot SnapshotID `json:"snapshot"`
	Worktree *Worktree  `json:"worktree,omitempty"`
}

// A Revision is a source at one commit, and the place where it lands.
type Revision struct {
	// Name is the mount's name, and Source the source's own.
	Name        Name      `json:"name"`
	Kind        Kind      `json:"kind"`
	Source      Name      `json:"source"`
	Description Line      `json:"description,omitempty"`
	Path        string    `json:"path"`
	ReadOnly    bool      `json:"read_only"`
	Commit      object.ID `json:"commit"`
	Tree        object.ID `json:"tree"`
	// Part is the directory of the source that the launch gets, if not all of it. Tree is then that directory's.
	Part Path `json:"part,omitempty"`
	// Upstream is set for a reference.
	Upstream *Upstream `json:"upstream,omitempty"`
	// Unstored is set if pushes had skipped files, which are therefore missing or out of date.
	Unstored *UnstoredSample `json:"unstored,omitempty"`
	// Version is set for a pack. A pack's Tree is assembled from its items and their index, so it is not the tree of Commit. A
	// launch with a handoff and no pack also gets a Revision of kind Pack, with an empty Source.
	Version int `json:"version,omitempty"`
	// Live is set if Dir, on the server's machine, is mounted in place of a copy. It goes on changing after Commit.
	Live bool   `json:"live,omitempty"`
	Dir  string `json:"dir,omitempty"`
}

// Ref returns the kind and name to show for r. A handoff delivered without a pack is shown as a handoff.
func (r Revision) Ref() SourceRef {
	if r.Kind == Pack && r.Source == "" {
		return SourceRef{Kind: Handoff, Name: r.Name}
	}
	return SourceRef{Kind: r.Kind, Name: r.Name}
}

// A PlanSource is one archive of a plan: a gzipped tar with the tree at its root. A live one has no archive.
type PlanSource struct {
	Revision
	Key ArchiveKey `json:"key"`
	// SHA256, in hexadecimal, and Bytes describe the compressed file. They are zero for a client that asked for trees.
	SHA256 string `json:"sha256"`
	Bytes  Size   `json:"bytes"`
	// Files and UnpackedBytes describe what it expands to. Directories count in neither.
	Files         int  `json:"files"`
	UnpackedBytes Size `json:"unpacked_bytes"`
	// Items are those of a pack.
	Items []PackedItem `json:"items,omitempty"`
}

// LeftOut is a selected source that a session does not receive.
type LeftOut struct {
	Name   Name   `json:"name"`
	Kind   Kind   `json:"kind"`
	Reason string `json:"reason"`
}

// ReasonTooLarge is the reason given for a source whose archive is over MaxArchiveSize.
func ReasonTooLarge() string { return "archive is over " + MaxArchiveSize.String() }
