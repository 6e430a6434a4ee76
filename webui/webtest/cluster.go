package webtest

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"mend/internal/service"
	"mend/internal/testing/servicetest"
	"mend/webui"
)

// StartCluster opens a site of two nodes, which take turns at its requests.
func StartCluster(t testing.TB) *Site {
	t.Helper()
	web := httptest.NewUnstartedServer(nil)
	site := &Site{URL: "http://" + web.Listener.Addr().String(), t: t}
	site.Server = servicetest.StartCluster(t, func(c *service.Config) { c.PublicURL = site.URL })
	nodes := []http.Handler{webui.New(site.Service, site.Config.Log), webui.New(site.AddNode().Service, site.Config.Log)}
	var turn atomic.Int64
	web.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { nodes[turn.Add(1)%2].ServeHTTP(w, r) })
	web.Start()
	t.Cleanup(web.Close)
	return site
}
