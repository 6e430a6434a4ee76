package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"mend/internal/model"
)

const (
	// connectLimit is how long a new connection may take, unless the URL has a connect_timeout.
	connectLimit = 3 * time.Second
	// patience is how long a statement goes without an answer before the server is asked whether it is working on it.
	patience = 2 * time.Second
	// stallMemory is how long new connections are refused after a stall, so that those who queued for one fail together.
	stallMemory = 500 * time.Millisecond
)

// ErrUncertain is in the chain of an error that leaves it unknown whether a transaction was committed.
var ErrUncertain = errors.New("the commit was not acknowledged")

var errStalled = errors.New("no answer in time")

// An outageError tells users that the database is away, and the log why.
type outageError struct {
	told  *model.Error
	cause error
}

func (e outageError) Error() string   { return fmt.Sprintf("%v: %v", e.told, e.cause) }
func (e outageError) Unwrap() []error { return []error{e.told, e.cause} }

func outage(cause error) error {
	return outageError{model.Unavailable.Errorf("the server's database is not available").WithHint("try again in a moment"), cause}
}

func uncertain(cause error) error {
	told := model.Unavailable.Errorf("the server lost its database while saving, so the change may or may not have been made").
		WithHint("check in a moment, and try again if it is missing")
	return outageError{told, fmt.Errorf("%w: %v", ErrUncertain, cause)}
}

// ExplainToOperator adds the database's address and the cause to an outage, which users are not shown. It also explains a lack of rights.
func (s *Server) ExplainToOperator(err error) error {
	const insufficientPrivilege = "42501"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == insufficientPrivilege {
		return model.Invalid.Errorf("the user %q cannot keep Mend's tables in the database %q: %s", s.config.User, s.config.Database, refusal.Message).
			WithHint("make that user the database's owner, with ALTER DATABASE ... OWNER TO")
	}
	failure, ok := errors.AsType[outageError](err)
	if !ok {
		return err
	}
	cause := failure.cause
	if refusal, ok := errors.AsType[*pgconn.PgError](cause); ok {
		cause = errors.New(refusal.Message)
	} else if network, ok := errors.AsType[*net.OpError](cause); ok {
		cause = network.Err
	} else if isTimeout(cause) {
		cause = errStalled
	}
	address := net.JoinHostPort(s.config.Host, strconv.Itoa(int(s.config.Port)))
	return model.Unavailable.Errorf("cannot use the database %q at %s: %v", s.config.Database, address, cause).
		WithHint("check the database's URL, and that PostgreSQL 14 or later is running there")
}

// isTransient reports whether the server refused a statement for a reason of its own, such as a shutdown or a lack of resources.
func isTransient(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return false
	}
	const lockTimeout, readOnly = "55P03", "25006"
	for _, class := range []string{"08", "40", "53", "57", "58", lockTimeout, readOnly} {
		if strings.HasPrefix(refusal.Code, class) {
			return true
		}
	}
	return false
}

func isTimeout(err error) bool {
	return pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded)
}

func (s *Server) noteStall() { s.stalledAt.Store(new(time.Now())) }

func (s *Server) recentStall() error {
	if at := s.stalledAt.Load(); at != nil && time.Since(*at) < stallMemory {
		return outage(errStalled)
	}
	return nil
}

// isWorking asks, on a new connection, whether the server's process pid is running a statement or has only just ended one.
func (s *Server) isWorking(pid uint32) bool {
	ctx, cancel := context.WithTimeout(context.Background(), s.config.ConnectTimeout)
	defer cancel()
	probe, err := pgconn.ConnectConfig(ctx, &s.config.Config)
	if err != nil {
		if isTimeout(err) {
			s.noteStall()
		}
		// A server that refuses one more connection is still there.
		_, refused := errors.AsType[*pgconn.PgError](err)
		return refused
	}
	defer probe.Close(ctx)
	results, err := probe.Exec(ctx, fmt.Sprintf(`SELECT 1 FROM pg_stat_activity WHERE pid = %d AND
		(state NOT LIKE 'idle%%' AND wait_event IS DISTINCT FROM 'ClientWrite' OR state_change > now() - interval '2 seconds')`, pid)).ReadAll()
	return err == nil && len(results[0].Rows) > 0
}

// A watchdog cuts a connection whose server has stopped answering. A fixed deadline would also cut a statement that is only long.
type watchdog struct {
	mu sync.Mutex
	// wait counts the starts and ends of waits, so that a late check does not cut a later one.
	wait    int
	timer   *time.Timer
	stalled bool
}

// watch starts a wait for an answer on conn.
func (w *watchdog) watch(server *Server, conn *pgconn.PgConn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wait++
	wait, pid, socket := w.wait, conn.PID(), conn.Conn()
	w.timer = time.AfterFunc(patience, func() {
		working := server.isWorking(pid)
		w.mu.Lock()
		defer w.mu.Unlock()
		switch {
		case w.wait != wait:
		case working:
			w.timer.Reset(patience)
		default:
			w.stalled = true
			_ = socket.SetDeadline(time.Now()) // it fails only if the socket is closed, which ends the wait too
		}
	})
}

// rest ends the wait, and reports whether the connection has been cut.
func (w *watchdog) rest() (stalled bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wait++
	w.timer.Stop()
	return w.stalled
}
