package webui

import "mend/internal/model"

// A step is what a page suggests after a failure. Its text and command may name fields, as in {project}.
type step struct {
	text string
	// link, if set, returns the URL that text links to.
	link func(model.ErrorFields) string
	// command, if set, is shown after the text. It is for steps that can be done only in a terminal.
	command string
}

// nextStep returns the step for a failure's code. For a code that is not in steps, it returns the failure's hint as plain text.
func nextStep(advice model.Advice) step {
	if advice.Code == "" {
		return step{} // an older server stored this failure, and its hint is meant for a terminal
	}
	s, ok := steps[advice.Code]
	if !ok {
		return step{text: advice.Hint}
	}
	s.text, s.command = advice.Fields.Fill(s.text), advice.Fields.Fill(s.command)
	return s
}

// String returns the step without its link, for an answer in JSON.
func (s step) String() string {
	if s.command == "" {
		return s.text
	}
	return s.text + ": " + s.command
}

func to(path string) func(model.ErrorFields) string {
	return func(f model.ErrorFields) string { return f.Fill(path) }
}

var accountLink = to("/settings/account")

func handoffLink(f model.ErrorFields) string { return handoffPath(model.Name(f.ID)) }

var steps = map[model.ErrorCode]step{
	model.CodeSourceExists:         {text: "choose another name"},
	model.CodeSourceSelected:       {text: "deselect it on the project's Setup page", link: to("/projects/{project}")},
	model.CodeCredential:           {text: "leave out the file or the line, and keep a secret file with", command: "mend secrets add FILE"},
	model.CodeCredentialLink:       {text: "delete the link; if it is no secret, put a copy in the link's place"},
	model.CodeInvalidSkills:        {text: model.SkillAdvice},
	model.CodeRepositoryDamaged:    {text: "the server's operator can check it, and restore a backup"},
	model.CodeMemoryDamaged:        {text: "if the server's operator cannot restore it, start a new one with", command: "mend memory reset {project}"},
	model.CodeProjectNotFound:      {text: "see the projects", link: to("/projects")},
	model.CodeProjectExists:        {text: "open that project", link: to("/projects/{project}")},
	model.CodeProjectRemoved:       {text: "make the project again first", link: to("/projects")},
	model.CodeMountNameTaken:       {text: "give it another mount name"},
	model.CodeHostPathsOff:         {text: "use a folder", link: to("/settings/folders")},
	model.CodeHostPathUnnamed:      {text: "fill in the mount name"},
	model.CodeHostPathNameTaken:    {text: "give it another mount name"},
	model.CodeReferenceUnnamed:     {text: "fill in the name"},
	model.CodePackageAsURL:         {text: "fill in its repository's URL, or add it from a terminal in your checkout"},
	model.CodeReferenceExists:      {text: "fill in another name, or refresh that reference"},
	model.CodeReferenceMountTaken:  {text: "fill in another name for the reference"},
	model.CodeRefNeeded:            {text: "fill in a branch or a tag"},
	model.CodeUpstreamEntryRefused: {text: "fill in a directory that does not hold it"},
	model.CodePageAddress:          {text: "if this is a page of the repository, use {url}, and give any branch and directory in their own fields"},
	model.CodePageOfPath:           {text: "if this is a page of the repository, use {url}, and give the branch and the directory in their own fields"},
	model.CodePortInPath:           {text: "if the number after the colon is a port, write ssh://{url}"},
	model.CodeHostKeyChanged:       {text: "trust the new key only if its operator confirms it"},
	model.CodeGitKeyRefused:        {text: "give the host your Mend key", link: accountLink},
	model.CodeScheduleNeedsKey:     {text: "give the host your Mend key", link: accountLink},
	model.CodeGitPathOrKey:         {text: "check the path, or give the host your Mend key", link: accountLink},
	model.CodeGitKeyDamaged:        {text: "make another Mend key", link: accountLink},
	model.CodeGitTokenNeeded:       {text: "store your token for {host}", link: accountLink},
	model.CodeGitTokenRefused:      {text: "store another token, or this one with the user name that the host wants (for a Bitbucket access token, x-token-auth)", link: accountLink},
	model.CodeGitURLOrTokenWrong:   {text: "check the URL; or store another token, or this one with the user name that the host wants (for a Bitbucket access token, x-token-auth)", link: accountLink},
	model.CodeGitURLOrNoToken:      {text: "check the URL; for a private repository, store a token for {host}", link: accountLink},
	model.CodeNotGitOrNoToken:      {text: "give the URL that git clone takes; for a private repository, store a token for {host}", link: accountLink},
	model.CodeGitTokenDamaged:      {text: "store it again", link: accountLink},
	model.CodePackIsDefault:        {text: "choose another default on the project's Setup page", link: func(f model.ErrorFields) string { return packFold.link(f.Project) }},
	model.CodePackDamaged:          {text: "restore an earlier version from its history"},
	model.CodeItemInPack:           {text: "drop it from the pack first", link: func(f model.ErrorFields) string { return packPath(f.Pack) }},
	model.CodeItemNameReserved:     {text: "fill in another name"},
	model.CodeFileLimitDiffers:     {text: "change the limit in the folder's Details, and upload again"},
	model.CodeTooLargeToDeliver:    {text: "split it into several folders, or select a part of it on a project's Setup page", link: to("/projects")},
	model.CodeProposalNotFound:     {text: "see the proposals", link: to("/proposals")},
	model.CodeProposalConflict:     {text: "see the lines, and ask its author to propose again", link: to("/proposals/{id}")},
	model.CodeProposalBaseGone:     {text: "open the file again, and repeat your change"},
	model.CodeTooManyProposals:     {text: "wait for an owner, or withdraw one", link: to("/proposals")},
	model.CodeHandoffNotFound:      {text: "see the handoffs", link: to(string(inHandoffs))},
	model.CodeHandoffChanged:       {text: "see what it says now", link: handoffLink},
	model.CodeHandoffIsDraft:       {text: "save it first", link: handoffLink},
	model.CodeSessionNotFound:      {text: "see the sessions", link: to("/sessions")},
	model.CodeDownloadExpired:      {text: "get new links with", command: "mend session plan PROJECT"},
	model.CodeSecretFileDamaged:    {text: "store it again, or remove it"},
	model.CodeTooManySecretFiles:   {text: "remove one first"},
	model.CodeSecretPathNeeded:     {text: "give a path such as .aws/credentials"},
	model.CodeSecretHidesNote:      {text: "keep that file among your dotfiles"},
	model.CodeLoginDamaged:         {text: "store the login again"},
	model.CodeWrongProvider:        {text: "store it for {provider}"},
	model.CodeVariableDamaged:      {text: "set it again, or remove it"},
	model.CodeTooManyVariables:     {text: "remove one first"},
	model.CodeSignedOut:            {text: "sign in from a terminal with", command: "mend web"},
	model.CodeSignInLinkDead:       {text: "make a new one with", command: "mend web"},
	model.CodeSignInLapsed:         {text: "sign in again", link: to("/projects")},
	model.CodeSignInTooOld:         {text: "first sign in again", link: to("/sso/{name}")},
	model.CodeLoginKeyTaken:        {text: "make another key with ssh-keygen, and give it as the identity to", command: "mend login"},
	model.CodeLastOwner:            {text: "first make another member an owner", link: to("/settings/members")},
	model.CodeLastOperator:         {text: "first add another operator, on the server's machine"},

	// These codes get no step: the message is enough, the page already shows the choices, or no page can cause them.
	model.CodeSourceNotFound: {}, model.CodeNothingToPurge: {}, model.CodeSourceUnnamed: {}, model.CodeNothingToSearch: {},
	model.CodeGitPushNotOwner: {}, model.CodeGitPushNoFolder: {}, model.CodeGitPushReference: {}, model.CodeGitPushOtherRef: {},
	model.CodeGitPushDeletion: {}, model.CodeGitPushBehind: {}, model.CodeGitPushForced: {}, model.CodeGitPushMerge: {},
	model.CodeGitPushUnrelated: {}, model.CodeGitPushEntry: {}, model.CodeGitPushLargeFile: {}, model.CodeGitPushTooMuch: {},
	model.CodePushTargetMissing: {}, model.CodeNotFiles: {}, model.CodeFileNeeded: {}, model.CodeRevisionNeeded: {},
	model.CodePushOnlyKey: {}, model.CodeNotSelected: {}, model.CodeNotSelectable: {}, model.CodeNotConfirmed: {},
	model.CodeGitTokenNotFound: {}, model.CodeNotInPack: {}, model.CodeItemNotEditable: {}, model.CodeItemNotRefreshable: {},
	model.CodeHandoffSaved: {}, model.CodeNotYourSession: {}, model.CodeCannotResume: {}, model.CodeSecretFileConflict: {},
	model.CodeSecretFileNotFound: {}, model.CodeLoginNotFound: {}, model.CodeVariableNotFound: {}, model.CodeOrgNotFound: {},
	model.CodeMemberNotFound: {}, model.CodeInviteNotFound: {}, model.CodeKeyNotFound: {}, model.CodeKeyInUse: {},
	model.CodeOrgNeeded: {}, model.CodeNobodyToSignIn: {}, model.CodeCheckoutsOverlapData: {}, model.CodeCheckoutsMoved: {},
	model.CodeCheckoutsUnusable: {},
}
