package model

import "cmp"

// Hint returns the next step for someone at a terminal, or "" for a code that has none.
func (c ErrorCode) Hint(fields ErrorFields) string {
	if hint, ok := terminalHints[c]; ok {
		return hint(fields)
	}
	return ""
}

// terminalHints is here because both sides need it: the server sends these hints, and the client makes some of the
// same checks before it sends anything.
var terminalHints = map[ErrorCode]func(ErrorFields) string{
	CodeSourceNotFound:    fillOrList,
	CodeNothingToPurge:    command("list"),
	CodeFileLimitDiffers:  say("mend folder set {name} --max-file SIZE"),
	CodeTooLargeToDeliver: say("split it into several folders, or push without --strict and select a part of it: mend project select PROJECT --folder {name}:PATH"),
	CodeSourceExists:      command("list"),
	CodeSourceUnnamed:     command("list"),
	CodeNothingToSearch:   say("mend {kind} list"),
	CodePushTargetMissing: say("add --create to make it, or see mend {kind} list"),
	CodeNotFiles:          say("mend {kind} --help"),
	CodeFileNeeded:        command("ls"),
	CodeRevisionNeeded:    command("log"),
	CodeSourceSelected:    say("mend project deselect {project} --{kind} {name}"),
	CodePushOnlyKey:       say("mend folder push NAME DIR, or mend reference refresh NAME"),
	CodeCredential:        say("leave out the file or the line, and keep a secret file with: mend secrets add FILE"),
	CodeCredentialLink:    say("delete the link, and keep a secret file with: mend secrets add FILE; if it is no secret, put a copy in the link's place"),
	CodeInvalidSkills:     skillsHint,
	CodeRepositoryDamaged: say("the server's operator can run mend admin check, and restore a backup"),
	CodeMemoryDamaged:     say("if the server's operator cannot restore it, start a new one: mend memory reset {project}"),

	CodeGitPushNotOwner:  say("propose your change instead: mend folder propose {name} DIR"),
	CodeGitPushNoFolder:  say("make it with mend folder create {name}, and then clone it"),
	CodeGitPushReference: say("push to its upstream, and then: mend reference refresh {name}"),
	CodeGitPushOtherRef:  say("push only main, without tags: git push --no-follow-tags origin HEAD:main"),
	CodeGitPushDeletion:  say("to remove the whole folder: mend folder rm {name}"),
	CodeGitPushBehind:    say("git pull --rebase, and push again"),
	CodeGitPushForced:    say("git pull --rebase, and push again; undo a commit with git revert, and erase history with mend folder purge {name}"),
	CodeGitPushMerge:     say("put your commits in one line with git rebase origin/main, and push again"),
	CodeGitPushUnrelated: say("clone the folder again, copy your changed files into the new clone, and push from there; a merge or a rebase could bring back what a purge erased"),
	CodeGitPushEntry:     say("change that commit with git rebase -i origin/main, and push again; a later commit that undoes it is not enough"),
	CodeGitPushLargeFile: say("take it out of that commit with git rebase -i origin/main, or raise the limit: mend folder set {name} --max-file SIZE"),
	CodeGitPushTooMuch:   say("push the older commits first, with git push origin COMMIT:main, or send only the files: mend folder push {name} DIR"),

	CodeProposalNotFound: say("mend proposal list --all"),
	CodeProposalConflict: say("see the lines with mend proposal show {id}, and ask its author to propose again from the folder as it is now"),
	CodeProposalBaseGone: say("make the change again in a new copy: mend folder pull {name} NEW-DIR"),
	CodeTooManyProposals: say("wait for an owner, or make room with mend proposal list and mend proposal withdraw ID"),

	CodeProjectNotFound:   say("mend project list"),
	CodeProjectExists:     say("mend project show {project}"),
	CodeNotSelected:       say("mend project show {project}"),
	CodeProjectRemoved:    say("make it again first: mend project create {project}"),
	CodeNotSelectable:     say("mend pack --help"),
	CodeMountNameTaken:    mountNameHint,
	CodeNotConfirmed:      say("add --yes to go ahead"),
	CodeHostPathsOff:      say("use a folder: mend folder push NAME DIR --create"),
	CodeHostPathUnnamed:   say("give one with --as NAME"),
	CodeHostPathNameTaken: say("give it another mount name with --as"),

	CodeReferenceUnnamed:     say("give one with --name"),
	CodeReferenceExists:      say("give another name with --name, or fetch it again with: mend reference refresh {name}"),
	CodeReferenceMountTaken:  say("give the reference another name with --name"),
	CodeRefNeeded:            say("name a branch or a tag with --ref"),
	CodeUpstreamEntryRefused: say("take a directory without it, with --path"),
	CodePageAddress:          pageHint,
	CodePageOfPath: func(f ErrorFields) string {
		return pageHint(f) + " (a branch with a slash in its name goes whole in --ref)"
	},
	CodePackageAsURL:       say("upgrade mend on this machine; for an SSH host of that name, start the address with git@"),
	CodePortInPath:         say("write ssh://{url}"),
	CodeHostKeyChanged:     say("if its operator confirms the new key: mend reference trust {host} {fingerprint}"),
	CodeGitKeyRefused:      say("load a key that may read it into your ssh-agent, or give the host the one that this prints: mend git-access key"),
	CodeScheduleNeedsKey:   say("give the host the key that this prints: mend git-access key"),
	CodeGitPathOrKey:       say("check the path; or load a key that may read it into your ssh-agent, or give the host the one that this prints: mend git-access key"),
	CodeGitKeyDamaged:      say("make another with: mend git-access key --rotate"),
	CodeGitTokenNeeded:     say("store your token with: mend git-access token {host}"),
	CodeGitTokenRefused:    say("store another token, or this one with the user name that the host wants (for a Bitbucket access token, x-token-auth): mend git-access token {host} --user NAME"),
	CodeGitURLOrTokenWrong: say("check the URL; or store another token, or this one with the user name that the host wants (for a Bitbucket access token, x-token-auth): mend git-access token {host} --user NAME"),
	CodeGitURLOrNoToken:    say("check the URL; for a private repository, store a token with: mend git-access token {host}"),
	CodeNotGitOrNoToken:    say("give the URL that git clone takes; for a private repository, store a token with: mend git-access token {host}"),
	CodeGitTokenDamaged:    say("store it again with: mend git-access token {host}"),
	CodeGitTokenNotFound:   say("mend git-access list"),

	CodePackIsDefault:      say("mend project set {project} --no-pack"),
	CodeNotInPack:          say("mend pack show {pack}"),
	CodePackDamaged:        say("mend pack restore {pack} HEAD~1"),
	CodeItemInPack:         say("mend pack drop {pack} {name}"),
	CodeItemNameReserved:   say("give another --name"),
	CodeItemNotEditable:    say("mend item --help"),
	CodeItemNotRefreshable: say("mend item show {name}"),
	CodeHandoffNotFound:    say("mend handoff list"),
	CodeHandoffChanged:     say("mend handoff show {id}"),
	CodeHandoffSaved:       say("mend handoff rm {id}"),
	CodeHandoffIsDraft:     say("mend handoff save {id}"),

	CodeSessionNotFound: say("mend session list"),
	CodeNotYourSession:  say("start your own with the same sources: mend session run --snapshot {id} -- COMMAND"),
	CodeCannotResume:    say("mend session resume {id} --fresh"),
	CodeDownloadExpired: say("mend session plan PROJECT gives new ones"),

	CodeSecretFileDamaged:  say("store it again with mend secrets add, or remove it with mend secrets rm"),
	CodeSecretFileConflict: say("mend secrets list"),
	CodeSecretFileNotFound: say("mend secrets list"),
	CodeTooManySecretFiles: say("mend secrets rm PATH"),
	CodeSecretPathNeeded:   say("mend secrets add FILE --as .aws/credentials"),
	CodeSecretHidesNote:    say("mend dotfiles push ~ {path}"),
	CodeLoginDamaged:       say("mend connect {provider}"),
	CodeWrongProvider:      say("mend connect {provider}"),
	CodeLoginNotFound:      say("mend connect list"),
	CodeVariableDamaged:    say("set it again, or remove it: mend env rm {project} {variable}"),
	CodeVariableNotFound:   say("mend env list {project}"),
	CodeTooManyVariables:   say("mend env rm PROJECT NAME"),

	CodeSignedOut:      say("mend web"),
	CodeSignInLinkDead: say("mend web makes a new one"),
	CodeSignInLapsed:   say("mend login {url}"),
	CodeSignInTooOld:   say("first sign in again: mend login {url}"),
	CodeLoginKeyTaken:  say("make another with ssh-keygen -t ed25519 -f FILE, and add --identity FILE"),
	CodeOrgNotFound:    say("mend org list"),
	CodeMemberNotFound: say("mend member list"),
	CodeInviteNotFound: say("mend invite list"),
	CodeKeyNotFound:    say("mend key list"),
	CodeKeyInUse:       say("remove it with another key, or on the page that mend web opens"),
	CodeLastOwner:      say("first make another: mend member role NAME owner"),
	CodeLastOperator:   say("first make another: mend admin add-owner NAME --key FILE.pub --operator"),

	CodeOrgNeeded:            say("name one with --org"),
	CodeNobodyToSignIn:       say("mend admin add-owner makes one"),
	CodeCheckoutsOverlapData: say("give --checkouts a directory beside {path}"),
	CodeCheckoutsMoved:       say("move that directory to {path} while no session runs, or give --checkouts {old_path}"),
	CodeCheckoutsUnusable:    say("give --checkouts a directory that the server's user owns"),
}

