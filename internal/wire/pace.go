package wire

import (
	"io"
	"time"
)

const (
	// fastLink is the rate, in bytes a second, above which compressing takes about as long as it saves.
	fastLink = 64 << 20
	// maxLag limits what a pace remembers, in both directions, so that it soon follows a link that changes.
	maxLag = 100 * time.Millisecond
	// inFlight is about how much SSH and the network take in before any write has to wait, however slow the link is.
	inFlight = 3 << 20
	// nearby is the longest round trip within one machine or one wired network.
	nearby = 2 * time.Millisecond
)

// A pace tells a slow link from a fast one by how long writes wait. A link that only just keeps up with the compressed stream
// gets a mix: plain chunks go until they make writes wait again.
type pace struct {
	// lag is how much longer the latest writes took than they would have on a link of the rate fastLink.
	lag time.Duration
}

// A TimedStream knows how long an answer from the other side takes.
type TimedStream interface{ RoundTrip() time.Duration }

// newPace guesses, since writes tell nothing until more has been written than can be in flight. It takes a link for slow
// unless the other side is very near, because that mistake costs less than the other.
func newPace(stream io.ReadWriter) pace {
	if timed, ok := stream.(TimedStream); ok && timed.RoundTrip() < nearby {
		return pace{lag: -timeOnFastLink(inFlight)}
	}
	return pace{lag: timeOnFastLink(inFlight)}
}

func timeOnFastLink(size int) time.Duration { return time.Duration(size) * time.Second / fastLink }

func (p *pace) linkIsSlow() bool { return p.lag > 0 }

func (p *pace) record(size int, took time.Duration) {
	p.lag = min(max(p.lag+took-timeOnFastLink(size), -maxLag), maxLag)
}
