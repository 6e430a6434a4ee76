package openid

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"mend/internal/model"
)

// The libraries' errors quote whole answers, which may come from a private address. People are told only what is chosen here.

// A RefusedToken is an ID token that failed verification. Cause is for the server's log.
type RefusedToken struct{ Cause error }

func (e *RefusedToken) Error() string { return e.Unwrap().Error() }

func (e *RefusedToken) Unwrap() error {
	return refuse("its signature, issuer, audience or time is wrong").WithHint("try again; if it happens again, the server's log has the details")
}

func refuse(why string) *model.Error {
	return model.Forbidden.Errorf("the provider's token was refused: %s", why)
}

// unreachable returns the error for a request that got no answer, or nil if err is another kind of failure.
func unreachable(err error) *model.Error {
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		return refusal
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return model.Unavailable.Errorf("the provider cannot be reached: %s", quotable(failed.Err.Error()))
	}
	return nil
}

func explainExchange(err error) error {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !ok || answer.Response.StatusCode >= http.StatusInternalServerError:
		return cmp.Or(unreachable(err), model.Unavailable.Errorf("the provider failed to give a token").WithHint("try again"))
	case answer.ErrorCode == "invalid_client", answer.ErrorCode == "unauthorized_client":
		return model.Forbidden.Errorf("the provider does not accept Mend's client ID and secret").WithHint("ask an owner to check the settings of single sign-on")
	default:
		return model.Forbidden.Errorf("the provider did not accept this sign-in (%s)", cmp.Or(quotable(answer.ErrorCode), "it gave no reason")).WithHint("try again")
	}
}

// Declined returns the error for a browser that came back with an error's code and description, and no code to redeem.
func Declined(code, description string) error {
	return model.Forbidden.Errorf("the provider did not sign you in: %s", cmp.Or(quotable(description), quotable(code), "it gave no reason"))
}

// quotable returns a provider's text as one short, printable line.
func quotable(text string) string {
	text = model.Shorten(strings.Join(strings.Fields(text), " "), model.MaxLineLength)
	if !model.Printable(text) {
		return ""
	}
	return text
}
