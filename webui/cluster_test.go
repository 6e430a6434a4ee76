package webui_test

import (
	"net/http"
	"path"
	"sync"
	"testing"

	"mend/internal/service"
	"mend/internal/testing/servicetest"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
	"mend/webui/webtest"
)

func TestAFormIsServedOnceThroughAnyNode(t *testing.T) {
	t.Parallel()
	site := webtest.StartCluster(t)
	ada := site.As(site.Owner)
	form := []string{"role", "member", "_stamp", stampOf(t, ada.Get("/settings/members"), "/settings/invites")}
	pages := make([]webtest.Page, 6)
	var clicks sync.WaitGroup
	for i := range pages {
		clicks.Go(func() { pages[i] = ada.Post("/settings/invites", form...) })
	}
	clicks.Wait()
	link := find(t, pages[0], `(/invite/[\w-]+)`)
	for _, page := range pages {
		page.Want(http.StatusOK, link)
	}
	testenv.Equal(t, len(testenv.Must(service.Call(t.Context(), site.Service, site.Owner.Actor, wire.ListInvites, wire.None{}))(t)), 1)
	testenv.Equal(t, len(site.Holding(path.Base(link))), 0)

	result := redirectOf(ada, "/settings/invites", form...)
	for range 2 {
		ada.Get(result).Want(http.StatusOK, link)
	}
	site.As(site.Owner).Get(result).Lacks(link)

	// A purge drops every result, even if it is not made on the web.
	site.Fill("docs", servicetest.Files{"a.md": "a"})
	testenv.Must(service.Call(t.Context(), site.Service, site.Owner.Actor, wire.Purge, servicetest.Folder("docs")))(t)
	for range 2 {
		ada.Get(result).Lacks(link)
	}
}
