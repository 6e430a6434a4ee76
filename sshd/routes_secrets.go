package sshd

import "mend/internal/wire"

func (s subsystem) secretRoutes() []wire.Route {
	return []wire.Route{}
}
