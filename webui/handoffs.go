package webui

func (d *door) handoffRoutes() []route {
	return []route{}
}
