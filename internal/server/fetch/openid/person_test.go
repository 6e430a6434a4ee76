package openid

import (
	"encoding/json"
	"testing"

	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

func TestAPrivateGoogleAccountWithAWorkAddressIsNotAdmitted(t *testing.T) {
	t.Parallel()
	settings := model.SSOSettings{Issuer: googleIssuer, Domains: []string{"example.com"}}
	var said claims
	Check(t, json.Unmarshal([]byte(`{"email":"Grace.Hopper@example.com","email_verified":true}`), &said))
	Refused(t, said.person("1", settings).Admit("acme", settings), model.Forbidden, "in no domain")
	said["hd"] = json.RawMessage(`"example.com"`)
	Check(t, said.person("1", settings).Admit("acme", settings))
	Equal(t, said.person("1", settings).Name, "grace.hopper")
}
