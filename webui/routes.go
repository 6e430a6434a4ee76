package webui

import (
	"slices"

	"mend/internal/model"
	"mend/internal/wire"
)

// access is what a visitor must show before a route is served. What they may then do is the service's decision.
type access int

const (
	signedIn access = iota
	// byToken routes have a sign-in or invite token in their path, and are rate limited.
	byToken
	public
)

const maxFormSize = 64 << 10

// A handler answers a visit, or returns the error to show in place of an answer.
type handler func(*visit) error

type route struct {
	pattern string
	access  access
	serve   handler
	// maxBody is by default maxFormSize.
	maxBody int64
}

func (d *door) routes() []route {
	return slices.Concat(d.coreRoutes(), d.packRoutes(), d.handoffRoutes(), d.inquiryRoutes(), d.inputRoutes(), d.secretRoutes(), d.memoryRoutes(),
		d.hostPathRoutes())
}

func (d *door) coreRoutes() []route {
	return []route{
		{"GET /healthz", public, health, 0},
		{"GET /static/{file}", public, staticFile, 0},
		{"GET /archives/{key}", public, d.signedArchive, 0},

		{"GET /login/{token}", byToken, d.showLogin, 0},
		{"POST /login/{token}", byToken, d.login, 0},
		{"GET /invite/{token}", byToken, d.showInvite, 0},
		{"POST /invite/{token}", byToken, submit(d.acceptInvite, d.showInvite), 0},
		{"POST /invite/{token}" + wire.JoinPath, byToken, d.join, 0},
		{"POST /logout", signedIn, d.logout, 0},

		{"GET /{$}", signedIn, home, 0},
		{"GET /projects", signedIn, d.showProjects, 0},
		{"POST /projects", signedIn, submit(d.createProject, d.showProjects), 0},
		{"GET /projects/{name}", signedIn, d.showSetup, 0},
		{"POST /projects/{name}", signedIn, submit(d.changeProject, d.showSetup), 0},
		{"POST /projects/{name}/remove", signedIn, submit(d.removeProject, d.showSetup), 0},
		{"POST /projects/{name}/pack", signedIn, submit(d.setDefaultPack, d.showSetup), 0},
		{"POST /projects/{name}/folders", signedIn, submit(d.saveSelection(model.Folder), d.showSetup), maxSelectionSize},
		{"POST /projects/{name}/references", signedIn, submit(d.saveSelection(model.Reference), d.showSetup), maxSelectionSize},
		{"POST /projects/{name}/references/add", signedIn, submit(d.addReference, d.showSetup), 0},
		{"POST /projects/{name}/references/refresh", signedIn, submit(d.refreshReference, d.showSetup), 0},
		{"POST /projects/{name}/references/remove", signedIn, submit(d.removeReference, d.showSetup), 0},
		{"POST /projects/{name}/references/trust", signedIn, submit(d.trustHost, d.showSetup), 0},
		{"GET /sessions", signedIn, d.showSessions, 0},
		{"GET /sessions/{id}", signedIn, d.showSession, 0},

		{"GET /settings/members", signedIn, d.showMembers, 0},
		{"POST /settings/members/{name}/role", signedIn, submit(d.setRole, d.showMembers), 0},
		{"POST /settings/members/{name}/remove", signedIn, submit(d.removeMember, d.showMembers), 0},
		{"POST /settings/invites", signedIn, submit(d.createInvite, d.showMembers), 0},
		{"POST /settings/invites/{id}/revoke", signedIn, submit(d.revokeInvite, d.showMembers), 0},
		{"GET /settings/audit", signedIn, d.showAudit, 0},
		{"GET /settings/account", signedIn, d.showAccount, 0},
		{"POST /settings/account/keys", signedIn, submit(d.addKey, d.showAccount), 0},
		{"POST /settings/account/keys/{id}/remove", signedIn, submit(d.removeKey, d.showAccount), 0},
		{"POST /settings/account/git-key", signedIn, submit(d.makeGitKey, d.showAccount), 0},
		{"POST /settings/account/git-tokens", signedIn, submit(d.setGitToken, d.showAccount), 0},
		{"POST /settings/account/git-tokens/remove", signedIn, submit(d.removeGitToken, d.showAccount), 0},
		{"GET /settings/organizations", signedIn, d.showOrgs, 0},
		{"POST /settings/organizations", signedIn, submit(d.createOrg, d.showOrgs), 0},
		{"POST /settings/organizations/{name}/invite", signedIn, submit(d.inviteFirstOwner, d.showOrgs), 0},

		{"GET /settings/folders", signedIn, d.listFolders, 0},
		{"POST /settings/folders", signedIn, submit(d.createFolder, d.listFolders), 0},
		{"POST /folders/{name}/upload", signedIn, at(model.Folder, d.uploadFiles), maxUploadSize},
		{"POST /folders/{name}/delete", signedIn, at(model.Folder, d.deleteFile), 0},
		{"POST /folders/{name}/restore", signedIn, at(model.Folder, d.restoreFolder), 0},
		{"POST /folders/{name}/remove", signedIn, submit(at(model.Folder, d.removeSource), d.listFolders), 0},
		{"GET /folders/{name}", signedIn, at(model.Folder, d.browse), 0},
		{"GET /folders/{name}/tree/{path...}", signedIn, at(model.Folder, d.browse), 0},
		{"GET /folders/{name}/raw/{path...}", signedIn, at(model.Folder, d.rawFile), 0},
		{"GET /folders/{name}/archive", signedIn, at(model.Folder, d.downloadTree), 0},
		{"GET /folders/{name}/history", signedIn, at(model.Folder, d.showHistory), 0},
		{"GET /folders/{name}/commit", signedIn, at(model.Folder, d.showCommit), 0},
		{"GET /folders/{name}/sessions", signedIn, at(model.Folder, d.showReceipts), 0},
		{"GET /folders/{name}/details", signedIn, at(model.Folder, d.showDetails), 0},
		{"POST /folders/{name}/describe", signedIn, submit(at(model.Folder, d.describeSource), at(model.Folder, d.showDetails)), 0},
		{"POST /folders/{name}/purge", signedIn, submit(at(model.Folder, d.purgeSource), at(model.Folder, d.showDetails)), 0},

		{"GET /references/{name}", signedIn, at(model.Reference, d.browse), 0},
		{"GET /references/{name}/tree/{path...}", signedIn, at(model.Reference, d.browse), 0},
		{"GET /references/{name}/raw/{path...}", signedIn, at(model.Reference, d.rawFile), 0},
		{"GET /references/{name}/archive", signedIn, at(model.Reference, d.downloadTree), 0},
		{"GET /references/{name}/history", signedIn, at(model.Reference, d.showHistory), 0},
		{"GET /references/{name}/commit", signedIn, at(model.Reference, d.showCommit), 0},
		{"GET /references/{name}/sessions", signedIn, at(model.Reference, d.showReceipts), 0},
		{"GET /references/{name}/details", signedIn, at(model.Reference, d.showDetails), 0},
		{"POST /references/{name}/describe", signedIn, submit(at(model.Reference, d.describeSource), at(model.Reference, d.showDetails)), 0},
		{"POST /references/{name}/purge", signedIn, submit(at(model.Reference, d.purgeSource), at(model.Reference, d.showDetails)), 0},

		{"GET /received/{key}", signedIn, at(received, d.browse), 0},
		{"GET /received/{key}/tree/{path...}", signedIn, at(received, d.browse), 0},
		{"GET /received/{key}/raw/{path...}", signedIn, at(received, d.rawFile), 0},
		{"GET /received/{key}/archive", signedIn, at(received, d.downloadTree), 0},
	}
}

// Patterns returns the mux pattern of every route.
func Patterns() (patterns []string) {
	for _, route := range new(door).routes() {
		patterns = append(patterns, route.pattern)
	}
	return patterns
}