func say(text string) func(ErrorFields) string {
	return func(f ErrorFields) string { return f.Fill(text) }
}

// command gives the command that applies a verb to the source that the fields name.
func command(verb string) func(ErrorFields) string {
	return func(f ErrorFields) string {
		return SourceRef{Kind: f.Kind, Name: f.Name, Project: f.Project}.Hint(verb)
	}
}

func fillOrList(f ErrorFields) string { return cmp.Or(f.Kind.Policy().FilledBy, command("list")(f)) }

// SkillAdvice tells someone whose skill would not load what one looks like.
const SkillAdvice = `a skill is a directory with a ` + SkillFile + ` that begins with the lines "---", "name: NAME", "description: WHEN TO USE IT" and "---"`

// skillsHint takes f.Path, if set, as a skill of the same push that would load.
func skillsHint(f ErrorFields) string {
	if f.Path == "" {
		return SkillAdvice
	}
	return SkillAdvice + "; to take only some, name them after the directory: mend skills push DIR " + f.Path
}

func pageHint(f ErrorFields) string {
	var flags string
	if f.Ref != "" {
		flags += " --ref " + shellWord(f.Ref)
	}
	if f.Path != "" {
		flags += " --path " + shellWord(f.Path)
	}
	if flags != "" {
		flags = ", and for a reference add" + flags
	}
	return "use " + shellWord(f.URL) + flags
}
