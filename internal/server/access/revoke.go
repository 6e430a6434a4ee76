package access

import (
	"context"
	"errors"
	"time"

	"mend/internal/server/db"
	"mend/internal/server/peers"
)

const (
	// revocations is announced whenever a credential may have stopped working.
	revocations peers.Topic = "revocations"
	// recheckDelay is the pause before a credential is checked again, if the database did not answer.
	recheckDelay = 500 * time.Millisecond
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

// WhileValid returns a context that also ends, with the reason as its cause, when the credential is revoked.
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
		for {
			select {
			case <-doubts:
			case <-ctx.Done():
				return
			}
			if _, err := s.Identify(ctx, credential); errors.Is(err, ErrSignedOut) {
				cancel(err)
			} else if err != nil {
				time.AfterFunc(recheckDelay, doubt)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
