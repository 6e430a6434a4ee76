package model

import (
	"slices"
	"strings"
	"time"
)

// InviteID identifies an invite. It is not the secret in the invite's link.
type InviteID string

// A Site is how people reach a server.
type Site struct {
	URL string `json:"url"`
	// Loopback reports that URL works only on the server's machine.
	Loopback bool `json:"loopback,omitempty"`
	// SSH is HOST:PORT, and HostKey the fingerprint of the key that answers there.
	SSH     string  `json:"ssh"`
	HostKey string  `json:"host_key"`
	Tenancy Tenancy `json:"tenancy"`

	SessionStore SessionStore `json:"session_store"`
}

// A Link is a URL that works once, to sign in or to accept an invite.
type Link struct {
	// URL is given only when the link is made.
	URL       string    `json:"url,omitempty"`
	ExpiresAt time.Time `json:"expires_at"`
	// Loopback reports that the link, or the SSH address that it leads to, works only on the server's machine.
	Loopback bool `json:"loopback,omitempty"`
}

// An Invite is a link that makes an account.
type Invite struct {
	ID        InviteID  `json:"id"`
	Org       Name      `json:"org"`
	Role      Role      `json:"role"`
	CreatedBy Name      `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	Link
}

// A Key is a registered SSH key.
type Key struct {
	ID          KeyID  `json:"id"`
	Type        string `json:"type"`
	Fingerprint string `json:"fingerprint"`
	Comment     string `json:"comment"`
	// PushOnly is the first of PushTo.
	PushOnly Name `json:"push_only,omitempty"`
	// PushTo and Refresh are the folders and references of a CI key. A key that has either can do nothing else.
	PushTo    []Name    `json:"push_to,omitempty"`
	Refresh   []Name    `json:"refresh,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// Folders returns PushTo, also for a server that sends only PushOnly.
func (k Key) Folders() []Name {
	if len(k.PushTo) == 0 && k.PushOnly != "" {
		return []Name{k.PushOnly}
	}
	return k.PushTo
}

// Limits reads as `push to folder "docs", and refresh reference "sdk"`. It is empty for a key with all of its person's rights.
func (k Key) Limits() string {
	var parts []string
	add := func(verb string, kind Kind, names []Name) {
		var refs []string
		for _, name := range names {
			refs = append(refs, SourceRef{Kind: kind, Name: name}.String())
		}
		if len(refs) > 0 {
			parts = append(parts, verb+" "+And(refs))
		}
	}
	add("push to", Folder, k.Folders())
	add("refresh", Reference, k.Refresh)
	return strings.Join(parts, ", and ")
}

// SignInKeys returns the keys that are not CI keys.
func SignInKeys(keys []Key) []Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key Key) bool { return key.Limits() != "" })
}

// A Standing says how a person could sign in again.
type Standing struct {
	HasKey bool `json:"has_key"`
	// SignsOn is set for someone who has no key, and can sign in at their organization's provider.
	SignsOn bool `json:"signs_on,omitempty"`
	// LinkBy is the owner whose sign-in link for the person is open, if there is one.
	LinkBy Name `json:"link_by,omitempty"`
}

// CanReturn reports whether the person can sign in again without help.
func (s Standing) CanReturn() bool { return s.HasKey || s.SignsOn }

// EarlierMember names a removed person to the member who has their name now.
func EarlierMember(name Name) string { return "an earlier member named " + string(name) }

// A Browser is one that is signed in to an account.
type Browser struct {
	SignedInAt time.Time `json:"signed_in_at"`
	ExpiresAt  time.Time `json:"expires_at"`
	// Current reports that the request came from this browser.
	Current bool `json:"current"`
}

// A Recovery is what an owner's sign-in link for someone else stands for.
type Recovery struct {
	Account   Account
	CreatedBy Name
}

// An Org is all that the operator sees of an organization.
type Org struct {
	Name      Name      `json:"name"`
	Members   int       `json:"members"`
	CreatedAt time.Time `json:"created_at"`
}

// An AuditPage is part of the audit log, newest first.
type AuditPage struct {
	Events []Event `json:"events"`
	// Next is the cursor for the next page, which holds the events before this id. It is zero on the last page.
	Next int64 `json:"next"`
}
