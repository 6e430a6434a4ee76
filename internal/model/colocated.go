package model

import "mend/gitstore/object"

// SessionStore says how a server's folders and references reach sessions.
type SessionStore string

// The session stores.
const (
	// Captured gives each session copies.
	Captured SessionStore = "captured"
	// Colocated, which is deprecated, mounts one shared checkout of each in sessions on the server's machine.
	Colocated SessionStore = "colocated"
)

// Check reports why a server of this tenancy cannot have s.
func (s SessionStore) Check(tenancy Tenancy) error {
	if s == Colocated && tenancy != SingleTenant {
		return Invalid.Errorf("colocated mode is for one organization: set MEND_TENANCY=single, or MEND_SESSION_STORE=captured")
	}
	return nil
}

// A Colocation is how a client finds out whether it is on the server's machine.
type Colocation struct {
	// Dir holds the checkouts, and Proof is what it yields on that machine alone.
	Dir   string `json:"dir"`
	Proof string `json:"proof"`
	// Data is the server's data directory.
	Data string `json:"data"`
}

// Hidden returns the server's directories that no session is to see.
func (c Colocation) Hidden() []string { return []string{c.Dir, c.Data} }

// SavedWrites are how a folder stands once what sessions wrote in its checkout is committed.
type SavedWrites struct {
	Folder Name      `json:"folder"`
	Commit object.ID `json:"commit"`
	// Committed reports whether there were writes to commit.
	Committed bool `json:"committed"`
	// Behind is the first MaxListing of the paths at which the checkout is not as Commit has it.
	Behind []Path `json:"behind,omitempty"`
	// Skipped is the first MaxListing of what stays in the checkout, at Dir, and is in no commit.
	Skipped []Skipped `json:"skipped"`
	Dir     string    `json:"dir"`
	// Problem is set if the writes are not committed yet.
	Problem string `json:"problem,omitempty"`
}

// HostPath is the kind of a mount that is a directory of the server's machine. It is no source, and has no commits.
const HostPath Kind = "host-path"

// LiveStanding says what sets a live mount apart from a copy, and is empty for a copy.
func (r Revision) LiveStanding() string {
	switch {
	case !r.Live:
		return ""
	case r.ReadOnly:
		return "live, read-only"
	default:
		return "live, writable"
	}
}
