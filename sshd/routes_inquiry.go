package sshd

import "mend/internal/wire"

func (s subsystem) inquiryRoutes() []wire.Route {
	return []wire.Route{
		call(s, wire.Search, s.service.Search),
		call(s, wire.DiffSnapshots, s.service.DiffSnapshots),
		call(s, wire.ListReceived, s.service.ListReceived),
	}
}
