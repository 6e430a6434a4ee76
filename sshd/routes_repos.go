package sshd

import "mend/internal/wire"

func (s subsystem) repoRoutes() []wire.Route {
	return []wire.Route{call(s, wire.RecordRepo, s.service.RecordRepo)}
}
