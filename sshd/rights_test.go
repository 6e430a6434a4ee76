package sshd

import (
	"slices"
	"strings"
	"testing"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/wire"
	"mend/webui"
)

// A row says who may use one SSH operation or one route, and gives a request that works for them.
type row struct {
	name string
	may  []role
	// outsider is the error that an owner of another organization gets. If it is empty, the request acts on their own organization.
	outsider model.ErrorKind
	// request is an operation's body, or a path and a form. world.expand fills in its variables.
	request string
}

var (
	owners      = []role{owner}
	maintainers = []role{owner, creator}
	itsPerson   = []role{creator}
	members     = []role{owner, creator, member}
	everyone    = []role{owner, creator, member, outsider, stranger}
	// asDeclared stands for the roles that the operation's rule allows.
	// A row lists roles itself only if they depend on its request, such as on the kind of a source.
	asDeclared = []role{"as declared"}
)

// allowedBy has no entry for wire.OperatorOfOne, because the world has two organizations.
var allowedBy = map[wire.Rule][]role{
	wire.Members: members, wire.Owners: owners, wire.OperatorOfSeveral: owners, wire.Maintainers: maintainers, wire.ItsPerson: itsPerson,
}

const (
	theirOwn  model.ErrorKind = ""
	notFound                  = model.NotFound
	forbidden                 = model.Forbidden

	docs = `"kind":"folder","name":"docs"`
)

// An area is the rows of one feature, and the functions that make the $VARIABLES which only those rows use.
type area struct {
	rows      []row
	variables map[string]func(*world) string
}

func areas() []area {
	return []area{{rows: coreRows}, packArea, handoffArea, proposalArea, inquiryArea, inputArea, secretArea, memoryArea, resumeArea, repoArea, hostPathArea, recordArea, usageArea, proposalPageArea, fileLimitArea, followArea, packageArea, recoveryArea, deviceArea, ssoArea}
}

