package sshd

import "mend/internal/wire"

func (s subsystem) repoRoutes() []wire.Route { return nil }
