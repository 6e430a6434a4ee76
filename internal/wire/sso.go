package wire

import "mend/internal/model"

// Single sign-on. Signing in and linking an account need a browser, so they are not operations.
var (
	ShowSSO      = reads[None, model.SSO]("sso.show", Owners, "see the settings of single sign-on")
	SetSSO       = writes[NewSSO, model.SSO]("sso.set", Owners, "set up single sign-on")
	RemoveSSO    = writes[None, model.SSO]("sso.remove", Owners, "turn single sign-on off")
	ShowIdentity = reads[None, model.Identity]("account.identity", Members, "see whether their account is linked for single sign-on")
)

// NewSSO replaces an organization's settings.
type NewSSO struct {
	model.SSOSettings
	// Secret may be left out to keep the stored one, if the issuer and the client stay the same.
	Secret string `json:"secret,omitempty"`
}
