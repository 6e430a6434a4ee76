package access

import (
	"context"
	"sync/atomic"
	"time"

	"mend/internal/model"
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

// Holders are those whose credentials a change may revoke. Only their connections are checked again, so that one person who signs
// out does not cost a query for every connection of a company.
type Holders string

// Holders of more than one account.
const (
	Everyone Holders = peers.Anything
	// LimitedHolders are the CI keys and the schedules.
	LimitedHolders Holders = "limited"
)

// Person returns the Holders that are one account's keys, browsers and schedules. An account never changes its name.
func Person(org model.OrgID, name model.Name) Holders {
	return Holders(string(org) + "/" + string(name))
}

// Self returns Person for who's own account.
func (who Actor) Self() Holders { return Person(who.OrgID, who.Name) }

// include is always true of a bot, which depends on the account of an owner too.
func (h Holders) include(who Actor) bool {
	return h == Everyone || who.exempt || h == who.Self() || h == LimitedHolders && who.Limit != nil
}

// WriteAndRevoke is Write for a change that may revoke credentials of some holders. Afterwards their contexts from WhileValid end,
// on every node.
func (s *Gate) WriteAndRevoke(ctx context.Context, who Actor, whose Holders, change func(*db.Queries) error) error {
	defer s.Peers.AnnounceHere(revocations, string(whose))
	return s.Write(ctx, who, s.revoking(ctx, whose, change))
}

// RevokeAsServer is WriteAndRevoke for a change that checks a token itself, and so does not know beforehand whom it concerns.
func (s *Gate) RevokeAsServer(ctx context.Context, change func(*db.Queries) error) error {
	defer s.Peers.AnnounceHere(revocations, peers.Anything)
	return s.WriteAsServer(ctx, s.revoking(ctx, Everyone, change))
}

// revoking adds to a change the announcement to the other nodes.
func (s *Gate) revoking(ctx context.Context, whose Holders, change func(*db.Queries) error) func(*db.Queries) error {
	return func(q *db.Queries) error {
		if err := change(q); err != nil {
			return err
		}
		return s.Peers.AnnounceOnCommit(ctx, q, revocations, string(whose))
	}
}

// WhileValid returns a context that also ends, with the reason as its cause, when the credential is revoked or lapses.
func (s *Gate) WhileValid(ctx context.Context, credential Credential) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	doubts := make(chan struct{}, 1)
	// Until the first check has found the holder, any revocation may concern them.
	var holder atomic.Pointer[Actor]
	stop := s.Peers.Listen(revocations, func(whose string) {
		if who := holder.Load(); who != nil && !Holders(whose).include(*who) {
			return
		}
		select {
		case doubts <- struct{}{}:
		default:
		}
	})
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
			} else if holder.Store(&who); !who.LapsesAt.IsZero() {
				due.Reset(who.LapsesAt.Sub(s.Now()))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
