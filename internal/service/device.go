package service

import (
	"context"

	"mend/internal/model"
	"mend/internal/server/people"
	"mend/internal/wire"
)

// Devices is how a terminal registers its key. Only the web serves it, because that door limits how fast codes can be tried.
type Devices struct {
	service  *Service
	useCases *people.Devices
}

// Devices returns the steps of a terminal's sign-in.
func (s *Service) Devices() Devices {
	return Devices{s, &people.Devices{DB: s.logins.DB, Now: s.logins.Now, Site: s.site, Gate: s.gate, Members: s.members}}
}

var answerTerminal = wire.Declaration{Name: "key.confirm", Who: wire.Members, Purpose: "sign their terminal in"}

// Offer stores a terminal's key, and returns the code to confirm. address is the network address that the offer came from.
func (d Devices) Offer(ctx context.Context, offer wire.KeyOffer, address string) (wire.KeyChallenge, error) {
	return d.useCases.Offer(ctx, offer, address)
}

// Poll tells a terminal what became of its offer.
func (d Devices) Poll(ctx context.Context, poll wire.KeyPoll) (wire.KeyAnswer, error) {
	return d.useCases.Poll(ctx, poll)
}

// Review returns what who would confirm with a code.
func (d Devices) Review(ctx context.Context, who Actor, code model.LoginCode) (model.KeyRequest, error) {
	return permitted(ctx, d.service, who, answerTerminal, func(who Actor) (model.KeyRequest, error) { return d.useCases.Review(ctx, who, code) })
}

// Confirm gives who the key that waits under a code.
func (d Devices) Confirm(ctx context.Context, who Actor, code model.LoginCode) error {
	_, err := permitted(ctx, d.service, who, answerTerminal, func(who Actor) (wire.None, error) { return wire.None{}, d.useCases.Confirm(ctx, who, code) })
	return err
}

// Refuse ends the request that waits under a code.
func (d Devices) Refuse(ctx context.Context, who Actor, code model.LoginCode) error {
	_, err := permitted(ctx, d.service, who, answerTerminal, func(who Actor) (wire.None, error) { return wire.None{}, d.useCases.Refuse(ctx, who, code) })
	return err
}
