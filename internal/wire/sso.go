package wire

import "mend/internal/model"

// Single sign-on. Signing in and linking an account need a browser, so they are not operations.
var (
	ShowSSO      = reads[None, model.SSO]("sso.show", Owners, "see the settings of single sign-on")
	SetSSO       = writes[NewSSO, model.SSO]("sso.set", Owners, "set up single sign-on")
	RemoveSSO    = writes[None, model.SSO]("sso.remove", Owners, "turn single sign-on off")
	ExtendSignIn = writes[MemberRef, model.Extension]("sso.extend", Owners, "give a member time to link their account")
	Readmit      = writes[FormerRef, model.FormerMember]("sso.readmit", Owners, "let a removed person join again")
	SetBot       = writes[BotRule, None]("sso.bot", Owners, "keep a bot's account from lapsing")
	ShowIdentity = reads[None, model.Identity]("account.identity", Members, "see whether their account is linked for single sign-on")
)

// NewSSO replaces an organization's settings.
type NewSSO struct {
	model.SSOSettings
	// Secret may be left out to keep the stored one, if the issuer and the client stay the same.
	Secret string `json:"secret,omitempty"`
}

// A FormerRef picks a removed member, by name or by email address.
type FormerRef struct {
	Person string `json:"person"`
}

// A BotRule marks an account as a bot's or, with Off, ends that.
type BotRule struct {
	Name model.Name `json:"name"`
	// Key, if set, is the SSH public key of a new account to make.
	Key string `json:"key,omitempty"`
	Off bool   `json:"off,omitempty"`
}
