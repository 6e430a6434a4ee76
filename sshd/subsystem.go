package sshd

import (
	"context"
	"time"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/wire"
)

var errStopping = model.Unavailable.Errorf("the server is stopping").WithHint("try again in a moment")

// A subsystem is one stream of operations. They run one at a time, so the field who needs no lock.
type subsystem struct {
	*Server
	channel signedInChannel
	// who is the caller of the present operation.
	who service.Actor
}

func (s *Server) serveSubsystem(ctx context.Context, ch signedInChannel) error {
	server := wire.Server{
		Routes: (&subsystem{Server: s, channel: ch}).routes(),
		Unknown: func(op wire.OpName) error {
			return model.Invalid.Errorf("the server does not know the operation %q", model.Shorten(string(op), model.MaxNameLength)).
				WithHint("upgrade the server, or use the same version of mend as it does")
		},
		Finish: func(op wire.OpName, err error) *model.Error {
			return s.service.Explain(ctx, string(op), err).ForTerminal()
		},
	}
	return server.Serve(ctx, wire.NewConn(ch, wire.MaxClientFrame))
}

// routes returns the service's operations, and the operations that stream content or progress. Each one identifies its caller
// again, so that a changed role takes effect at once.
func (s *subsystem) routes() []wire.Route {
	routes := append(s.service.Routes(func() service.Actor { return s.who }),
		wire.Push.HandleStream(s.push), wire.Cat.HandleStream(s.cat), wire.Pull.HandleStream(s.pull),
		wire.Download.HandleStream(s.download), wire.FetchTree.HandleStream(s.fetchTree), wire.FetchState.HandleStream(s.fetchState),
		fetch(s, wire.FindTags, s.service.FindTags),
		fetch(s, wire.AddReference, s.service.AddReference), fetch(s, wire.RefreshReference, s.service.RefreshReference),
		fetch(s, wire.SetReference, s.service.SetReference))
	for i, route := range routes {
		routes[i] = route.Wrap(func(ctx context.Context, serve func() error) error {
			return s.operate(ctx, s.channel, route.Name, func(who service.Actor) error {
				s.who = who
				return serve()
			})
		})
	}
	return routes
}

func (s *Server) logOperation(ctx context.Context, op string, who service.Actor, start time.Time, err error) {
	s.service.Observe(model.DoorSSH, op, start, err)
	result := "ok"
	if err != nil {
		result = string(model.KindOf(err))
	}
	s.log.DebugContext(ctx, "operation", "op", op, "org", who.Org, "account", who.Name, "result", result, "took", time.Since(start).Round(time.Microsecond).String())
}
