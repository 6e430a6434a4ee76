package bucket

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/minio/minio-go/v7"

	"mend/internal/model"
)

// ErrMissing says that the bucket answered, and has no object under a key.
var ErrMissing = errors.New("the bucket has no such object")

const (
	maxAttempts = 4
	// maxStalls is lower, because each stall takes the whole timeout.
	maxStalls  = 2
	firstPause = 50 * time.Millisecond
)

// A localError is a failure of the caller's reader or writer, and none of the bucket's.
type localError struct{ error }

// retry calls attempt, which must be safe to repeat, until it succeeds or is not worth another try.
func (b *Bucket) retry(ctx context.Context, attempt func() error) error {
	stalls := 0
	for attempts, pause := 1, firstPause; ; attempts, pause = attempts+1, 2*pause {
		err := attempt()
		if err == nil {
			return nil
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if local, ok := errors.AsType[localError](err); ok {
			return local.error
		}
		reply, _ := errors.AsType[minio.ErrorResponse](err)
		if reply.Code == minio.NoSuchKey {
			return ErrMissing
		}
		if errors.Is(err, errStalled) {
			stalls++
		}
		if attempts == maxAttempts || stalls == maxStalls || isRefusal(reply) {
			return b.unavailable(err, reply)
		}
		select {
		case <-time.After(pause + rand.N(pause)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// isRefusal reports whether the same request would get the same answer.
func isRefusal(reply minio.ErrorResponse) bool {
	switch reply.Code {
	case "RequestTimeout", "IncompleteBody", "BadDigest", "OperationAborted":
		return false
	}
	status := reply.StatusCode
	return status == http.StatusNotImplemented ||
		status >= 300 && status < 500 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

func (b *Bucket) unavailable(err error, reply minio.ErrorResponse) error {
	if isRefusal(reply) {
		return model.Unavailable.Errorf("the server's bucket refused a request: %s", describeReply(reply)).
			WithHint("its operator should check the bucket's name, region, keys and permissions")
	}
	const checkEndpoint = "its operator should check the endpoint in the bucket's URL"
	why, hint := "the connection to it failed", "try again in a moment"
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case reply.StatusCode != 0:
		why = describeReply(reply)
	case errors.Is(err, errStalled):
		why = fmt.Sprintf("it did not answer for %s", b.timeout)
	case errors.Is(err, syscall.ECONNREFUSED):
		why = "it refuses connections"
	case errors.Is(err, io.ErrUnexpectedEOF):
		why = "its answer was cut short"
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		why, hint = "its endpoint does not speak HTTPS", checkEndpoint
	case unknownHost:
		why = "its host name cannot be resolved"
	case untrusted:
		why, hint = "its certificate is not trusted", checkEndpoint+", or name its authority in SSL_CERT_FILE"
	}
	return model.Unavailable.Errorf("the server's bucket is unavailable: %s", why).WithHint("%s", hint)
}

func describeReply(reply minio.ErrorResponse) string {
	if reply.Code == "" || reply.Code[0] >= '0' && reply.Code[0] <= '9' { // a reply without a code has its status line there
		return fmt.Sprintf("it answered %d", reply.StatusCode)
	}
	return fmt.Sprintf("it answered %d %.60s", reply.StatusCode, reply.Code)
}
