package service

import "mend/internal/wire"

// useCases binds each operation that is one request and one reply to the use case that serves it.
func (s *Service) useCases() []operation {
	return []operation{
		bind(wire.AddCIKey, s.members.AddCIKey),
		bind(wire.AddKey, s.members.AddKey),
		bind(wire.AddMember, s.members.AddMember),
		bind(wire.Audit, s.members.Audit),
		bind(wire.CancelRecoveryLink, s.members.CancelRecoveryLink),
		bind(wire.CreateRecoveryLink, s.members.CreateRecoveryLink),
		bind(wire.ListKeys, s.members.ListKeys),
		bind(wire.ListMembers, s.members.ListMembers),
		bind(wire.RemoveKey, s.members.RemoveKey),
		bind(wire.RemoveMember, s.members.RemoveMember),
		bind(wire.SetRole, s.members.SetRole),
		bind(wire.ShowStanding, s.members.ShowStanding),
		bind(wire.ListBrowsers, s.logins.ListBrowsers),
		bind(wire.SignOutOthers, s.logins.SignOutOthers),
		bind(wire.ShowLapse, s.logins.ShowLapse),
		bind(wire.SetLapse, s.logins.SetLapse),
		bind(wire.Whoami, s.members.Whoami),

		bind(wire.CreateInvite, s.invites.CreateInvite),
		bind(wire.CreateOrg, s.invites.CreateOrg),
		bind(wire.InviteFirstOwner, s.invites.InviteFirstOwner),
		bind(wire.ListInvites, s.invites.ListInvites),
		bind(wire.ListOrgs, s.invites.ListOrgs),
		bind(wire.RevokeInvite, s.invites.RevokeInvite),

		bind(wire.LoginLink, s.logins.CreateLoginLink),
		bind(wire.ShowSite, s.logins.ShowSite),

		bind(wire.ExtendSignIn, s.signOns.ExtendSignIn),
		bind(wire.Readmit, s.signOns.Readmit),
		bind(wire.SetBot, s.signOns.SetBot),
		bind(wire.RemoveSSO, s.signOns.RemoveSSO),
		bind(wire.SetSSO, s.signOns.SetSSO),
		bind(wire.ShowIdentity, s.signOns.ShowIdentity),
		bind(wire.ShowSSO, s.signOns.ShowSSO),

		bind(wire.CreateSource, s.catalog.CreateSource),
		bind(wire.DescribeSource, s.catalog.DescribeSource),
		bind(wire.ListFiles, s.catalog.ListFiles),
		bind(wire.ListReceipts, s.catalog.ListReceipts),
		bind(wire.ListSkills, s.catalog.ListSkills),
		bind(wire.ListSources, s.catalog.ListSources),
		bind(wire.RemoveSource, s.catalog.RemoveSource),
		bind(wire.Search, s.catalog.Search),
		bind(wire.SearchRegex, s.catalog.SearchRegex),
		bind(wire.ShowSource, s.catalog.ShowSource),

		bind(wire.DeletePath, s.commits.DeletePath),
		bind(wire.SetFileLimit, s.commits.SetFileLimit),
		bind(wire.WriteFile, s.commits.WriteFile),
		bind(wire.Restore, s.commits.Restore),

		bind(wire.Diff, s.history.Diff),
		bind(wire.Log, s.history.Log),

		bind(wire.AcceptProposal, s.proposals.Accept),
		bind(wire.ListProposals, s.proposals.List),
		bind(wire.ReadProposed, s.proposals.OpenFile),
		bind(wire.RejectProposal, s.proposals.Reject),
		bind(wire.ShowProposal, s.proposals.Show),
		bind(wire.WithdrawProposal, s.proposals.Withdraw),
		bindUpload(wire.Propose, s.proposals.Propose),

		bind(wire.Purge, s.purges.Purge),
		bind(wire.Erase, s.catalog.Erase),
		bind(wire.PlanErasure, s.catalog.PlanErasure),
		bind(wire.ListRemoved, s.purges.ListRemoved),
		bind(wire.FindTraces, s.purges.FindTraces),

		bind(wire.EnsureGitKey, s.gitAccess.EnsureGitKey),
		bind(wire.RemoveGitToken, s.gitAccess.RemoveGitToken),
		bind(wire.SetGitToken, s.gitAccess.SetGitToken),
		bind(wire.ShowGitAccess, s.gitAccess.ShowGitAccess),
		bind(wire.TrustHost, s.gitAccess.TrustHost),

		bind(wire.CreateProject, s.projects.CreateProject),
		bind(wire.Deselect, s.projects.Deselect),
		bind(wire.ListProjects, s.projects.ListProjects),
		bind(wire.RemoveProject, s.projects.RemoveProject),
		bind(wire.Reselect, s.projects.Reselect),
		bind(wire.Select, s.projects.Select),
		bind(wire.SetProject, s.projects.SetProject),
		bind(wire.ShowProject, s.projects.ShowProject),

		bind(wire.ListItems, s.items.ListItems),
		bind(wire.RestoreItem, s.items.RestoreItem),
		bind(wire.RefreshItem, s.items.RefreshItem),
		bind(wire.ScheduleItem, s.items.ScheduleItem),
		bind(wire.ShowItem, s.items.ShowItem),
		bindUpload(wire.EditItem, s.items.EditItem),

		bind(wire.DropFromPack, s.packs.DropFromPack),
		bind(wire.ListPacks, s.packs.ListPacks),
		bind(wire.MoveInPack, s.packs.MoveInPack),
		bind(wire.ShowPack, s.packs.ShowPack),
		bindUpload(wire.AddToPack, s.packs.AddToPack),

		bind(wire.DiscardHandoff, s.handoffs.DiscardHandoff),
		bind(wire.DraftHandoff, s.handoffs.DraftHandoff),
		bind(wire.EditHandoff, s.handoffs.EditHandoff),
		bind(wire.ListHandoffs, s.handoffs.ListHandoffs),
		bind(wire.ShowHandoff, s.handoffs.ShowHandoff),

		bind(wire.ListSettings, s.settings.ListSettings),
		bind(wire.OpenSettings, s.settings.OpenSettings),
		bind(wire.PutSettings, s.settings.PutSettings),
		bind(wire.RemoveSettings, s.settings.RemoveSettings),

		bind(wire.AttachLaunch, s.launches.AttachLaunch),
		bind(wire.EndLaunch, s.launches.EndLaunch),
		bind(wire.ListOutdated, s.launches.ListOutdated),
		bind(wire.OpenLaunch, s.launches.OpenLaunch),
		bind(wire.PlanSession, s.launches.PlanSession),
		bind(wire.OpenLateLaunch, s.launches.OpenLateLaunch),
		bind(wire.RenewLaunch, s.launches.RenewLaunch),
		bind(wire.ReopenLaunch, s.launches.ReopenLaunch),
		bind(wire.ResumeLaunch, s.launches.ResumeLaunch),
		bind(wire.SealLaunch, s.launches.SealLaunch),
		bindUpload(wire.CaptureFiles, s.launches.CaptureFiles),

		bind(wire.TitleSession, s.sessions.TitleSession),
		bind(wire.ListSessions, s.sessions.ListSessions),
		bind(wire.RecordRepo, s.sessions.RecordRepo),
		bind(wire.RecoverSession, s.sessions.RecoverSession),
		bind(wire.RemoveSession, s.sessions.RemoveSession),
		bind(wire.ShowSession, s.sessions.ShowSession),
		bindUpload(wire.SaveState, s.sessions.SaveState),

		bind(wire.DiffSnapshots, s.snapshots.DiffSnapshots),
		bind(wire.ListReceived, s.snapshots.ListReceived),
		bind(wire.ShowSnapshot, s.snapshots.ShowSnapshot),

		bind(wire.DiffSince, s.records.DiffSince),
		bind(wire.RecordEvidence, s.records.Record),
		bind(wire.SetRecording, s.records.SetRecording),
		bind(wire.ShowEvidence, s.records.Show),
		bind(wire.ShowRecording, s.records.ShowRecording),
		bind(wire.TraceCommit, s.records.Trace),

		bind(wire.ShowImpact, s.usage.ShowImpact),
		bind(wire.ShowUsage, s.usage.ShowUsage),

		bind(wire.ClearMemory, s.memories.ClearMemory),
		bind(wire.ListMemories, s.memories.ListMemories),
		bind(wire.ResetMemory, s.memories.ResetMemory),
		bind(wire.SaveMemory, s.memories.SaveMemory),
	}
}

// AdminRoutes returns the operations of whoever can open the data directory. They need no account.
func (s *Service) AdminRoutes() []wire.Route {
	return []wire.Route{
		wire.AdminCheck.Handle(s.upkeep.Check),
		wire.AdminGC.Handle(s.upkeep.GC),
		wire.AdminRemoved.Handle(s.upkeep.ListRemoved),
		wire.AdminBackup.Handle(s.upkeep.Backup),
		wire.AdminLoginLink.Handle(s.members.RescueLink),
		wire.AdminAddOwner.Handle(s.members.AddOwner),
	}
}
