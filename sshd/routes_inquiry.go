package sshd

import "mend/internal/wire"

func (s subsystem) inquiryRoutes() []wire.Route {
	return []wire.Route{}
}
