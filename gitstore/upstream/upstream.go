// Package upstream fetches one commit of a repository on another machine, without its history.
//
// It speaks version 0 of Git's protocol over HTTP and SSH. All that it connects and signs in with comes
// from an [Access]: it reads no file and no variable, which go-git's own transports do.
package upstream

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"mend/internal/model"
	"mend/internal/netguard"
)

// Access is one person's way to an upstream.
type Access struct {
	Guard netguard.Guard
	// Patience is how long the upstream may be silent.
	Patience time.Duration

	// Login and Token, if set, are for the endpoint's own host, over HTTP.
	Login, Token string

	// Agent and then Key are tried over SSH. Either may be nil.
	Agent agent.Agent
	Key   ssh.Signer
	// HostKeyType, if set, is the type of host key to ask for first.
	HostKeyType  string
	CheckHostKey func(ssh.PublicKey) error
}

// A transport is a conversation with git-upload-pack.
type transport interface {
	// advertise connects, and hands the list of refs to read.
	advertise(ctx context.Context, read func(io.Reader) error) error
	// request sends the one request, and returns the answer.
	request(ctx context.Context, body []byte) (io.Reader, error)
	close()
}

// A Remote is an upstream that has listed its refs.
type Remote struct {
	endpoint  model.Endpoint
	access    Access
	transport transport
	refs      advertisement
}

// Open connects to an upstream, and reads what it says about ref. The caller closes the Remote, and ctx
// bounds its whole life.
func Open(ctx context.Context, endpoint model.Endpoint, ref model.RefName, access Access) (*Remote, error) {
	r := &Remote{endpoint: endpoint, access: access}
	if endpoint.Scheme == model.SSH {
		r.transport = &sshTransport{endpoint: endpoint, access: access}
	} else {
		r.transport = newHTTPTransport(endpoint, access)
	}
	err := r.transport.advertise(ctx, func(list io.Reader) (err error) {
		r.refs, err = readAdvertisement(list, ref)
		return err
	})
	if err != nil {
		r.Close()
		return nil, r.explain(ctx, err)
	}
	return r, nil
}

// Close hangs up.
func (r *Remote) Close() { r.transport.close() }

// explain turns whatever went wrong on the network into an error for a person.
func (r *Remote) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	host := r.endpoint.Host
	failure, foreseen := errors.AsType[*model.Error](err)
	timeout, isNetwork := errors.AsType[net.Error](err)
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	switch {
	case foreseen:
	case isLookup:
		failure = model.Unavailable.Errorf("the server cannot find the host %s", quoteRemote(lookup.Name)).
			WithHint("give its real name: aliases in your ~/.ssh/config mean nothing to the server")
	case isNetwork && timeout.Timeout():
		failure = model.Unavailable.Errorf("%s stalled: it sent nothing for %s", host, r.access.Patience).WithHint("try again later")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		failure = model.Unavailable.Errorf("%s hung up before the fetch was complete", host).WithHint("try again")
	default:
		failure = model.Unavailable.Errorf("cannot fetch from %s: %v", host, err)
	}
	// An upstream's words may repeat what it was sent.
	message := failure.Message
	if r.access.Token != "" {
		message = strings.NewReplacer(r.access.Token, "[token]", basicAuth(r.access), "[token]").Replace(message)
	}
	return &model.Error{Kind: failure.Kind, Message: model.Shorten(quoteRemote(message), 3*model.MaxLineLength), Hint: failure.Hint}
}

// quoteRemote makes an upstream's words one line that is safe to show.
func quoteRemote(text string) string { return model.Escape(strings.Join(strings.Fields(text), " ")) }
