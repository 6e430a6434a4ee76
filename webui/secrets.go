package webui

import (
	"github.com/a-h/templ"

	"mend/internal/model"
)

func (d *door) secretRoutes() []route {
	return []route{}
}

func (d *door) variablesSetup(v *visit, project model.Project) (templ.Component, error) {
	return templ.NopComponent, nil
}
