package sshd

import (
	"context"
	"io"
	"time"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/wire"
)

var errStopping = model.Unavailable.Errorf("the server is stopping").WithHint("try again in a moment")

// A subsystem is one stream of operations.
type subsystem struct {
	*Server
	visit visit
}

func (s *Server) serveSubsystem(ctx context.Context, v visit) error {
	server := wire.Server{
		Routes: subsystem{s, v}.routes(),
		Unknown: func(op wire.OpName) error {
			return model.Invalid.Errorf("the server does not know the operation %q", model.Shorten(string(op), model.MaxNameLength)).
				WithHint("upgrade the server, or use the same version of mend as it does")
		},
		Finish: func(op wire.OpName, err error) *model.Error { return s.service.Explain(ctx, string(op), err) },
	}
	return server.Serve(ctx, wire.NewConn(v, wire.MaxClientFrame))
}

// call serves a use case that is one request and one reply.
func call[Req, Reply any](s subsystem, op wire.Op[Req, Reply], useCase func(context.Context, service.Actor, Req) (Reply, error)) wire.Route {
	return s.around(op.Name, func(who *service.Actor) wire.Route {
		return op.Handle(func(ctx context.Context, req Req) (Reply, error) { return useCase(ctx, *who, req) })
	})
}

// slow is call for a use case that reports its progress.
func slow[Req, Reply any](s subsystem, op wire.Op[Req, Reply], handler func(context.Context, service.Actor, func(string) error, Req) (Reply, error)) wire.Route {
	return s.around(op.Name, func(who *service.Actor) wire.Route {
		return op.HandleSlow(func(ctx context.Context, progress func(string) error, req Req) (Reply, error) {
			return handler(ctx, *who, progress, req)
		})
	})
}

// stream serves an operation that has frames of its own.
func stream[Req, Reply any](s subsystem, op wire.Op[Req, Reply], handler func(context.Context, service.Actor, *wire.Conn, Req) (Reply, error)) wire.Route {
	return s.around(op.Name, func(who *service.Actor) wire.Route {
		return op.HandleStream(func(ctx context.Context, c *wire.Conn, req Req) (Reply, error) { return handler(ctx, *who, c, req) })
	})
}

// around identifies the caller before each use of a route, and logs it afterwards. A stream runs one
// operation at a time, so the route may read who without a lock.
func (s subsystem) around(op wire.OpName, route func(who *service.Actor) wire.Route) wire.Route {
	var who service.Actor
	return route(&who).Wrap(func(ctx context.Context, serve func() error) error {
		start := time.Now()
		err := s.operate(ctx, s.visit, op, func(actor service.Actor) error {
			who = actor
			return serve()
		})
		s.logOperation(ctx, string(op), who, start, err)
		return err
	})
}

func (s *Server) logOperation(ctx context.Context, op string, who service.Actor, start time.Time, err error) {
	s.service.Observe(model.DoorSSH, op, start, err)
	result := "ok"
	if err != nil {
		result = string(model.KindOf(err))
	}
	s.log.DebugContext(ctx, "operation", "op", op, "org", who.Org, "account", who.Name, "result", result, "took", time.Since(start).Round(time.Microsecond).String())
}

func (s subsystem) push(ctx context.Context, who service.Actor, c *wire.Conn, req wire.PushRequest) (out model.Outcome, err error) {
	push, err := s.service.BeginPush(ctx, who, req)
	if err != nil {
		return out, err
	}
	defer push.Close(ctx)
	base, err := push.Base(c.WriteChange)
	if err == nil {
		err = wire.Send(c, wire.FrameEnd, base)
	}
	if err != nil {
		return out, err
	}
	end, err := c.ReceiveEdits(req.Kind.Policy(), push.Add)
	if err != nil {
		return out, err
	}
	if out, err = push.Finish(ctx, end); err != nil {
		return out, err
	}
	return out, push.Changes(c.WriteChange)
}

func (s subsystem) download(ctx context.Context, who service.Actor, c *wire.Conn, req wire.ArchiveRef) (wire.None, error) {
	archive, err := s.service.OpenArchive(ctx, who, req)
	if err != nil {
		return wire.None{}, err
	}
	defer archive.Close()
	_, err = io.CopyBuffer(c.Data(), archive, make([]byte, 256<<10))
	return wire.None{}, err
}
