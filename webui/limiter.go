package webui

import (
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"mend/internal/model"
)

// maxLimited is how many callers a limiter remembers.
const maxLimited = 10_000

// A limiter lets each caller act burst times at once, and then once in every interval. Each node counts for itself.
type limiter[Caller comparable] struct {
	burst    int
	interval time.Duration

	mu      sync.Mutex // guards callers
	callers *simplelru.LRU[Caller, *rate.Limiter]
}

func newLimiter[Caller comparable](burst int, interval time.Duration) *limiter[Caller] {
	callers, _ := simplelru.NewLRU[Caller, *rate.Limiter](maxLimited, nil) // fails only for a size below 1
	return &limiter[Caller]{burst: burst, interval: interval, callers: callers}
}

func (l *limiter[Caller]) allow(caller Caller, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	allowance, known := l.callers.Get(caller)
	if !known {
		allowance = rate.NewLimiter(rate.Every(l.interval), l.burst)
		l.callers.Add(caller, allowance)
	}
	return allowance.AllowN(now, 1)
}

// signInLimits are for the steps that a whole office takes from one address, on the same morning.
type signInLimits struct {
	// starts only stops a flood, because to begin a sign-in presents nothing that could be guessed.
	starts *limiter[netip.Addr]
	// codes keeps a member from guessing the code of another's terminal.
	codes *limiter[model.AccountID]
}

func newSignInLimits() signInLimits {
	return signInLimits{starts: newLimiter[netip.Addr](2000, 50*time.Millisecond), codes: newLimiter[model.AccountID](30, 2*time.Second)}
}

// limitStarts returns the handler of a route that begins a sign-in.
func limitStarts(serve handler) handler {
	return func(v *visit) error {
		if !v.door.limits.starts.allow(clientOf(v.r), time.Now()) {
			v.w.Header().Set("Retry-After", "60")
			return errTooManyAttempts
		}
		return serve(v)
	}
}
