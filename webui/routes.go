package webui

import (
	"slices"

	"mend/internal/model"
	"mend/internal/wire"
)

// access says how a visitor must identify themselves for a route. The service then decides what they may do.
type access int

const (
	signedIn access = iota
	// byToken routes have a sign-in or invite token in their path, and are rate limited.
	byToken
	// inSignOn routes go on with a single sign-on that the same browser began. Only its beginning is rate limited.
	inSignOn
	public
)

// signsIn reports whether a route's form gives the browser a session.
func (a access) signsIn() bool { return a == byToken || a == inSignOn }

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

func allRoutes() []route {
	return slices.Concat(coreRoutes(), packRoutes(), eraseRoutes(), handoffRoutes(), sessionRoutes(), inquiryRoutes(), inputRoutes(), secretRoutes(), memoryRoutes(),
		hostPathRoutes(), recordingRoutes(), usageRoutes(), proposalRoutes(), fileLimitRoutes(), recoveryRoutes(), deviceRoutes(), ssoRoutes(), contextRoutes())
}

func coreRoutes() []route {
	return []route{
		{"GET /healthz", public, health, 0},
		{"GET /readyz", public, ready, 0},
		{"GET /static/{file}", public, staticFile, 0},
		{"GET /archives/{key}", public, signedArchive, 0},

		{"GET /login/{token}", byToken, showLogin, 0},
		{"POST /login/{token}", byToken, serveLogin, 0},
		{"GET /invite/{token}", byToken, showInvite, 0},
		{"POST /invite/{token}", byToken, submit(acceptInvite, showInvite), 0},
		{"POST /invite/{token}" + wire.JoinPath, byToken, serveJoin, 0},
		{"POST /logout", signedIn, serveLogout, 0},

		{"GET /{$}", signedIn, home, 0},
		{"GET /projects", signedIn, showProjects, 0},
		{"POST /projects", signedIn, submit(createProject, showProjects), 0},
		{"GET /projects/{name}", signedIn, showSetup, 0},
		{"POST /projects/{name}", signedIn, submit(changeProject, showSetup), 0},
		{"POST /projects/{name}/remove", signedIn, submit(removeProject, showSetup), 0},
		{"POST /projects/{name}/maintainer", signedIn, submit(handOverProject, showSetup), 0},
		{"POST /projects/{name}/pack", signedIn, submit(setDefaultPack, showSetup), 0},
		{"POST /projects/{name}/folders", signedIn, submit(saveSelection(model.Folder), showSetup), maxSelectionSize},
		{"POST /projects/{name}/references", signedIn, submit(saveSelection(model.Reference), showSetup), maxSelectionSize},
		{"POST /projects/{name}/references/add", signedIn, submit(addReference, showSetup), 0},
		{"POST /projects/{name}/references/refresh", signedIn, submit(refreshReference, showSetup), 0},
		{"POST /projects/{name}/references/remove", signedIn, submit(removeReference, showSetup), 0},
		{"POST /projects/{name}/references/trust", signedIn, submit(trustHost, showSetup), 0},
		{"GET /sessions", signedIn, showSessions, 0},
		{"GET /sessions/{id}", signedIn, showSession, 0},

		{"GET /settings/members", signedIn, showMembers, 0},
		{"POST /settings/members/{name}/role", signedIn, submit(setRole, showMembers), 0},
		{"POST /settings/members/{name}/remove", signedIn, submit(removeMember, showMembers), 0},
		{"POST /settings/invites", signedIn, submit(createInvite, showMembers), 0},
		{"POST /settings/invites/{id}/revoke", signedIn, submit(revokeInvite, showMembers), 0},
		{"GET /settings/audit", signedIn, showAudit, 0},
		{"GET /settings/account", signedIn, showAccount, 0},
		{"POST /settings/account/keys", signedIn, submit(addKey, showAccount), 0},
		{"POST /settings/account/keys/{id}/remove", signedIn, submit(removeKey, showAccount), 0},
		{"POST /settings/account/git-key", signedIn, submit(makeGitKey, showAccount), 0},
		{"POST /settings/account/git-tokens", signedIn, submit(setGitToken, showAccount), 0},
		{"POST /settings/account/git-tokens/remove", signedIn, submit(removeGitToken, showAccount), 0},
		{"GET /settings/organizations", signedIn, showOrgs, 0},
		{"POST /settings/organizations", signedIn, submit(createOrg, showOrgs), 0},
		{"POST /settings/organizations/{name}/invite", signedIn, submit(inviteFirstOwner, showOrgs), 0},

		{"GET /settings/folders", signedIn, listFolders, 0},
		{"POST /settings/folders", signedIn, submit(createFolder, listFolders), 0},
		{"POST /folders/{name}/upload", signedIn, at(model.Folder, uploadFiles), maxUploadSize},
		{"POST /folders/{name}/delete", signedIn, at(model.Folder, deleteFile), 0},
		{"POST /folders/{name}/restore", signedIn, at(model.Folder, restoreFolder), 0},
		{"POST /folders/{name}/remove", signedIn, submit(at(model.Folder, removeSource), listFolders), 0},
		{"GET /folders/{name}", signedIn, at(model.Folder, serveBrowse), 0},
		{"GET /folders/{name}/tree/{path...}", signedIn, at(model.Folder, serveBrowse), 0},
		{"GET /folders/{name}/raw/{path...}", signedIn, at(model.Folder, rawFile), 0},
		{"GET /folders/{name}/archive", signedIn, at(model.Folder, downloadTree), 0},
		{"GET /folders/{name}/history", signedIn, at(model.Folder, showHistory), 0},
		{"GET /folders/{name}/commit", signedIn, at(model.Folder, showCommit), 0},
		{"GET /folders/{name}/sessions", signedIn, at(model.Folder, showReceipts), 0},
		{"GET /folders/{name}/details", signedIn, at(model.Folder, showDetails), 0},
		{"POST /folders/{name}/describe", signedIn, submit(at(model.Folder, describeSource), at(model.Folder, showDetails)), 0},
		{"POST /folders/{name}/purge", signedIn, purgeForm(model.Folder), 0},

		{"GET /references/{name}", signedIn, at(model.Reference, serveBrowse), 0},
		{"GET /references/{name}/tree/{path...}", signedIn, at(model.Reference, serveBrowse), 0},
		{"GET /references/{name}/raw/{path...}", signedIn, at(model.Reference, rawFile), 0},
		{"GET /references/{name}/archive", signedIn, at(model.Reference, downloadTree), 0},
		{"GET /references/{name}/history", signedIn, at(model.Reference, showHistory), 0},
		{"GET /references/{name}/commit", signedIn, at(model.Reference, showCommit), 0},
		{"GET /references/{name}/sessions", signedIn, at(model.Reference, showReceipts), 0},
		{"GET /references/{name}/details", signedIn, at(model.Reference, showDetails), 0},
		{"POST /references/{name}/origin", signedIn, submit(at(model.Reference, setOrigin), at(model.Reference, showDetails)), 0},
		{"POST /references/{name}/schedule", signedIn, submit(at(model.Reference, scheduleReference), at(model.Reference, showDetails)), 0},
		{"POST /items/{name}/schedule", signedIn, submit(at(model.Item, scheduleItem), at(model.Item, showItem)), 0},
		{"POST /references/{name}/describe", signedIn, submit(at(model.Reference, describeSource), at(model.Reference, showDetails)), 0},
		{"POST /references/{name}/purge", signedIn, purgeForm(model.Reference), 0},

		{"GET /received/{key}", signedIn, at(received, serveBrowse), 0},
		{"GET /received/{key}/tree/{path...}", signedIn, at(received, serveBrowse), 0},
		{"GET /received/{key}/raw/{path...}", signedIn, at(received, rawFile), 0},
		{"GET /received/{key}/archive", signedIn, at(received, downloadTree), 0},
	}
}

// Patterns returns the mux pattern of every route.
func Patterns() (patterns []string) {
	for _, route := range allRoutes() {
		patterns = append(patterns, route.pattern)
	}
	return patterns
}
