package webui

import (
	"encoding/json"
	"net/http"
	"time"

	"mend/internal/model"
	"mend/internal/wire"
)

const (
	confirmDevicePath = wire.DevicePath + "/confirm"
	refuseDevicePath  = wire.DevicePath + "/refuse"
)

// deviceRoutes serve mend login with a web address, and set how often it is needed. No route takes the code from its address, so
// a link that someone is sent can never stand in for typing it.
func deviceRoutes() []route {
	return []route{
		{"POST " + wire.DeviceSitePath, public, serveJSON(tellSite), 0},
		{"POST " + wire.DeviceStartPath, public, limitStarts(serveJSON(takeKeyOffer)), 0},
		{"POST " + wire.DevicePollPath, public, serveJSON(answerKeyPoll), 0},

		{"GET " + wire.DevicePath, signedIn, showDevice, 0},
		{"POST " + wire.DevicePath, signedIn, submit(withLoginCode(reviewDevice), askForCode), 0},
		{"POST " + confirmDevicePath, signedIn, submit(withLoginCode(confirmDevice), askForCode), 0},
		{"POST " + refuseDevicePath, signedIn, submit(withLoginCode(refuseDevice), askForCode), 0},

		{"POST " + lapsePath, signedIn, submit(setLapse, showSSO), 0},
	}
}

// serveJSON returns the handler of a route that the command line calls. It always answers in JSON, even with an error.
func serveJSON[Req, Reply any](answer func(*visit, Req) (Reply, error)) handler {
	return func(v *visit) error {
		v.r.Header.Set("Accept", "application/json")
		var req Req
		if err := json.NewDecoder(v.r.Body).Decode(&req); err != nil {
			return model.Invalid.Errorf("the request cannot be read: %v", err)
		}
		reply, err := answer(v, req)
		if err == nil {
			sendJSON(v, http.StatusOK, reply)
		}
		return err
	}
}

func tellSite(v *visit, _ wire.None) (model.Site, error) { return v.door.service.Site(), nil }

func takeKeyOffer(v *visit, offer wire.KeyOffer) (wire.KeyChallenge, error) {
	return v.door.service.Devices().Offer(v.ctx(), offer, clientOf(v.r).String())
}

func answerKeyPoll(v *visit, poll wire.KeyPoll) (wire.KeyAnswer, error) {
	return v.door.service.Devices().Poll(v.ctx(), poll)
}

// showDevice first sends the browser by the provider if sign-ins lapse, so that mend login always starts a full term.
func showDevice(v *visit) error {
	lapse, err := call(v, wire.ShowLapse, wire.None{})
	if err != nil {
		return err
	}
	if lapse.Renewable {
		return v.redirect(signOnURL(v.who.Org, wire.DevicePath))
	}
	return askForCode(v)
}

func askForCode(v *visit) error { return v.render(deviceCodePage(v)) }

// withLoginCode counts each posted code against the account, so that codes cannot be guessed.
func withLoginCode(serve func(*visit, model.LoginCode) error) handler {
	return func(v *visit) error {
		if !v.door.limits.codes.allow(v.who.ID, time.Now()) {
			return errTooManyAttempts
		}
		code, err := model.ParseLoginCode(v.form("code"))
		if err != nil {
			return v.blame("code", err)
		}
		return serve(v, code)
	}
}

func reviewDevice(v *visit, code model.LoginCode) error {
	request, err := v.door.service.Devices().Review(v.ctx(), v.who, code)
	if err != nil {
		return v.blame("code", err)
	}
	return v.render(deviceReviewPage(v, request, clientOf(v.r).String()))
}

func confirmDevice(v *visit, code model.LoginCode) error {
	if err := v.door.service.Devices().Confirm(v.ctx(), v.who, code); err != nil {
		return err
	}
	return v.render(deviceConfirmedPage(v))
}

func refuseDevice(v *visit, code model.LoginCode) error {
	if err := v.door.service.Devices().Refuse(v.ctx(), v.who, code); err != nil {
		return err
	}
	return v.render(deviceRefusedPage())
}
