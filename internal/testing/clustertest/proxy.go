package clustertest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"

	"mend/internal/testing/testenv"
)

// A Fault is what a BucketProxy does to one request.
type Fault int

const (
	// NoFault passes the request on.
	NoFault Fault = iota
	// Stall neither answers nor passes the request on, until the client gives up or the faults are changed.
	Stall
	// StallBody sends half of the answer's body, and then stalls.
	StallBody
	// Refuse answers 503, as S3 does to slow its clients down.
	Refuse
	// CutBody sends half of the answer's body, and hangs up.
	CutBody
	// LoseAnswer lets the request take effect, and hangs up without an answer.
	LoseAnswer
)

// A Request is one that reached a BucketProxy. Path is /BUCKET/PREFIX/KEY.
type Request struct{ Method, Path, Query string }

// A BucketProxy stands before a bucket, records the requests, and makes some of them fail.
type BucketProxy struct {
	// Bucket has the proxy as its endpoint.
	Bucket

	target    *url.URL
	transport *http.Transport

	mu       sync.Mutex // guards the rest
	requests []Request
	choose   func(Request) Fault
	// changed is closed when choose is replaced.
	changed chan struct{}
}

// NewBucketProxy starts a proxy that passes everything on.
func NewBucketProxy(t testing.TB, bucket Bucket) *BucketProxy {
	t.Helper()
	p := &BucketProxy{
		Bucket: bucket, target: testenv.Must(url.Parse(bucket.Endpoint))(t), changed: make(chan struct{}),
		transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64},
	}
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	p.Endpoint = server.URL
	t.Cleanup(func() {
		p.Heal()
		server.CloseClientConnections()
		server.Close()
		p.transport.CloseIdleConnections()
	})
	return p
}

// FailWith lets choose pick the fault of each request from now on. It is called for one request at a time.
// A request that has stalled goes on, so a test can deliver an upload late.
func (p *BucketProxy) FailWith(choose func(Request) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.changed)
	p.choose, p.changed = choose, make(chan struct{})
}

// FailAll gives every request this fault.
func (p *BucketProxy) FailAll(fault Fault) { p.FailWith(func(Request) Fault { return fault }) }

// FailNext gives the next n requests of a method this fault.
func (p *BucketProxy) FailNext(n int, method string, fault Fault) {
	p.FailWith(func(request Request) Fault {
		if request.Method != method || n == 0 {
			return NoFault
		}
		n--
		return fault
	})
}

// Heal ends the faults.
func (p *BucketProxy) Heal() { p.FailWith(nil) }

// Requests returns all that have arrived, in order.
func (p *BucketProxy) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// During returns the requests that arrive while act runs.
func (p *BucketProxy) During(act func()) []Request {
	before := len(p.Requests())
	act()
	return p.Requests()[before:]
}

func (p *BucketProxy) record(request Request) (Fault, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, request)
	if p.choose == nil {
		return NoFault, nil
	}
	return p.choose(request), p.changed
}

func (p *BucketProxy) serve(w http.ResponseWriter, r *http.Request) {
	fault, changed := p.record(Request{r.Method, r.URL.Path, r.URL.RawQuery})
	stall := func() {
		select {
		case <-changed:
		case <-r.Context().Done():
			hangUp()
		}
	}
	if fault == Refuse {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/xml")
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, "<Error><Code>SlowDown</Code><Message>The proxy refuses this request.</Message></Error>")
		return
	}
	if fault == Stall {
		stall()
	}

	// The Host header stays the proxy's, because the signature covers it.
	forward := r.Clone(r.Context())
	forward.RequestURI, forward.URL.Scheme, forward.URL.Host = "", p.target.Scheme, p.target.Host
	answer, err := p.transport.RoundTrip(forward)
	if err != nil {
		hangUp()
	}
	defer answer.Body.Close()
	if fault == LoseAnswer {
		_, _ = io.Copy(io.Discard, answer.Body)
		hangUp()
	}
	for name, values := range answer.Header {
		w.Header()[name] = values
	}
	w.WriteHeader(answer.StatusCode)
	if fault == CutBody || fault == StallBody {
		_, _ = io.CopyN(w, answer.Body, max(answer.ContentLength/2, 0))
		_ = http.NewResponseController(w).Flush()
		if fault == CutBody {
			hangUp()
		}
		stall()
	}
	if _, err := io.Copy(w, answer.Body); err != nil {
		hangUp()
	}
}

// hangUp ends a handler and its connection.
func hangUp() { panic(http.ErrAbortHandler) }
