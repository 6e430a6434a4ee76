package model

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// MaxClientSecret bounds the secret that a provider gave to Mend.
	MaxClientSecret Size = 4 << 10
	// maxAdmitted bounds the domains, and the groups, of one organization.
	maxAdmitted = 100
	// DefaultGroupsClaim is the claim in which most providers list a person's groups.
	DefaultGroupsClaim = "groups"
)

// SSOSettings name an organization's OpenID Connect provider, and say who may come in through it.
type SSOSettings struct {
	Issuer   string `json:"issuer"`
	ClientID string `json:"client_id"`
	// A person may sign in with a verified email address at one of Domains, or as a member of one of Groups or of OwnerGroup.
	Domains     []string `json:"domains"`
	Groups      []string `json:"groups"`
	OwnerGroup  string   `json:"owner_group"`
	GroupsClaim string   `json:"groups_claim"`
}

// SSO is an organization's single sign-on, as its owners see it.
type SSO struct {
	On bool `json:"on"`
	SSOSettings
	// RedirectURL is what the provider must be told, and SignInURL is where people start.
	RedirectURL string `json:"redirect_url"`
	SignInURL   string `json:"sign_in_url"`
	SSOExceptions
}

// SSOExceptions are those who do not sign in through the provider.
type SSOExceptions struct {
	// Unlinked are the members who cannot yet.
	Unlinked []Name `json:"unlinked"`
	Bots     []Bot  `json:"bots"`
	// Removed may not join again until an owner readmits them.
	Removed []FormerMember `json:"removed"`
}

// A Bot is an account that no person signs in to. It does not lapse for as long as Sponsor is an owner.
type Bot struct {
	Name    Name `json:"name"`
	Sponsor Name `json:"sponsor"`
}

func (b Bot) String() string {
	return string(b.Name) + " (while " + string(b.Sponsor) + " is an owner)"
}

// A FormerMember is someone whose linked account was removed.
type FormerMember struct {
	Name  Name   `json:"name"`
	Email string `json:"email"`
}

func (m FormerMember) String() string {
	if m.Email == "" {
		return string(m.Name)
	}
	return string(m.Name) + " (" + m.Email + ")"
}

// An Extension is the time that an owner gave a member to link their account.
type Extension struct {
	Name  Name      `json:"name"`
	Until time.Time `json:"until"`
}

// An Identity says how an account is linked to its organization's provider.
type Identity struct {
	// Issuer is empty if the organization has no single sign-on.
	Issuer     string    `json:"issuer,omitempty"`
	Linked     bool      `json:"linked"`
	Email      string    `json:"email,omitempty"`
	SignedInAt time.Time `json:"signed_in_at,omitzero"`
}

// SignOnPath returns the path at which an organization's people start to sign in.
func SignOnPath(org Name) string { return "/sso/" + string(org) }

// SignOnReturnPath returns the path to which the provider sends them back. Each organization has its own, so that one
// organization's provider cannot obtain a code that was meant for another's.
func SignOnReturnPath(org Name) string { return SignOnPath(org) + "/callback" }

// UsesGroups reports whether a person's groups matter.
func (s SSOSettings) UsesGroups() bool { return len(s.Groups) > 0 || s.OwnerGroup != "" }

var domainPattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`)

// Clean returns the settings as they are stored, or says what is wrong with them.
func (s SSOSettings) Clean() (_ SSOSettings, err error) {
	for _, text := range []*string{&s.Issuer, &s.ClientID, &s.OwnerGroup, &s.GroupsClaim} {
		line, err := ParseLine(*text)
		if err != nil {
			return s, err
		}
		*text = string(line)
	}
	s.Issuer, s.GroupsClaim = strings.TrimSuffix(s.Issuer, "/.well-known/openid-configuration"), cmp.Or(s.GroupsClaim, DefaultGroupsClaim)
	switch issuer, err := url.Parse(s.Issuer); {
	case err == nil && issuer.User != nil:
		return s, Invalid.Errorf("the issuer's URL must not hold a login")
	case err != nil || !IsProtectedURL(issuer) || strings.ContainsAny(s.Issuer, "?#"):
		return s, Invalid.Errorf("%q is not an issuer: give the provider's https URL, without a query, such as https://login.example.com", s.Issuer)
	case s.ClientID == "":
		return s, Invalid.Errorf("the client ID is missing")
	}
	if s.Groups, err = cleanList(s.Groups, "groups"); err != nil {
		return s, err
	}
	var domains []string
	for _, typed := range s.Domains {
		for domain := range strings.FieldsFuncSeq(typed, func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) }) {
			plain := strings.ToLower(strings.TrimPrefix(domain, "@"))
			if !domainPattern.MatchString(plain) {
				return s, Invalid.Errorf("%q is not a domain: give what follows the @ of an address, such as example.com", Shorten(domain, MaxLineLength))
			}
			domains = append(domains, plain)
		}
	}
	if s.Domains, err = cleanList(domains, "domains"); err == nil && len(s.Domains) == 0 && !s.UsesGroups() {
		err = Invalid.Errorf("nobody could sign in: give at least one domain or group")
	}
	return s, err
}

// cleanList trims each entry, and drops empty and repeated ones.
func cleanList(typed []string, plural string) ([]string, error) {
	list := []string{}
	for _, text := range typed {
		line, err := ParseLine(text)
		if err != nil {
			return nil, err
		}
		if line != "" && !slices.Contains(list, string(line)) {
			list = append(list, string(line))
		}
		if len(list) > maxAdmitted {
			return nil, OverLimit.Errorf("an organization can list up to %d %s", maxAdmitted, plural)
		}
	}
	return list, nil
}

// IsProtectedURL reports whether what is sent to a URL is safe from the network: it is https, or http on loopback.
func IsProtectedURL(u *url.URL) bool {
	return u.Hostname() != "" && (u.Scheme == "https" || u.Scheme == "http" && IsLoopback(u.Host))
}
