package webtest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/githost"
	"mend/internal/testing/servicetest"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
	"mend/webui"
	"mend/webui/webtest"
)

const (
	sampleCode = "package retry\n\nimport \"time\"\n\n// Delay doubles with each attempt.\nfunc Delay(attempt int) time.Duration {\n\treturn 100 * time.Millisecond << attempt\n}\n"
	sampleDoc  = "# Payment fixtures\n\nRecorded requests and answers. Start with [the refund](refunds/partial.json).\n\n" +
		"| Directory | Holds |\n|---|---|\n| `charges` | accepted and declined cards |\n| `refunds` | whole and partial refunds |\n\n" +
		"```sh\n# replay one\n./replay \"charges/declined.json\"\n```\n"
)

// violations is JavaScript that lists a page's serious axe-core violations.
const violations = `axe.run(document, {resultTypes: ["violations"], preload: false, ...%s}).then(({violations}) =>
	violations.filter((v) => ["serious", "critical"].includes(v.impact)).map((v) => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary))`

// loadAxe returns the source of axe-core. Screenshots can be had without it, and then it returns "".
func loadAxe(b browser) string {
	if os.Getenv("MEND_TEST_AXE") == "" {
		if os.Getenv("CI") == "true" {
			b.Fatal("MEND_TEST_AXE does not name axe.min.js")
		}
		if os.Getenv("MEND_TEST_SCREENSHOTS") != "" {
			return ""
		}
		b.Skip("set MEND_TEST_AXE to the path of axe.min.js, from the axe-core package")
	}
	return string(testenv.Must(os.ReadFile(os.Getenv("MEND_TEST_AXE")))(b))
}

func auditPages(b browser) {
	axe := loadAxe(b)
	site := webtest.Start(b.T, allowLoopback(b), func(c *service.Config) { c.Tenancy = model.MultiTenant })
	unseen, mux := webui.Patterns(), routeMux()
	count := 0
	audit := func(paths ...string) {
		for _, path := range paths {
			_, pattern := mux.Handler(httptest.NewRequestWithContext(b.Context(), http.MethodGet, path, nil))
			unseen = slices.DeleteFunc(unseen, func(p string) bool { return p == pattern })
			response := testenv.Must(chromedp.Run(b.tab, chromedp.NavigateResponse(site.URL+path)))(b)
			if pattern != "" && response.Status != http.StatusOK {
				b.Errorf("%s: status %d", path, response.Status)
			}
			count++
			b.audit(axe, path, count)
		}
	}

	invite := testenv.Must(service.Call(b.Context(), site.Service, site.Owner.Actor, wire.CreateInvite, wire.NewInvite{}))(b)
	audit("/signed-out", strings.TrimPrefix(invite.URL, site.URL), site.LoginPath(site.Owner))
	b.load(press("Sign in as"))
	audit("/", "/context", "/sessions", "/settings/folders", "/settings/organizations", "/missing")
	owner := site.Join("owner", model.Owner)
	b.open(site.URL + site.LoginPath(owner))
	b.load(press("Sign in as"))
	for _, fill := range []func(browser, *webtest.Site, service.Actor) []string{furnish, furnishHandoffs, furnishPacks, furnishInquiry, furnishSessions, furnishInputs, furnishSecrets, furnishMemory, furnishUsage, furnishProposals, furnishSchedules, furnishRecovery, furnishDevice, furnishSSO} {
		audit(fill(b, site, owner.Actor)...)
	}

	for _, pattern := range unseen {
		if isPage(pattern) {
			b.Errorf("no page of %s was checked", pattern)
		}
	}
}