var coreRows = []row{
	{"account.whoami", asDeclared, theirOwn, `{}`},
	{"server.site", asDeclared, theirOwn, `{}`},
	{"account.link", asDeclared, theirOwn, `{}`},
	{"member.list", asDeclared, theirOwn, `{}`},
	{"member.add", asDeclared, theirOwn, `{"name":"$NAME","role":"member","key":"$PUBLIC_KEY"}`},
	{"member.role", asDeclared, notFound, `{"name":"$MEMBER","role":"owner"}`},
	{"member.remove", asDeclared, notFound, `{"name":"$MEMBER"}`},
	{"invite.create", asDeclared, theirOwn, `{}`},
	{"invite.list", asDeclared, theirOwn, `{}`},
	{"invite.revoke", asDeclared, notFound, `{"id":"$INVITE"}`},
	{"key.add", asDeclared, theirOwn, `{"key":"$PUBLIC_KEY"}`},
	{"key.add", owners, notFound, `{"key":"$PUBLIC_KEY","push_only":"docs"}`},
	{"key.list", asDeclared, theirOwn, `{}`},
	{"key.remove", itsPerson, notFound, `{"key":"$KEY"}`},
	{"audit.list", asDeclared, theirOwn, `{}`},
	{"org.create", asDeclared, forbidden, `{"name":"$NAME"}`},
	{"org.invite", asDeclared, forbidden, `{"name":"$ORG"}`},
	{"org.list", asDeclared, forbidden, `{}`},

	{"source.create", owners, theirOwn, `{"kind":"folder","name":"$NAME"}`},
	{"source.list", asDeclared, theirOwn, `{"kind":"folder"}`},
	{"source.show", asDeclared, notFound, `{` + docs + `}`},
	{"source.files", asDeclared, notFound, `{` + docs + `}`},
	{"source.describe", owners, notFound, `{"kind":"reference","name":"lib","text":"x"}`},
	{"source.push", owners, notFound, `{` + docs + `}`},
	{"source.delete", owners, notFound, `{"kind":"folder","name":"$FOLDER","path":"a.txt"}`},
	{"source.remove", owners, notFound, `{"kind":"folder","name":"$FOLDER"}`},
	{"source.purge", owners, notFound, `{"kind":"folder","name":"$FOLDER"}`},
	{"source.log", owners, notFound, `{` + docs + `}`},
	{"source.diff", owners, notFound, `{` + docs + `}`},
	{"source.restore", owners, notFound, `{` + docs + `,"rev":"HEAD"}`},
	{"content.cat", asDeclared, notFound, `{` + docs + `,"path":"a.txt"}`},
	{"content.cat", asDeclared, notFound, `{"key":"$ARCHIVE","path":"a.txt"}`},
	{"content.pull", asDeclared, notFound, `{` + docs + `}`},
	{"content.pull", owners, notFound, `{` + docs + `,"rev":"HEAD~1"}`},
	{uploadPack, owners, notFound, `/folders/docs.git`},
	{gitReceivePack, owners, notFound, `/folders/docs.git`},

	{"reference.add", asDeclared, theirOwn, `{"url":"$UPSTREAM","name":"$NAME"}`},
	{"reference.refresh", owners, notFound, `{"name":"lib"}`},
	{"reference.trust", asDeclared, notFound, `{"host":"$CHANGED_HOST"}`},
	{"git-access.show", asDeclared, theirOwn, `{}`},
	{"git-access.key", asDeclared, theirOwn, `{}`},
	{"git-access.token", asDeclared, theirOwn, `{"host":"example.com","token":"fake"}`},
	{"git-access.remove", owners, notFound, `{"host":"$TOKEN_HOST"}`},

	{"project.create", asDeclared, theirOwn, `{"project":"$NAME"}`},
	{"project.list", asDeclared, theirOwn, `{}`},
	{"project.show", asDeclared, notFound, `{"project":"api"}`},
	{"project.set", asDeclared, notFound, `{"project":"$PROJECT","rename":"$NAME"}`},
	{"project.remove", asDeclared, notFound, `{"project":"$PROJECT"}`},
	{"project.select", asDeclared, notFound, `{"project":"$PROJECT","source":{` + docs + `},"write":true}`},
	{"project.reselect", asDeclared, notFound, `{"project":"$PROJECT","changes":[{"source":{` + docs + `},"from":{"as":"docs"}}]}`},
	{"project.deselect", asDeclared, notFound, `{"project":"$PROJECT","source":{` + docs + `}}`},

	{"session.plan", asDeclared, notFound, `{"project":"api"}`},
	{"session.list", asDeclared, theirOwn, `{}`},
	{"session.show", asDeclared, notFound, `{"session":"$SESSION"}`},
	{"session.title", asDeclared, notFound, `{"session":"$SESSION","title":"x"}`},
	{"session.remove", asDeclared, notFound, `{"session":"$SESSION"}`},
	{"snapshot.show", asDeclared, notFound, `{"snapshot":"$SNAPSHOT"}`},
	{"launch.open", asDeclared, notFound, `{"project":"api","command":["true"]}`},
	{"launch.download", asDeclared, notFound, `{"key":"$ARCHIVE"}`},
	{"launch.tree", asDeclared, notFound, `{"key":"$ARCHIVE"}`},
	{"launch.seal", asDeclared, notFound, `{"snapshot":"$SNAPSHOT","arrivals":[{"key":"$ARCHIVE"}]}`},
	{"launch.attach", asDeclared, notFound, `{"snapshot":"$SNAPSHOT"}`},
	{"launch.end", asDeclared, notFound, `{"snapshot":"$SNAPSHOT"}`},

	{"GET /healthz", everyone, theirOwn, "/healthz"},
	{"GET /readyz", everyone, theirOwn, "/readyz"},
	{"GET /static/{file}", everyone, theirOwn, "/static/mend.css"},
	{"GET /archives/{key}", everyone, theirOwn, "$SIGNED_URL"},
	{"GET /archives/{key}", nil, forbidden, "/archives/$ARCHIVE"},
	{"GET /login/{token}", everyone, theirOwn, "$LOGIN_LINK"},
	{"POST /login/{token}", everyone, theirOwn, "$LOGIN_LINK"},
	{"GET /invite/{token}", everyone, theirOwn, "$INVITE_LINK"},
	{"POST /invite/{token}", everyone, theirOwn, "$INVITE_LINK name=$NAME"},
	{"POST /invite/{token}/join", everyone, theirOwn, `$INVITE_LINK/join {"name":"$NAME","key":"$PUBLIC_KEY"}`},
	{"POST /logout", members, theirOwn, "/logout"},
	{"GET /{$}", members, theirOwn, "/"},

	{"GET /projects", members, theirOwn, "/projects"},
	{"POST /projects", members, theirOwn, "/projects name=$NAME"},
	{"GET /projects/{name}", members, notFound, "/projects/api"},
	{"POST /projects/{name}", maintainers, notFound, "/projects/$PROJECT name=$NAME"},
	{"POST /projects/{name}/remove", maintainers, notFound, "/projects/$PROJECT/remove"},
	{"POST /projects/{name}/maintainer", maintainers, notFound, "/projects/$PROJECT/maintainer maintainer=ada"},
	{"POST /projects/{name}/folders", maintainers, notFound, "/projects/$PROJECT/folders on.docs=1&write.docs=1"},
	{"POST /projects/{name}/references", maintainers, notFound, "/projects/$PROJECT/references on.lib=1"},
	{"POST /projects/{name}/references/add", owners, notFound, "/projects/$PROJECT/references/add url=$UPSTREAM&name=$NAME"},
	{"POST /projects/{name}/references/refresh", owners, notFound, "/projects/api/references/refresh reference=lib"},
	{"POST /projects/{name}/references/remove", owners, notFound, "/projects/api/references/remove reference=$REFERENCE"},
	{"POST /projects/{name}/references/trust", owners, notFound, "/projects/api/references/trust host=$CHANGED_HOST"},
	{"GET /sessions", members, theirOwn, "/sessions"},
	{"POST /sessions/{id}/title", itsPerson, notFound, "/sessions/$SESSION/title title=x"},
	{"GET /commits/{id}", members, theirOwn, "/commits/abcdef1"},
	{"GET /sessions/{id}", members, notFound, "/sessions/$SESSION"},

	{"GET /settings/members", members, theirOwn, "/settings/members"},
	{"POST /settings/members/{name}/role", owners, notFound, "/settings/members/$MEMBER/role role=owner"},
	{"POST /settings/members/{name}/remove", owners, notFound, "/settings/members/$MEMBER/remove"},
	{"POST /settings/invites", owners, theirOwn, "/settings/invites"},
	{"POST /settings/invites/{id}/revoke", owners, notFound, "/settings/invites/$INVITE/revoke"},
	{"GET /settings/audit", owners, theirOwn, "/settings/audit"},
	{"GET /settings/account", members, theirOwn, "/settings/account"},
	{"POST /settings/account/keys", members, theirOwn, "/settings/account/keys key=$PUBLIC_KEY"},
	{"POST /settings/account/keys/{id}/remove", itsPerson, notFound, "/settings/account/keys/$KEY/remove"},
	{"POST /settings/account/git-key", owners, theirOwn, "/settings/account/git-key"},
	{"POST /settings/account/git-tokens", owners, theirOwn, "/settings/account/git-tokens host=example.com&token=fake"},
	{"POST /settings/account/git-tokens/remove", owners, notFound, "/settings/account/git-tokens/remove host=$TOKEN_HOST"},
	{"GET /settings/organizations", owners, forbidden, "/settings/organizations"},
	{"POST /settings/organizations", owners, forbidden, "/settings/organizations name=$NAME"},
	{"POST /settings/organizations/{name}/invite", owners, forbidden, "/settings/organizations/$ORG/invite"},

	{"GET /settings/folders", members, theirOwn, "/settings/folders"},
	{"POST /settings/folders", owners, theirOwn, "/settings/folders name=$NAME"},
	{"POST /folders/{name}/upload", owners, notFound, "/folders/docs/upload " + oneFile},
	{"POST /folders/{name}/delete", owners, notFound, "/folders/$FOLDER/delete path=a.txt"},
	{"POST /folders/{name}/restore", owners, notFound, "/folders/docs/restore rev=HEAD"},
	{"POST /folders/{name}/remove", owners, notFound, "/folders/$FOLDER/remove"},
	{"GET /folders/{name}", members, notFound, "/folders/docs"},
	{"GET /folders/{name}", owners, notFound, "/folders/docs?rev=HEAD~1"},
	{"GET /folders/{name}/tree/{path...}", members, notFound, "/folders/docs/tree/a.txt"},
	{"GET /folders/{name}/raw/{path...}", members, notFound, "/folders/docs/raw/a.txt"},
	{"GET /folders/{name}/archive", members, notFound, "/folders/docs/archive"},
	{"GET /folders/{name}/history", owners, notFound, "/folders/docs/history"},
	{"GET /folders/{name}/commit", owners, notFound, "/folders/docs/commit?rev=HEAD"},
	{"GET /folders/{name}/details", members, notFound, "/folders/docs/details"},
	{"POST /folders/{name}/describe", owners, notFound, "/folders/$FOLDER/describe description=x"},
	{"POST /folders/{name}/purge", owners, notFound, "/folders/$FOLDER/purge confirm=$FOLDER"},
	{"GET /references/{name}", members, notFound, "/references/lib"},
	{"GET /references/{name}/tree/{path...}", members, notFound, "/references/lib/tree/a.txt"},
	{"GET /references/{name}/raw/{path...}", members, notFound, "/references/lib/raw/a.txt"},
	{"GET /references/{name}/archive", members, notFound, "/references/lib/archive"},
	{"GET /references/{name}/history", owners, notFound, "/references/lib/history"},
	{"GET /references/{name}/commit", owners, notFound, "/references/lib/commit?rev=HEAD"},
	{"GET /references/{name}/details", members, notFound, "/references/lib/details"},
	{"POST /references/{name}/describe", owners, notFound, "/references/lib/describe description=x"},
	{"POST /references/{name}/purge", owners, notFound, "/references/lib/purge confirm=lib"},
	{"GET /received/{key}", members, notFound, "/received/$ARCHIVE"},
	{"GET /received/{key}/tree/{path...}", members, notFound, "/received/$ARCHIVE/tree/a.txt"},
	{"GET /received/{key}/raw/{path...}", members, notFound, "/received/$ARCHIVE/raw/a.txt"},
	{"GET /received/{key}/archive", members, notFound, "/received/$ARCHIVE/archive"},
}

