package sshd

import "mend/internal/wire"

func (s subsystem) secretRoutes() []wire.Route {
	return []wire.Route{
		call(s, wire.PutSettings, s.service.PutSettings),
		call(s, wire.ListSettings, s.service.ListSettings),
		call(s, wire.RemoveSettings, s.service.RemoveSettings),
		call(s, wire.OpenSettings, s.service.OpenSettings),
	}
}
