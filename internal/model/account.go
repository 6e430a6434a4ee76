package model

import "time"

// Role is an account's standing in its organization.
type Role string

// The roles.
const (
	Owner  Role = "owner"
	Member Role = "member"
)

// Check reports whether r is a role.
func (r Role) Check() error {
	if r != Owner && r != Member {
		return Invalid.Errorf("%q is not a role: use owner or member", Shorten(string(r), MaxNameLength))
	}
	return nil
}

// An Account is a person, or a bot, in one organization.
type Account struct {
	Name      Name      `json:"name"`
	Org       Name      `json:"org"`
	Role      Role      `json:"role"`
	Operator  bool      `json:"operator"`
	CreatedAt time.Time `json:"created_at"`
}

// Door is the way by which a request reached the server.
type Door string

// The doors.
const (
	DoorSSH Door = "ssh"
	DoorWeb Door = "web"
	// DoorAdmin is the server's own machine: first start, recovery and admin commands.
	DoorAdmin Door = "admin"
)

// Action names a kind of change in the audit log, as noun.verb.
type Action string
