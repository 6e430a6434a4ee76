package bucket

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

var errStalled = errors.New("the request stalled")

// slowestStore is the rate, in bytes a second, at which a store is expected to make an upload durable before it answers.
const slowestStore = 32 << 20

// A stallGuard ends a request that moves no byte for the length of timeout. A slow transfer may take as long as it needs.
type stallGuard struct {
	next     http.RoundTripper
	timeout  time.Duration
	requests *atomic.Int64
}

func (g *stallGuard) RoundTrip(req *http.Request) (*http.Response, error) {
	g.requests.Add(1)
	ctx, cancel := context.WithCancelCause(req.Context())
	w := &watch{ctx: ctx, cancel: cancel, timeout: g.timeout, timer: time.AfterFunc(g.timeout, func() { cancel(errStalled) })}
	req = req.WithContext(ctx)
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = &sentBody{ReadCloser: req.Body, watch: w, storing: time.Duration(req.ContentLength/slowestStore) * time.Second}
	}
	reply, err := g.next.RoundTrip(req)
	w.timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, w.explain(err)
	}
	w.answered.Store(true)
	reply.Body = &receivedBody{ReadCloser: reply.Body, watch: w}
	return reply, nil
}

// A watch cancels one request when its timer fires.
type watch struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	timeout  time.Duration
	answered atomic.Bool
}

func (w *watch) explain(err error) error {
	if err != nil && errors.Is(context.Cause(w.ctx), errStalled) {
		return errStalled
	}
	return err
}

type sentBody struct {
	io.ReadCloser
	*watch
	// storing is the time allowed, after the last byte, for the store to write them all.
	storing time.Duration
}

func (b *sentBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	switch {
	case b.answered.Load():
	case err != nil:
		b.timer.Reset(b.timeout + b.storing)
	default:
		b.timer.Reset(b.timeout)
	}
	return n, err
}

// A receivedBody is timed only while it is being read, so that a slow reader is not taken for a stalled bucket.
type receivedBody struct {
	io.ReadCloser
	*watch
}

func (b *receivedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.timeout)
	defer b.timer.Stop()
	n, err := b.ReadCloser.Read(p)
	return n, b.explain(err)
}

func (b *receivedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
