package webui

func (d *door) packRoutes() []route {
	return []route{}
}
