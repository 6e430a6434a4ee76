package sshd

import "mend/internal/wire"

func (s subsystem) handoffRoutes() []wire.Route {
	return []wire.Route{
		call(s, wire.DraftHandoff, s.service.DraftHandoff),
		call(s, wire.ListHandoffs, s.service.ListHandoffs),
		call(s, wire.ShowHandoff, s.service.ShowHandoff),
		call(s, wire.EditHandoff, s.service.EditHandoff),
		call(s, wire.DiscardHandoff, s.service.DiscardHandoff),
	}
}
