package webui

import (
	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/wire"
)

const lapsePath = ssoPath + "/lapse"

func setLapse(v *visit) error {
	current, err := call(v, wire.ShowLapse, wire.None{})
	if err != nil {
		return err
	}
	var rule wire.LapseRule
	if v.form("after") == "" {
		return v.blame("after", rule.After.UnmarshalText(nil))
	}
	if err := v.parseMerged("after", current.After.String(), &rule.After); err != nil {
		return err
	}
	if _, err := call(v, wire.SetLapse, rule); err != nil {
		return err
	}
	if rule.After == 0 {
		return v.done(ssoPath, "Keys and browsers do not lapse.")
	}
	return v.done(ssoPath, "Keys and browsers now lapse after %s without a fresh sign-in.", rule.After)
}

// hasLapsed reports whether the browser's sign-in has lapsed, and with it the keys of its person.
func hasLapsed(v *visit) bool {
	_, err := v.door.service.Identify(v.ctx(), service.WebCredential(v.cookie(sessionCookie)))
	return model.IsLapsed(err)
}
