package sshdial

import (
	"errors"
	"io"
	"net"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"mend/internal/model"
	"mend/internal/wire"
)

// A subsystem is the stream to the server. It uses a raw channel, because ssh.Session does not treat a subsystem as a started command.
type subsystem struct {
	client  *ssh.Client
	channel ssh.Channel
	// refused and roundTrip may be read once answered is closed.
	answered  chan struct{}
	refused   error
	roundTrip time.Duration
}

// openSubsystem forwards the agent at agentSocket, unless that is empty.
func openSubsystem(client *ssh.Client, addr, agentSocket string) (io.ReadWriteCloser, error) {
	asked := time.Now()
	channel, requests, err := client.OpenChannel("session", nil)
	opening := time.Since(asked)
	if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
		return nil, model.Unavailable.Errorf("%s did not open a session: %v", addr, err)
	} else if err != nil {
		return nil, errLost(addr)
	}
	go ssh.DiscardRequests(requests)
	// Without an agent the call goes ahead: it may need none, and the server says so if it does.
	if agentSocket != "" && agent.ForwardToRemote(client, agentSocket) == nil {
		if _, err := channel.SendRequest("auth-agent-req@openssh.com", true, nil); err != nil {
			return nil, wire.ErrCut
		}
	}
	s := &subsystem{client: client, channel: channel, answered: make(chan struct{})}
	// Request the subsystem in the background. The first operation is sent without waiting, which saves every command a round trip.
	go func() {
		defer close(s.answered)
		asked := time.Now()
		ok, err := channel.SendRequest("subsystem", true, ssh.Marshal(struct{ Name string }{wire.Subsystem}))
		s.roundTrip = min(opening, time.Since(asked))
		if err == nil && !ok {
			s.refused = model.Unavailable.Errorf("%s is an SSH server, but not Mend's", addr).WithHint("check the port: Mend's default is %s", defaultPort)
			_ = s.Close() // closing unblocks Read, which then returns s.refused
		}
	}()
	return s, nil
}

// RoundTrip implements [wire.TimedStream].
func (s *subsystem) RoundTrip() time.Duration {
	<-s.answered
	return s.roundTrip
}

func (s *subsystem) Read(p []byte) (int, error) {
	n, err := s.channel.Read(p)
	return n, s.explain(err)
}

func (s *subsystem) Write(p []byte) (int, error) {
	n, err := s.channel.Write(p)
	return n, s.explain(err)
}

func (s *subsystem) explain(err error) error {
	if err != nil {
		if <-s.answered; s.refused != nil {
			return s.refused
		}
	}
	return err
}

// Close drops the whole connection. Closing only the channel would need an answer from a server that may be stalled.
func (s *subsystem) Close() error {
	if err := s.client.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}
