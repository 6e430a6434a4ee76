package sshd

import "mend/internal/wire"

func (s subsystem) inputRoutes() []wire.Route {
	return []wire.Route{call(s, wire.ListSkills, s.service.ListSkills)}
}
