package sshd

import (
	"context"
	"io"

	"mend/internal/model"
	"mend/internal/wire"
)

func (s *subsystem) push(ctx context.Context, c *wire.Conn, req wire.PushRequest) (out model.Outcome, err error) {
	push, err := s.service.BeginPush(ctx, s.who, req)
	if err != nil {
		return out, err
	}
	defer push.Close(ctx)
	base, err := push.Base(c.WriteChange)
	if err == nil {
		err = push.DescribeLimit(&base)
	}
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

func (s *subsystem) download(ctx context.Context, c *wire.Conn, req wire.ArchiveRef) (wire.None, error) {
	archive, err := s.service.OpenArchive(ctx, s.who, req)
	if err != nil {
		return wire.None{}, err
	}
	defer archive.Close()
	_, err = io.CopyBuffer(c.Data(), archive, make([]byte, 256<<10))
	return wire.None{}, err
}

func (s *subsystem) fetchTree(ctx context.Context, c *wire.Conn, req wire.TreeWanted) (wire.None, error) {
	tree, err := s.service.OpenTree(ctx, s.who, req)
	if err != nil {
		return wire.None{}, err
	}
	defer tree.Close()
	out := wire.TreeWriter{Conn: c}
	if err := out.Start(tree.TreeStart); err != nil {
		return wire.None{}, err
	}
	return wire.None{}, tree.Send(ctx, out)
}

func (s *subsystem) cat(ctx context.Context, c *wire.Conn, req wire.ContentPath) (model.File, error) {
	content, err := s.service.OpenContent(ctx, s.who, req.ContentRef)
	if err != nil {
		return model.File{}, err
	}
	defer content.Close()
	return content.WriteFile(c.Data(), req.Path)
}

func (s *subsystem) pull(ctx context.Context, c *wire.Conn, req wire.ContentRef) (wire.None, error) {
	content, err := s.service.OpenContent(ctx, s.who, req)
	if err != nil {
		return wire.None{}, err
	}
	defer content.Close()
	if err := wire.Send(c, wire.FrameEnd, content.Content); err != nil {
		return wire.None{}, err
	}
	return wire.None{}, content.WriteArchive(ctx, c.Data())
}

func (s *subsystem) fetchState(ctx context.Context, c *wire.Conn, req wire.SessionRef) (wire.None, error) {
	archive, err := s.service.OpenState(ctx, s.who, req)
	if err == nil {
		_, err = c.Data().Write(archive)
	}
	return wire.None{}, err
}
