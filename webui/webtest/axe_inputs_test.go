package webtest_test

import (
	"mend/internal/service"
	"mend/webui/webtest"
)

func furnishInputs(b browser, site *webtest.Site, owner service.Actor) []string {
	return nil
}
