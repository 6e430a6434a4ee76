package sshd

import (
	"encoding/json"

	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

func (w *world) newOffer() wire.KeyOffer {
	return servicetest.OfferOf(w.t, servicetest.NewKey(w.t), w.Service.Site())
}

var deviceArea = area{
	rows: []row{
		{"sso.lapse", asDeclared, theirOwn, `{}`},
		{"sso.set-lapse", asDeclared, theirOwn, `{"after":"never"}`},
		{"POST /settings/sso/lapse", owners, theirOwn, "/settings/sso/lapse after=never"},
		{"POST /device/site", everyone, theirOwn, "/device/site {}"},
		{"POST /device/start", everyone, theirOwn, "/device/start $KEY_OFFER"},
		{"POST /device/poll", everyone, theirOwn, `/device/poll {"token":"$POLL_TOKEN"}`},
		{"GET /device", members, theirOwn, "/device"},
		{"POST /device", members, theirOwn, "/device code=$LOGIN_CODE"},
		{"POST /device/confirm", members, theirOwn, "/device/confirm code=$LOGIN_CODE"},
		{"POST /device/refuse", members, theirOwn, "/device/refuse code=$LOGIN_CODE"},
	},
	variables: map[string]func(*world) string{
		"KEY_OFFER": func(w *world) string { return string(Must(json.Marshal(w.newOffer()))(w.t)) },
		"POLL_TOKEN": func(w *world) string {
			offer := w.newOffer()
			Must(w.Devices().Offer(w.t.Context(), offer, "127.0.0.1"))(w.t)
			return offer.Token
		},
		"LOGIN_CODE": func(w *world) string {
			return string(Must(w.Devices().Offer(w.t.Context(), w.newOffer(), "127.0.0.1"))(w.t).Code)
		},
	},
}
