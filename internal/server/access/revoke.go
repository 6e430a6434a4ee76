package access

import (
	"context"
	"time"

	"mend/internal/server/db"
	"mend/internal/server/peers"
)

const (
	// revocations is announced whenever a credential may have stopped working.
	revocations peers.Topic = "revocations"
	// recheckDelay is the pause before a credential is checked again, if the database did not answer.
	recheckDelay = 500 * time.Millisecond
	// firstCheckDelay is the pause before WhileValid first looks up when a credential lapses. Most requests are over by then.
	firstCheckDelay = 2 * time.Second
)

// WriteAndRevoke is Write for a change that may revoke credentials. Afterwards their contexts from WhileValid end, on every node.
func (s *Gate) WriteAndRevoke(ctx context.Context, who Actor, change func(*db.Queries) error) error {
	defer s.Peers.AnnounceHere(revocations, peers.Anything)
	return s.Write(ctx, who, s.revoking(ctx, change))
}

// RevokeAsServer is WriteAndRevoke for a change that checks a token itself.
func (s *Gate) RevokeAsServer(ctx context.Context, change func(*db.Queries) error) error {
	defer s.Peers.AnnounceHere(revocations, peers.Anything)
	return s.WriteAsServer(ctx, s.revoking(ctx, change))
}

// revoking adds to a change the announcement to the other nodes.
func (s *Gate) revoking(ctx context.Context, change func(*db.Queries) error) func(*db.Queries) error {
	return func(q *db.Queries) error {
		if err := change(q); err != nil {
			return err
		}
		return s.Peers.AnnounceOnCommit(ctx, q, revocations, peers.Anything)
	}
}

// WhileValid returns a context that also ends, with the reason as its cause, when the credential is revoked or lapses.
func (s *Gate) WhileValid(ctx context.Context, credential Credential) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	doubts := make(chan struct{}, 1)
	doubt := func() {
		select {
		case doubts <- struct{}{}:
		default:
		}
	}
	stop := s.Peers.Listen(revocations, func(string) { doubt() })
	go func() {
		defer stop()
		due := time.NewTimer(firstCheckDelay)
		defer due.Stop()
		for {
			select {
			case <-doubts:
			case <-due.C:
			case <-ctx.Done():
				return
			}
			if who, err := s.Identify(ctx, credential); IsCutOff(err) {
				cancel(err)
			} else if err != nil {
				due.Reset(recheckDelay)
			} else if !who.LapsesAt.IsZero() {
				due.Reset(who.LapsesAt.Sub(s.Now()))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
