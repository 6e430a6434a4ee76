package sshd

import (
	"slices"

	"mend/internal/wire"
)

// routes lists every operation of the subsystem.
func (s subsystem) routes() []wire.Route {
	return slices.Concat(s.coreRoutes(), s.packRoutes(), s.handoffRoutes(), s.inquiryRoutes(),
		s.inputRoutes(), s.secretRoutes(), s.memoryRoutes(), s.resumeRoutes(), s.repoRoutes(), s.hostPathRoutes())
}

func (s subsystem) coreRoutes() []wire.Route {
	svc := s.service
	return []wire.Route{
		call(s, wire.Whoami, svc.Whoami),
		call(s, wire.ShowSite, svc.ShowSite),
		call(s, wire.AddMember, svc.AddMember),
		call(s, wire.ListMembers, svc.ListMembers),
		call(s, wire.SetRole, svc.SetRole),
		call(s, wire.RemoveMember, svc.RemoveMember),
		call(s, wire.LoginLink, svc.CreateLoginLink),
		call(s, wire.CreateInvite, svc.CreateInvite),
		call(s, wire.ListInvites, svc.ListInvites),
		call(s, wire.RevokeInvite, svc.RevokeInvite),
		call(s, wire.AddKey, svc.AddKey),
		call(s, wire.ListKeys, svc.ListKeys),
		call(s, wire.RemoveKey, svc.RemoveKey),
		call(s, wire.Audit, svc.Audit),
		call(s, wire.CreateOrg, svc.CreateOrg),
		call(s, wire.InviteFirstOwner, svc.InviteFirstOwner),
		call(s, wire.ListOrgs, svc.ListOrgs),

		call(s, wire.CreateSource, svc.CreateSource),
		call(s, wire.ListSources, svc.ListSources),
		call(s, wire.ShowSource, svc.ShowSource),
		call(s, wire.DescribeSource, svc.DescribeSource),
		call(s, wire.ListFiles, svc.ListFiles),
		call(s, wire.DeletePath, svc.DeletePath),
		call(s, wire.RemoveSource, svc.RemoveSource),
		call(s, wire.Purge, svc.Purge),
		stream(s, wire.Push, s.push),

		call(s, wire.Log, svc.Log),
		call(s, wire.Diff, svc.Diff),
		call(s, wire.Restore, svc.Restore),
		stream(s, wire.Cat, s.cat),
		stream(s, wire.Pull, s.pull),
		call(s, wire.ShowSnapshot, svc.ShowSnapshot),

		fetch(s, wire.AddReference, svc.AddReference),
		fetch(s, wire.RefreshReference, svc.RefreshReference),
		call(s, wire.TrustHost, svc.TrustHost),
		call(s, wire.ShowGitAccess, svc.ShowGitAccess),
		call(s, wire.EnsureGitKey, svc.EnsureGitKey),
		call(s, wire.SetGitToken, svc.SetGitToken),
		call(s, wire.RemoveGitToken, svc.RemoveGitToken),

		call(s, wire.CreateProject, svc.CreateProject),
		call(s, wire.SetProject, svc.SetProject),
		call(s, wire.ListProjects, svc.ListProjects),
		call(s, wire.ShowProject, svc.ShowProject),
		call(s, wire.RemoveProject, svc.RemoveProject),
		call(s, wire.Select, svc.Select),
		call(s, wire.Deselect, svc.Deselect),

		call(s, wire.PlanSession, svc.PlanSession),
		call(s, wire.OpenLaunch, svc.OpenLaunch),
		stream(s, wire.Download, s.download),
		call(s, wire.SealLaunch, svc.SealLaunch),
		call(s, wire.AttachLaunch, svc.AttachLaunch),
		call(s, wire.EndLaunch, svc.EndLaunch),
		call(s, wire.ListSessions, svc.ListSessions),
		call(s, wire.ShowSession, svc.ShowSession),
		call(s, wire.RemoveSession, svc.RemoveSession),
	}
}
