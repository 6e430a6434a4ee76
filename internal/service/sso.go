package service

import (
	"context"

	"mend/internal/model"
	"mend/internal/server/people"
	"mend/internal/wire"
)

// The methods in this file take a browser through single sign-on.

// These aliases let webui name the types of a sign-in.
type (
	SignOnRef      = people.SignOnRef
	SignOnOffer    = people.Offer
	ProviderAnswer = people.ProviderAnswer
	Newcomer       = people.Newcomer
)

// OfferSignOn returns what the sign-in page can offer.
func (s *Service) OfferSignOn(ctx context.Context) (SignOnOffer, error) { return s.signOns.Offer(ctx) }

// BeginSignOn returns the provider's page for a browser that signs in. browser is a secret from its cookie.
func (s *Service) BeginSignOn(ctx context.Context, org model.Name, browser string) (string, error) {
	return s.signOns.Begin(ctx, org, browser)
}

// BeginLink is BeginSignOn for a member who links their account.
func (s *Service) BeginLink(ctx context.Context, who Actor, browser string) (string, error) {
	op := wire.Declaration{Name: "sso.link", Who: wire.Members, Purpose: "link their account for single sign-on"}
	return permitted(ctx, s, who, op, func(who Actor) (string, error) { return s.signOns.BeginLink(ctx, who, browser) })
}

// FinishSignOn uses up a sign-in, with what the browser brought back from the provider.
func (s *Service) FinishSignOn(ctx context.Context, answer ProviderAnswer) (people.Arrival, error) {
	return s.signOns.Finish(ctx, answer)
}

// PeekNewcomer says who is about to join by single sign-on.
func (s *Service) PeekNewcomer(ctx context.Context, ref SignOnRef) (Newcomer, error) {
	return s.signOns.PeekNewcomer(ctx, ref)
}

// JoinBySignOn makes a newcomer's account, and signs their browser in.
func (s *Service) JoinBySignOn(ctx context.Context, ref SignOnRef, name model.Name) (WebSession, error) {
	return s.signOns.Join(ctx, ref, name)
}
