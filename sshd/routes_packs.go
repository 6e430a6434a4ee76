package sshd

import "mend/internal/wire"

func (s subsystem) packRoutes() []wire.Route {
	return []wire.Route{}
}