// audit checks that the current page is accessible and fits the window, and photographs it.
func (b browser) audit(axe, path string, number int) {
	b.photograph(path, number)
	for _, fault := range evaluate[[]string](b, formFaults) {
		b.Errorf("%s: %s", path, fault)
	}
	b.do(chromedp.Evaluate[chromedp.Void](axe))
	// The second look needs only the rules that colour and width can break.
	for _, check := range []struct {
		look
		rules string
	}{{look{"light", desktop}, "{}"}, {look{"dark", phone}, `{runOnly: ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]}`}} {
		b.adopt(check.look)
		if axe != "" {
			for _, finding := range evaluate[[]string](b, fmt.Sprintf(violations, check.rules)) {
				b.Errorf("%s, %s: %s", path, check.look, finding)
			}
		}
		b.fits(path, check.look)
	}
}

// routeMux tells which route's pattern a request has.
func routeMux() *http.ServeMux {
	mux := http.NewServeMux()
	for _, pattern := range webui.Patterns() {
		mux.Handle(pattern, http.NotFoundHandler())
	}
	return mux
}

// isPage reports whether a route serves a page, and not a form's action, a file or a step of single sign-on.
func isPage(pattern string) bool {
	has := func(part string) bool { return strings.Contains(pattern, part) }
	return strings.HasPrefix(pattern, "GET ") && !slices.ContainsFunc([]string{"/raw/", "/archive", "/static/", "/healthz", "/readyz", "GET /sso"}, has)
}

// furnish fills a site with an example of every kind of content, and returns the paths of the pages that show it.
func furnish(b browser, site *webtest.Site, owner service.Actor) []string {
	ctx := b.Context()
	files := servicetest.Files{"README.md": sampleDoc, "charges/declined.json": `{"status": "failed"}` + "\n", "retry.go": "package retries\n"}
	site.Fill("fixtures", files)
	files["retry.go"], files["refunds/partial.json"], files["charges/card.bin"] = sampleCode, `{"amount": 1250}`+"\n", "\x00"
	files["charges/flow.svg"] = `<svg xmlns="http://www.w3.org/2000/svg" width="80" height="80"><circle cx="40" cy="40" r="30" fill="teal"/></svg>`
	site.Fill("fixtures", files)
	site.Fill("handbook", servicetest.Files{"style.md": strings.Repeat("Write plainly.\n", 60_000)})
	testenv.Must(service.Call(ctx, site.Service, owner, wire.DescribeSource, wire.Description{SourceRef: servicetest.Folder("fixtures"), Text: "Recorded payment requests and answers"}))(b)
	testenv.Must(service.Call(ctx, site.Service, owner, wire.CreateSource, wire.Description{SourceRef: servicetest.Folder("scratch")}))(b)
	testenv.Must(service.Call(ctx, site.Service, owner, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(b)
	testenv.Must(service.Call(ctx, site.Service, owner, wire.Select, wire.Selection{Project: "api", Source: servicetest.Folder("fixtures")}))(b)

	root := b.TempDir()
	githost.Commit(b, filepath.Join(root, "sdk.git"), map[string]string{"retry.go": sampleCode})
	upstream := model.RepoURL("http://" + githost.Serve(b, githost.Backend(b, root)) + "/sdk.git")
	testenv.Must(site.AddReference(ctx, owner, wire.NewReference{Origin: model.Origin{URL: upstream}, Project: "api"}, service.FetchOptions{}))(b)
	plan := testenv.Must(service.Call(ctx, site.Service, owner, wire.PlanSession, wire.Launch{Project: "api"}))(b)
	launch := "/received/" + string(plan.Sources[0].Key)
	return []string{
		"/settings/folders?open=fixtures", "/folders/fixtures", "/folders/fixtures/tree/retry.go", "/folders/fixtures/tree/charges/flow.svg",
		"/folders/scratch", "/folders/fixtures/deletion?path=charges", "/folders/fixtures/history", "/folders/fixtures/commit", "/folders/fixtures/details",
		"/references/sdk/details", "/references/sdk", "/references/sdk/tree/retry.go", "/references/sdk/history", "/references/sdk/commit",
		launch, launch + "/tree/retry.go", "/projects", "/projects/api", "/sessions", "/sessions/" + string(plan.Session),
		"/context", "/settings/members", "/settings/audit", "/settings/account",
	}
}
