package openid

import (
	"net/http"

	"mend/internal/model"
	"mend/internal/server/fetch/netguard"
)

// A boundedTransport sends nothing in the clear, and cuts off an answer that is too large.
type boundedTransport struct{ http.RoundTripper }

func (t boundedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if !model.IsProtectedURL(r.URL) {
		return nil, model.Forbidden.Errorf("the provider names an address that is not https")
	}
	response, err := t.RoundTripper.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerSize)
	}
	return response, err
}

// checkRedirect follows no redirect of a form, because the form holds the client secret.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if via[0].Method != http.MethodGet {
		return model.Forbidden.Errorf("the provider redirects the request for a token")
	}
	return netguard.CheckRedirect(next, via)
}
