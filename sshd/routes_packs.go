package sshd

import (
	"context"

	"mend/internal/service"
	"mend/internal/wire"
)

func (s subsystem) packRoutes() []wire.Route {
	svc := s.service
	return []wire.Route{
		call(s, wire.ListItems, svc.ListItems),
		call(s, wire.ShowItem, svc.ShowItem),
		upload(s, wire.EditItem, svc.EditItem),
		call(s, wire.RefreshItem, svc.RefreshItem),

		call(s, wire.ListPacks, svc.ListPacks),
		call(s, wire.ShowPack, svc.ShowPack),
		upload(s, wire.AddToPack, svc.AddToPack),
		call(s, wire.DropFromPack, svc.DropFromPack),
		call(s, wire.MoveInPack, svc.MoveInPack),

		upload(s, wire.CaptureFiles, svc.CaptureFiles),
		call(s, wire.ListReceipts, svc.ListReceipts),
	}
}

// upload is call for a request that embeds a wire.Upload.
func upload[Req, Reply any, P wire.Uploading[Req]](s subsystem, op wire.Op[Req, Reply], useCase func(context.Context, service.Actor, Req) (Reply, error)) wire.Route {
	return stream(s, op, func(ctx context.Context, who service.Actor, c *wire.Conn, req Req) (reply Reply, err error) {
		if err := P(&req).Attachment().Receive(c); err != nil {
			return reply, err
		}
		return useCase(ctx, who, req)
	})
}
