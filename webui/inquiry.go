package webui

func (d *door) inquiryRoutes() []route {
	return []route{}
}
