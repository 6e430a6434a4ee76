package model_test

import (
	"fmt"
	"testing"

	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

func TestSSOSettingsAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	typed := model.SSOSettings{
		Issuer: " https://login.example.com/.well-known/openid-configuration\r\n", ClientID: " mend ",
		Domains: []string{"@Example.com, b.example", "", "example.com"}, Groups: []string{" Site Reliability ", ""},
	}
	Equal(t, fmt.Sprintf("%q", Must(typed.Clean())(t)), `{"https://login.example.com" "mend" ["example.com" "b.example"] ["Site Reliability"] "" "groups"}`)
	for says, spoil := range map[string]func(*model.SSOSettings){
		"is not an issuer":      func(s *model.SSOSettings) { s.Issuer = "http://login.example.com" },
		"without a query":       func(s *model.SSOSettings) { s.Issuer = "https://login.example.com?a" },
		"must not hold a login": func(s *model.SSOSettings) { s.Issuer = "https://a:b@login.example.com" },
		"client ID is missing":  func(s *model.SSOSettings) { s.ClientID = "" },
		"is not a domain":       func(s *model.SSOSettings) { s.Domains = []string{"*.example.com"} },
		"one line":              func(s *model.SSOSettings) { s.Groups = []string{"a\nb"} },
		"nobody could sign in":  func(s *model.SSOSettings) { s.Domains, s.Groups = nil, []string{""} },
	} {
		spoiled := typed
		spoil(&spoiled)
		Refused(t, Err(spoiled.Clean()), model.Invalid, says)
	}
}
