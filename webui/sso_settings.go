package webui

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"strings"

	"mend/internal/model"
	"mend/internal/wire"
)

const (
	ssoPath     = "/settings/sso"
	ssoOffPath  = ssoPath + "/off"
	extendPath  = ssoPath + "/extend"
	readmitPath = ssoPath + "/readmit"
)

func showSSO(v *visit) error {
	sso, err := call(v, wire.ShowSSO, wire.None{})
	if err != nil {
		return err
	}
	lapse, err := call(v, wire.ShowLapse, wire.None{})
	if err != nil {
		return err
	}
	return v.render(ssoPage(v, sso, lapse))
}

// commaList is a field that holds a list with commas between its entries. An entry that has a comma is in double quotes.
type commaList []string

func (l commaList) String() string {
	entries := make([]string, len(l))
	for i, entry := range l {
		if entries[i] = entry; strings.ContainsAny(entry, `,"`) {
			entries[i] = `"` + strings.ReplaceAll(entry, `"`, `""`) + `"`
		}
	}
	return strings.Join(entries, ", ")
}

func (l *commaList) UnmarshalText(text []byte) (err error) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.TrimLeadingSpace = true
	if *l, err = reader.Read(); err != nil {
		return model.Invalid.Errorf("put commas between the entries, and double quotes around one that has a comma")
	}
	return nil
}

func setSSO(v *visit) error {
	current, err := call(v, wire.ShowSSO, wire.None{})
	if err != nil {
		return err
	}
	var issuer, client, ownerGroup, claim model.Line
	var domains, groups commaList
	if err := cmp.Or(
		v.parseMerged("issuer", current.Issuer, &issuer), v.parseMerged("client_id", current.ClientID, &client),
		v.parseMerged("domains", commaList(current.Domains).String(), &domains), v.parseMerged("groups", commaList(current.Groups).String(), &groups),
		v.parseMerged("owner_group", current.OwnerGroup, &ownerGroup), v.parseMerged("groups_claim", current.GroupsClaim, &claim),
	); err != nil {
		return err
	}
	_, err = call(v, wire.SetSSO, wire.NewSSO{Secret: v.form("secret"), SSOSettings: model.SSOSettings{
		Issuer: string(issuer), ClientID: string(client), Domains: domains, Groups: groups, OwnerGroup: string(ownerGroup), GroupsClaim: string(claim),
	}})
	if err != nil {
		return err
	}
	return v.done(ssoPath, "Saved. To try these settings, link your own account in Your account.")
}

func removeSSO(v *visit) error {
	if _, err := call(v, wire.RemoveSSO, wire.None{}); err != nil {
		return err
	}
	return v.done(ssoPath, "Single sign-on is off.")
}

func extendSignIn(v *visit) error {
	name, err := model.ParseName(v.form("name"))
	if err == nil {
		_, err = call(v, wire.ExtendSignIn, wire.MemberRef{Name: name})
	}
	if err != nil {
		return err
	}
	return v.done(ssoPath, "%s has a day to link their account.", name)
}

func readmit(v *visit) error {
	former, err := call(v, wire.Readmit, wire.FormerRef{Person: v.form("person")})
	if err != nil {
		return err
	}
	return v.done(ssoPath, "%s can join again, with a new account.", former)
}
