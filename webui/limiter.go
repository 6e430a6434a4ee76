package webui

import (
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"mend/internal/model"
)

// maxLimited is how many callers a limiter remembers.
const maxLimited = 10_000

// A limiter lets each caller act burst times at once, and then once in every interval. Each node counts for itself.
type limiter[Caller comparable] struct {
	burst    int
	interval time.Duration

	mu sync.Mutex
	// restedAt is when each caller has the whole burst again.
	restedAt *simplelru.LRU[Caller, time.Time]
}

func newLimiter[Caller comparable](burst int, interval time.Duration) *limiter[Caller] {
	restedAt, _ := simplelru.NewLRU[Caller, time.Time](maxLimited, nil) // fails only for a size below 1
	return &limiter[Caller]{burst: burst, interval: interval, restedAt: restedAt}
}

func (l *limiter[Caller]) allow(caller Caller, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	restedAt, _ := l.restedAt.Get(caller)
	debt := max(restedAt.Sub(now), 0) + l.interval
	if debt > time.Duration(l.burst)*l.interval {
		return false
	}
	l.restedAt.Add(caller, now.Add(debt))
	return true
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
