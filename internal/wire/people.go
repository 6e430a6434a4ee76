package wire

import "mend/internal/model"

// People, their keys and invites, and the audit log.
var (
	Whoami       = reads[None, model.Account]("account.whoami", Members, "see their own account")
	ShowSite     = reads[None, model.Site]("server.site", Members, "see the server's addresses")
	LoginLink    = writes[None, model.Link]("account.link", Members, "make a link that signs their browser in")
	AddMember    = writes[NewMember, model.Account]("member.add", Owners, "add members")
	ListMembers  = reads[None, []model.Account]("member.list", Members, "list members")
	SetRole      = writes[MemberRole, model.Account]("member.role", Owners, "change roles")
	RemoveMember = writes[MemberRef, model.Account]("member.remove", Owners, "remove members")

	CreateRecoveryLink = writes[MemberRef, model.Link]("member.link", Owners, "make a sign-in link for someone who has no key")
	CancelRecoveryLink = writes[None, None]("account.cancel-link", Members, "cancel the sign-in link that an owner made for them")
	ShowStanding       = reads[None, model.Standing]("account.standing", Members, "see how they could sign in again")

	ListBrowsers  = reads[None, []model.Browser]("account.browsers", Members, "list their signed-in browsers")
	SignOutOthers = writes[None, None]("account.sign-out-others", Members, "sign their other browsers out")

	CreateInvite = writes[NewInvite, model.Invite]("invite.create", Owners, "invite people")
	ListInvites  = reads[None, []model.Invite]("invite.list", Owners, "see and revoke invites")
	RevokeInvite = writes[InviteRef, model.Invite]("invite.revoke", Owners, "see and revoke invites")

	AddKey = writes[NewKey, model.Key]("key.add", Members, "add an SSH key of their own")
	// AddCIKey is apart from AddKey so that an older server refuses it, and does not add a key without its limits.
	AddCIKey  = writes[NewCIKey, model.Key]("key.add-ci", Owners, "add keys that push to folders or refresh references")
	ListKeys  = reads[None, []model.Key]("key.list", Members, "list their own SSH keys")
	RemoveKey = writes[KeyRef, model.Key]("key.remove", Members, "remove an SSH key of their own")

	Audit = reads[AuditFilter, model.AuditPage]("audit.list", Owners, "read the audit log")

	// CreateOrg and InviteFirstOwner return the invite of an organization's first owner.
	CreateOrg        = writes[OrgRef, model.Invite]("org.create", OperatorOfSeveral, "create an organization")
	InviteFirstOwner = writes[OrgRef, model.Invite]("org.invite", OperatorOfSeveral, "invite an organization's first owner")
	ListOrgs         = reads[None, []model.Org]("org.list", OperatorOfSeveral, "list organizations")

	// These two are served on the operator's socket alone.
	AdminLoginLink = writes[AccountRef, model.Link]("admin.login-link", Admin, "make a sign-in link for any account")
	AdminAddOwner  = writes[NewOwner, model.Account]("admin.add-owner", Admin, "make an owner")
)

// NewMember asks for an account with one SSH key.
type NewMember struct {
	Name model.Name `json:"name"`
	Role model.Role `json:"role"`
	// Key is the text of a .pub file.
	Key string `json:"key"`
}

// A MemberRef picks an account of the caller's organization.
type MemberRef struct {
	Name model.Name `json:"name"`
}

// A MemberRole gives an account a role.
type MemberRole struct {
	Name model.Name `json:"name"`
	Role model.Role `json:"role"`
}

// NewInvite asks for an invite: by default for a member, and for a week.
type NewInvite struct {
	Role  model.Role `json:"role,omitempty"`
	Hours int        `json:"hours,omitempty"`
}

// An InviteRef picks an invite.
type InviteRef struct {
	ID model.InviteID `json:"id"`
}

// FarewellPrefix starts the SSH banner that tells a removed person's key why it is refused.
const FarewellPrefix = "mend: "

// OutagePrefix starts the SSH banner that says why the server cannot look a key up. The server then hangs up.
const OutagePrefix = "mend cannot check your key: "

// JoinPath follows an invite's link in the URL to which a client posts a Join, and which answers with Joined.
const JoinPath = "/join"

// A Join uses an invite for an account with one SSH key.
type Join struct {
	Name model.Name `json:"name"`
	Key  string     `json:"key"`
}

// Joined is a new account, and where it signs in.
type Joined struct {
	Account model.Account `json:"account"`
	Site    model.Site    `json:"site"`
}

// NewKey registers the text of a .pub file for the caller.
type NewKey struct {
	Key      string     `json:"key"`
	PushOnly model.Name `json:"push_only,omitempty"`
}

// NewCIKey registers a key that can push to some folders and refresh some references, and do nothing else.
type NewCIKey struct {
	Key     string       `json:"key"`
	PushTo  []model.Name `json:"push_to,omitempty"`
	Refresh []model.Name `json:"refresh,omitempty"`
}

// A KeyRef picks one of the caller's keys by its id or its fingerprint.
type KeyRef struct {
	Key string `json:"key"`
}

// An AuditFilter picks a page of the audit log.
type AuditFilter struct {
	Actor model.Name `json:"actor,omitempty"`
	// Subject also finds a project's rows from before it was given this name.
	Subject model.Name `json:"subject,omitempty"`
	// Action is any part of one, in any case, such as "folder", "role" or "folder.push".
	Action model.Action `json:"action,omitempty"`
	Before int64        `json:"before,omitempty"`
	// Limit is at most, and by default, model.MaxListing.
	Limit int `json:"limit,omitempty"`
}

// An OrgRef picks an organization.
type OrgRef struct {
	Name model.Name `json:"name"`
}

// An AccountRef picks any account of a server. Org may be left out where there is only one.
type AccountRef struct {
	Org  model.Name `json:"org,omitempty"`
	Name model.Name `json:"name"`
}

// NewOwner makes an account an owner, creating it if need be, and gives it a key.
type NewOwner struct {
	AccountRef
	Key      string `json:"key"`
	Operator bool   `json:"operator,omitempty"`
}
