package webui_test

import (
	"html"
	"net/http"
	"net/url"
	"testing"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
	"mend/webui/webtest"
)

func TestASearchLeadsToTheLineAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	site := webtest.Start(t)
	site.Fill("docs", servicetest.Files{"C#/a?.md": "one\n<b>Two</b> <script>\n"})
	member := site.As(site.Join("meg", model.Member))
	const link = "/folders/docs/tree/C%23/a%3F.md?line=2"
	member.Get("/search?q=<b>two").Want(http.StatusOK, `href="`+link+`&amp;mark=%3Cb%3Etwo#line"`, "<mark>&lt;b&gt;Two</mark>&lt;/b&gt;").Lacks("<b>", "<script>")
	member.Get(link).Want(http.StatusOK, `<mark id="line">2</mark>`)
	member.Get("/search?q=<b>two&case=on").Want(http.StatusOK, "Nothing matches")
	member.Get("/search?q=two&in=gone").Want(http.StatusNotFound, "is named", `value="two"`)
}

func TestASearchTakesAPattern(t *testing.T) {
	t.Parallel()
	site := webtest.Start(t)
	site.Fill("docs", servicetest.Files{"retries.md": "one\n  <b>Retry</b> 3 times\n\n"})
	member := site.As(site.Join("meg", model.Member))
	find := func(pattern string) string { return "/search?regex=on&q=" + url.QueryEscape(pattern) }
	const link = "/folders/docs/tree/retries.md?line=2&mark=%3Cb%3ERetry&case=on"
	member.Get(find(`(<b>)?retr(y|ies)`)).Want(http.StatusOK, `name="regex" checked`, "<mark>retries</mark>.md", "<mark>&lt;b&gt;Retry</mark>", html.EscapeString(link)).Lacks("<b>")
	member.Get(link).Want(http.StatusOK, "&lt;b&gt;Retry</mark>")
	member.Get(find(`^$`)).Want(http.StatusOK, "1 result", "line=3").Lacks("<mark>")
	member.Get(find(`retry`)+"&case=on").Want(http.StatusOK, "Nothing matches. The pattern")
	member.Get("/search?q=retr(y|ies)").Want(http.StatusOK, "letter for letter")
	member.Get(find(`a(`)).Want(http.StatusBadRequest, "missing closing )", `value="a("`)
}

func TestAMemberComparesTwoLaunches(t *testing.T) {
	t.Parallel()
	site := webtest.Start(t)
	ctx, ada := t.Context(), site.Owner.Actor
	site.Fill("docs", servicetest.Files{"a.txt": "old\n"})
	testenv.Must(service.Call(ctx, site.Service, ada, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(t)
	testenv.Must(service.Call(ctx, site.Service, ada, wire.Select, wire.Selection{Project: "api", Source: servicetest.Folder("docs")}))(t)
	from := testenv.Must(service.Call(ctx, site.Service, ada, wire.PlanSession, wire.Launch{Project: "api"}))(t)
	site.Fill("docs", servicetest.Files{"a.txt": "<new>\n"})
	to := testenv.Must(service.Call(ctx, site.Service, ada, wire.PlanSession, wire.Launch{Project: "api"}))(t)
	site.As(site.Join("meg", model.Member)).Get("/snapshots/diff?from="+string(from.Snapshot)+"&to="+string(to.Session)).
		Want(http.StatusOK, "-old", "+&lt;new&gt;", "/received/"+string(to.Sources[0].Key)+"/tree/a.txt")
}
