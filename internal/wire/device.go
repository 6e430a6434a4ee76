package wire

import (
	"time"

	"mend/internal/model"
)

// How long a sign-in at an organization's provider lasts.
var (
	ShowLapse = reads[None, model.Lapse]("sso.lapse", Members, "see when they must sign in again")
	SetLapse  = writes[LapseRule, model.Lapse]("sso.set-lapse", Owners, "set how long a sign-in lasts")
)

// A LapseRule says how long keys and browsers work without a fresh sign-in.
type LapseRule struct {
	After model.LapseTime `json:"after"`
}

// The paths of the web address through which a terminal registers its key. The terminal posts JSON to the last three, in order.
const (
	// DevicePath is the page on which a person types the code.
	DevicePath = "/device"
	// DeviceSitePath answers with a model.Site.
	DeviceSitePath = DevicePath + "/site"
	// DeviceStartPath answers a KeyOffer with a KeyChallenge.
	DeviceStartPath = DevicePath + "/start"
	// DevicePollPath answers a KeyPoll with a KeyAnswer.
	DevicePollPath = DevicePath + "/poll"
)

// A KeyOffer asks that a key be registered for whoever confirms its code.
type KeyOffer struct {
	// Key is the text of a .pub file. Its comment names the machine.
	Key string `json:"key"`
	// Token is a secret that the terminal made up, and later polls with.
	Token string `json:"token"`
	// Signature is the key's signature of Statement, in SSH's encoding.
	Signature []byte `json:"signature"`
}

// Statement returns what the key signs. It names the server, so that no other server can pass the offer on, and its first bytes
// are those of no message that SSH signs.
func (o KeyOffer) Statement(site model.Site) []byte {
	return []byte("mend login\n" + site.URL + "\n" + o.Token)
}

// A KeyChallenge is the code that a person must confirm before it expires.
type KeyChallenge struct {
	Code      model.LoginCode `json:"code"`
	ExpiresAt time.Time       `json:"expires_at"`
}

// A KeyPoll asks what became of a KeyOffer.
type KeyPoll struct {
	Token string `json:"token"`
}

// A KeyAnswer has the account that took the key, or nil while nobody has answered.
type KeyAnswer struct {
	Account *model.Account `json:"account,omitempty"`
}
