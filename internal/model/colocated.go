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

// ErrColocatedCluster refuses colocated mode on a node of a cluster.
var ErrColocatedCluster error = Invalid.Errorf("colocated mode is for one machine, and not for a cluster: set MEND_SESSION_STORE=captured")

// A Colocation is how a client finds out whether it is on the server's machine.
type Colocation struct {
	// Dir holds the checkouts. Proof is a value that a client can get from Dir only if it is on the server's machine.
	Dir   string `json:"dir"`
	Proof string `json:"proof"`
	// Data is the server's data directory.
	Data string `json:"data"`
}

// Hidden returns the server's directories that no session is to see.
func (c Colocation) Hidden() []string { return []string{c.Dir, c.Data} }

// SavedWrites is the result of committing what colocated sessions wrote in a folder's checkout.
type SavedWrites struct {
	Folder Name      `json:"folder"`
	Commit object.ID `json:"commit"`
	// Committed reports whether there were writes to commit.
	Committed bool `json:"committed"`
	// Behind lists up to MaxListing paths at which the checkout differs from Commit.
	Behind []Path `json:"behind,omitempty"`
	// Skipped lists up to MaxListing entries that were not committed. They stay in the checkout, at Dir.
	Skipped []Skipped `json:"skipped"`
	Dir     string    `json:"dir"`
	// Problem is set if the writes are not committed yet.
	Problem string `json:"problem,omitempty"`
}

// HostPath is the kind of a mount that is a directory of the server's machine. It is no source, and has no commits.
const HostPath Kind = "host-path"

// LiveStanding describes a live mount, as in "live, read-only". It is empty for a copy.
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
