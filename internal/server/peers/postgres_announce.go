package peers

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// channel carries every announcement, as the sender's node, the topic and the subject with spaces between.
const channel = "mend_peers"

func (s *postgres) payload(topic Topic, subject string) string {
	return fmt.Sprintf("%d %s %s", s.node, topic, subject)
}

func (s *postgres) announce(ctx context.Context, topic Topic, subject string) error {
	return s.exec(ctx, "SELECT pg_notify($1, $2)", channel, s.payload(topic, subject))
}

func (s *postgres) announceOnCommit(ctx context.Context, tx Transaction, topic Topic, subject string) error {
	return tx.Notify(ctx, channel, s.payload(topic, subject))
}

func (s *postgres) hear(payload string) {
	sender, rest, _ := strings.Cut(payload, " ")
	if topic, subject, _ := strings.Cut(rest, " "); sender != strconv.FormatInt(s.node, 10) {
		s.listeners.tell(func(t Topic) bool { return t == Topic(topic) }, subject)
	}
}

// enter returns a connection that listens, and that holds the lock which shows this node to be alive.
func (s *postgres) enter(ctx context.Context) (*pgx.Conn, error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err = execOn(ctx, conn, "LISTEN "+channel); err == nil {
		err = waitForLock(ctx, conn, s.node)
	}
	if err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

// stayConnected hears announcements on conn, and on a new connection whenever that breaks, until ctx ends.
func (s *postgres) stayConnected(ctx context.Context, conn *pgx.Conn) {
	for {
		err := keepAlive(ctx, conn, s.hear)
		_ = unlockAll(conn) // closing does it too, but a moment later
		hangUp(conn)
		if err == nil {
			return
		}
		s.log.WarnContext(ctx, "this node has lost touch with the others", "error", err.Error())
		for conn, err = s.enter(ctx); err != nil; conn, err = s.enter(ctx) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(reconnectDelay):
			}
		}
		s.log.InfoContext(ctx, "this node is in touch with the others again")
		s.publisher.stale.Store(true)
		s.listeners.tell(func(Topic) bool { return true }, Anything)
	}
}
