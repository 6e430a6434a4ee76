package sshd

import (
	"context"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/wire"
)

func (s subsystem) cat(ctx context.Context, who service.Actor, c *wire.Conn, req wire.ContentPath) (model.File, error) {
	content, err := s.service.OpenContent(ctx, who, req.ContentRef)
	if err != nil {
		return model.File{}, err
	}
	defer content.Close()
	return content.WriteFile(c.Data(), req.Path)
}

func (s subsystem) pull(ctx context.Context, who service.Actor, c *wire.Conn, req wire.ContentRef) (wire.None, error) {
	content, err := s.service.OpenContent(ctx, who, req)
	if err != nil {
		return wire.None{}, err
	}
	defer content.Close()
	if err := wire.Send(c, wire.FrameEnd, content.Content); err != nil {
		return wire.None{}, err
	}
	return wire.None{}, content.WriteArchive(ctx, c.Data())
}
