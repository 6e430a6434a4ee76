package slackbridge

import (
	"errors"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/slack-go/slack"
)

// maxRetries is how often a request is repeated: after a 429 when its Retry-After is over, and after a 5xx or a
// network error with pauses that double, about 25 seconds in all.
const maxRetries = 8

func retries() slack.RetryConfig {
	c := slack.DefaultRetryConfig()
	c.MaxRetries = maxRetries
	c.Handlers = append(slack.AllBuiltinRetryHandlers(c), slack.NewServerErrorRetryHandler(c), unreachable{})
	return c
}

// unreachable repeats what the library's handlers do not: a timeout, a failed lookup, a network that is down.
// A refusal by hosts.proxy is none of these.
type unreachable struct{}

func (unreachable) ShouldRetry(state *slack.RetryState, _ *http.Request, _ *http.Response, err error) (bool, time.Duration) {
	if _, ok := errors.AsType[*net.OpError](err); !ok && !os.IsTimeout(err) {
		return false, 0
	}
	return true, state.Backoff.Duration()
}
