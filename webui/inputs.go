package webui

import (
	"github.com/a-h/templ"

	"mend/internal/model"
)

func (d *door) inputRoutes() []route {
	return []route{}
}

func (d *door) skillsSetup(v *visit, project model.Project) (templ.Component, error) {
	return templ.NopComponent, nil
}
