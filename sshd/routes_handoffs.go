package sshd

import "mend/internal/wire"

func (s subsystem) handoffRoutes() []wire.Route {
	return []wire.Route{}
}
