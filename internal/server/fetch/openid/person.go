package openid

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"mend/internal/model"
)

const (
	// maxSubjectLength is the standard's limit.
	maxSubjectLength = 255
	googleIssuer     = "https://accounts.google.com"
)

// A Person is someone whom a provider has vouched for. Only Subject identifies them.
type Person struct {
	Subject string `json:"subject"`
	Email   string `json:"email"`
	// Verified reports that the provider vouches for Email too.
	Verified bool `json:"verified"`
	// Name is a suggestion for their account, and may be empty.
	Name model.Name `json:"name"`
	// Groups has only those that the settings name.
	Groups []string `json:"groups"`
}

// Owns reports whether the person is in the group that makes owners.
func (p Person) Owns(settings model.SSOSettings) bool {
	return settings.OwnerGroup != "" && slices.Contains(p.Groups, settings.OwnerGroup)
}

// Admit returns an error unless the settings let the person into org.
func (p Person) Admit(org model.Name, settings model.SSOSettings) error {
	at := strings.LastIndex(p.Email, "@")
	// Only ASCII letters are lowered, because Unicode lowers other characters, such as the Kelvin sign, to ASCII ones.
	domain := strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, p.Email[at+1:])
	inDomain := at > 0 && slices.Contains(settings.Domains, domain)
	switch {
	case inDomain && p.Verified, p.Owns(settings), slices.ContainsFunc(p.Groups, func(group string) bool { return slices.Contains(settings.Groups, group) }):
		return nil
	case inDomain:
		return model.Forbidden.Errorf("the provider has not verified your email address, %s", p.Email).WithHint("verify it there, and sign in again")
	default:
		return model.Forbidden.Errorf("%s is in no domain or group that may sign in to %s", cmp.Or(p.Email, "your account at the provider"), org).
			WithHint("sign in to the provider with your work account, or ask an owner")
	}
}

// claims are what a provider says of a person.
type claims map[string]json.RawMessage

// text returns a claim that is a string, or else "".
func (c claims) text(name string) (text string) {
	_ = json.Unmarshal(c[name], &text) // any other claim leaves text empty
	return text
}

// list returns a claim that is a list of strings, or one string.
func (c claims) list(name string) (list []string) {
	if json.Unmarshal(c[name], &list) != nil {
		return []string{c.text(name)}
	}
	return list
}

// lacks reports whether a claim that the settings depend on is missing.
func (c claims) lacks(settings model.SSOSettings) bool {
	return len(settings.Domains) > 0 && (c["email"] == nil || c["email_verified"] == nil) || settings.UsesGroups() && c[settings.GroupsClaim] == nil
}

// add takes from more the claims that c lacks. An address is never paired with the verification of another.
func (c claims) add(more claims) {
	if c["email"] == nil {
		delete(c, "email_verified")
	} else if c.text("email") != more.text("email") {
		delete(more, "email_verified")
	}
	for name, value := range more {
		if c[name] == nil {
			c[name] = value
		}
	}
}

func (c claims) person(subject string, settings model.SSOSettings) Person {
	p := Person{Subject: subject}
	if email, err := model.ParseLine(c.text("email")); err == nil {
		p.Email = string(email)
	}
	// Some providers send the word as a string.
	p.Verified = string(c["email_verified"]) == "true" || c.text("email_verified") == "true"
	// Anyone can open a private Google account with a work address, and keep it after leaving. Only a company's accounts have "hd".
	if settings.Issuer == googleIssuer && c.text("hd") == "" {
		p.Email, p.Verified = "", false
	}
	name, _, _ := strings.Cut(cmp.Or(c.text("preferred_username"), p.Email, c.text("name")), "@")
	p.Name = model.NameFrom(name)
	for _, group := range c.list(settings.GroupsClaim) {
		if group != "" && (group == settings.OwnerGroup || slices.Contains(settings.Groups, group)) && !slices.Contains(p.Groups, group) {
			p.Groups = append(p.Groups, group)
		}
	}
	return p
}
