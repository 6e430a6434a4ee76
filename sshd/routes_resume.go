package sshd

import "mend/internal/wire"

func (s subsystem) resumeRoutes() []wire.Route {
	return []wire.Route{}
}