func TestEveryOperationAndRouteKeepsToItsRights(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.areas = areas()
	var rights []row
	for _, a := range w.areas {
		rights = append(rights, a.rows...)
	}
	served := append(webui.Patterns(), uploadPack, gitReceivePack)
	routes, declared := (&subsystem{Server: w.door.Server}).routes(), map[string]wire.Declaration{}
	for _, d := range wire.Declarations() {
		routed := slices.ContainsFunc(routes, func(route wire.Route) bool { return route.Name == d.Name })
		if want := d.Who != wire.Admin && d.Who != wire.InSession; routed != want {
			t.Errorf("%s is served over SSH: %t, want %t", d.Name, routed, want)
		}
		if declared[string(d.Name)] = d; routed {
			served = append(served, string(d.Name))
		}
	}
	declared[gitReceivePack] = service.GitPush
	for _, name := range served {
		if !slices.ContainsFunc(rights, func(r row) bool { return r.name == name }) {
			t.Errorf("%s has no row", name)
		}
	}
	for _, r := range rights {
		if !slices.Contains(served, r.name) {
			t.Errorf("%s has a row, and is not served", r.name)
		}
		if slices.Equal(r.may, asDeclared) {
			r.may = allowedBy[declared[r.name].Who]
		}
		// A refused request changes nothing, so the same request is reused until a role is allowed to run it.
		request := w.expand(r.request)
		for _, who := range slices.Backward(everyone) {
			allowed := slices.Contains(r.may, who)
			got, answer, changed := w.attempt(who, r.name, request)
			switch {
			case allowed && got != "":
				t.Errorf("%s as %s: refused as %s: %.300s", r.name, who, got, answer)
			case allowed && changed && declared[r.name].ReadsOnly:
				t.Errorf("%s as %s: it is declared to read only, and changed something", r.name, who)
			case allowed:
			case changed || strings.Contains(answer, confidential) && (who == outsider || who == stranger):
				t.Errorf("%s as %s: changed or revealed the organization's things: %.300s", r.name, who, answer)
			case who == outsider && got != r.outsider, who != outsider && got != forbidden && got != notFound:
				t.Errorf("%s as %s: got %q: %.300s", r.name, who, got, answer)
			}
			if got == "" && who != owner {
				request = w.expand(r.request)
			}
		}
		if !strings.Contains(r.name, " ") && declared[r.name].Who != wire.Pushers {
			if got, answer, _ := w.attempt(pushOnlyKey, r.name, request); got != forbidden {
				t.Errorf("%s with a push-only key: got %q: %.300s", r.name, got, answer)
			}
		}
	}
}
