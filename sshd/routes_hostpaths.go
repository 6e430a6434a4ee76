package sshd

import "mend/internal/wire"

func (s subsystem) hostPathRoutes() []wire.Route { return nil }
