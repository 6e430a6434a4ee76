package webui

import (
	"testing"
	"time"

	"mend/internal/testing/testenv"
)

func TestALimiterAllowsABurstAndThenASteadyRate(t *testing.T) {
	t.Parallel()
	l, now := newLimiter[string](2, time.Second), time.Now()
	for _, try := range []struct {
		caller  string
		after   time.Duration
		allowed bool
	}{{"a", 0, true}, {"a", 0, true}, {"a", 0, false}, {"b", 0, true}, {"a", time.Second, true}, {"a", time.Second, false}} {
		testenv.Equal(t, l.allow(try.caller, now.Add(try.after)), try.allowed)
	}
}
