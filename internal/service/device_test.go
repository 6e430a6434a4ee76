package service_test

import (
	"testing"
	"time"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

func TestAKeyIsOfferedOnlyWithProofForThisServer(t *testing.T) {
	t.Parallel()
	s, key := servicetest.Start(t), servicetest.NewKey(t)
	offer := func(o wire.KeyOffer) error { return Err(s.Devices().Offer(t.Context(), o, "127.0.0.1")) }
	good := servicetest.OfferOf(t, key, s.Site())
	otherKey, otherToken, unsigned := good, good, good
	otherKey.Key, otherToken.Token, unsigned.Signature = servicetest.PublicKey(s.Owner.Key), good.Token+"A", nil
	for _, bad := range []wire.KeyOffer{otherKey, otherToken, unsigned, servicetest.OfferOf(t, key, model.Site{URL: "https://other.example.com"})} {
		Refused(t, offer(bad), model.Forbidden, "does not prove")
	}
	Check(t, offer(good))
	Refused(t, offer(good), model.Conflict, "made already")
}

func TestACodeIsAnsweredOnceAndInTime(t *testing.T) {
	t.Parallel()
	s, ctx, key := servicetest.Start(t), t.Context(), servicetest.NewKey(t)
	bo := s.Join("bo", model.Member)
	start := func() (model.LoginCode, wire.KeyPoll) {
		offer := servicetest.OfferOf(t, key, s.Site())
		return Must(s.Devices().Offer(ctx, offer, "127.0.0.1"))(t).Code, wire.KeyPoll{Token: offer.Token}
	}

	code, poll := start()
	Check(t, s.Devices().Refuse(ctx, bo.Actor, code))
	Refused(t, Err(s.Devices().Poll(ctx, poll)), model.Forbidden, "refused in the browser")
	Refused(t, s.Devices().Confirm(ctx, bo.Actor, code), model.NotFound, "no terminal")

	code, poll = start()
	s.Advance(11 * time.Minute)
	Refused(t, Err(s.Devices().Poll(ctx, poll)), model.NotFound, "in time")
	Refused(t, s.Devices().Confirm(ctx, bo.Actor, code), model.NotFound, "no terminal")

	code, poll = start()
	Equal(t, Must(s.Devices().Review(ctx, bo.Actor, code))(t).Known, false)
	Equal(t, Must(s.Devices().Poll(ctx, poll))(t).Account, nil)
	Refused(t, Err(s.FindKey(ctx, "acme", key.PublicKey())), model.Forbidden, "not registered")
	s.Restart()
	Check(t, s.Devices().Confirm(ctx, bo.Actor, code))
	Equal(t, Must(s.Devices().Poll(ctx, poll))(t).Account.Name, "bo")
	Equal(t, s.SignIn("acme", key).Name, "bo")
	Refused(t, s.Devices().Confirm(ctx, s.Owner.Actor, code), model.NotFound, "no terminal")

	// The key stays with its account, which may confirm it again.
	code, _ = start()
	Refused(t, s.Devices().Confirm(ctx, s.Owner.Actor, code), model.Conflict, "another account")
	Equal(t, Must(s.Devices().Review(ctx, bo.Actor, code))(t).Known, true)
	Check(t, s.Devices().Confirm(ctx, bo.Actor, code))
	Equal(t, len(Must(service.Call(ctx, s.Service, bo.Actor, wire.ListKeys, wire.None{}))(t)), 2)
}

func TestEachStepOfATerminalsSignInWorksOnAnyNode(t *testing.T) {
	t.Parallel()
	first, ctx, key := servicetest.StartCluster(t), t.Context(), servicetest.NewKey(t)
	second, offer := first.AddNode(), servicetest.OfferOf(t, key, first.Site())
	code := Must(first.Devices().Offer(ctx, offer, "127.0.0.1"))(t).Code
	Check(t, second.Devices().Confirm(ctx, first.Owner.Actor, code))
	Equal(t, Must(first.Devices().Poll(ctx, wire.KeyPoll{Token: offer.Token}))(t).Account.Name, first.Owner.Name)
	Equal(t, first.SignIn("acme", key).Name, first.Owner.Name)
}
