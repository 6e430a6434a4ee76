package sshd

import "mend/internal/wire"

// hostPathRoutes are those of host paths, and of the colocated mode that mounts them.
func (s subsystem) hostPathRoutes() []wire.Route {
	return []wire.Route{
		call(s, wire.AddHostPath, s.service.AddHostPath),
		call(s, wire.RemoveHostPath, s.service.RemoveHostPath),
		call(s, wire.WithdrawLaunch, s.service.WithdrawLaunch),
		call(s, wire.SaveWrites, s.service.SaveWrites),
	}
}
