package webui

func (d *door) memoryRoutes() []route {
	return []route{}
}
