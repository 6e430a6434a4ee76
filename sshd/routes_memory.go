package sshd

import "mend/internal/wire"

func (s subsystem) memoryRoutes() []wire.Route {
	return []wire.Route{}
}
