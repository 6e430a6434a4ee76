package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"mend/internal/model"
	"mend/internal/wire"
)

const postTimeout = 30 * time.Second

// post sends JSON to a server's web address, for a caller who cannot use SSH yet. It follows no redirect, and no error repeats the
// path, which may hold a token. complete tells a Mend server's reply from other JSON.
func post[Req, Reply any](ctx context.Context, to url.URL, req Req, complete func(Reply) bool) (reply Reply, err error) {
	body, err := json.Marshal(req)
	if err != nil {
		return reply, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	request.Header.Set("Content-Type", "application/json")
	web := http.Client{Timeout: postTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := web.Do(request)
	if err != nil {
		return reply, model.Unavailable.Errorf("cannot reach %s: %v", to.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	answer := json.NewDecoder(io.LimitReader(response.Body, wire.MaxClientFrame))
	var refusal model.Error
	if response.StatusCode == http.StatusOK && answer.Decode(&reply) == nil && complete(reply) {
		return reply, nil
	} else if answer.Decode(&refusal) == nil && refusal.Kind != "" {
		return reply, &refusal
	}
	return reply, model.Unavailable.Errorf("%s answered %q, and not as a Mend server does", to.Host, response.Status).WithHint("try the link in a browser")
}
