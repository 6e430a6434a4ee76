package cli

// A Command is a word that may follow mend.
type Command struct {
	// Group is the heading under which mend --help lists it. A command without one is hidden.
	Name, Group string
	// Grammar points to a struct with kong's tags: either subcommands, or flags and a Run method. Run may take
	// a context.Context and an *App.
	Grammar any
	Help    string
}

// clientCommands are in the order of mend --help.
func clientCommands() []Command {
	return []Command{
		{"org", "Server", new(orgCmd), "Create and list organizations, on a server that has several. For its operator."},
		{"login", "People", new(loginCmd), "Sign in to a server, and remember it."},
		{"join", "People", new(joinCmd), "Join an organization with an invite, and sign in."},
		{"web", "People", new(webCmd), "Open the web pages, signed in."},
		{"whoami", "People", new(whoamiCmd), "Show which account you are signed in as."},
		{"key", "People", new(keyCmd), "Manage your SSH keys."},
		{"invite", "People", new(inviteCmd), "Invite someone to the organization."},
		{"member", "People", new(memberCmd), "Manage the organization's members."},
		{"sso", "People", new(ssoCmd), "Let people sign in and join through your OpenID Connect provider."},
		{"audit", "People", new(auditCmd), "Show who changed what."},
		{"recording", "People", new(recordingCmd), "Choose whether Mend records which files agents open."},
		{"git-access", "People", new(gitAccessCmd), "Let the server fetch private Git repositories for you, with a key or a token."},
		{"folder", "Context", new(folderCmd), "Share directories of files with agents."},
		{"proposal", "Context", new(proposalCmd), "Review the changes that people and agents propose to folders."},
		{"reference", "Context", new(referenceCmd), "Give agents copies of other Git repositories to read."},
		{"item", "Context", new(itemCmd), "Manage the notes, documents, pages and files in packs."},
		{"pack", "Context", new(packCmd), "Group notes, documents and files for one kind of task."},
		{"search", "Context", new(searchCmd), "Find paths and lines in folders, references, items and handoffs."},
		{"project", "Context", new(projectCmd), "Choose what a project's sessions receive."},
		{"skills", "What a session starts with", new(skillsCmd), "Manage your agent skills, or a project's."},
		{"env", "What a session starts with", new(envCmd), "Set a project's variables and secrets."},
		{"secrets", "What a session starts with", new(secretsCmd), "Store secret files for your sessions with --home private."},
		{"connect", "What a session starts with", new(connectCmd), "Start your sessions signed in to Claude, Codex or GitHub."},
		{"dotfiles", "What a session starts with", new(dotfilesCmd), "Store dotfiles for your sessions with --home private."},
		{"pi", "What a session starts with", new(piCmd), "Store your settings for the pi coding agent."},
		{"memory", "What a session starts with", new(memoryCmd), "See and change what agents learned in your sessions."},
		{"attach", "Sessions", new(attachCmd), "Give the agents that you start in this checkout a project's context."},
		{"status", "Sessions", new(statusCmd), "Show what an agent in this checkout gets, and what is wrong."},
		{"detach", "Sessions", new(detachCmd), "Take Mend's hooks out of this checkout."},
		{"hook", "", new(hookCmd), "Answer an event of an agent in an attached checkout."},
		{"session", "Sessions", new(sessionCmd), "Run agents, and see what they received."},
		{"snapshot", "Sessions", new(snapshotCmd), "Show, compare and export what past launches received."},
		{"why", "Sessions", new(whyCmd), "Show which session made a commit or a line, and what its agent read."},
		{"usage", "Sessions", new(usageCmd), "Show how often sources and their files are given to agents, and read."},
		{"impact", "Sessions", new(impactCmd), "List the sessions that read a version of a file, and their commits."},
		{"handoff", "Sessions", new(handoffCmd), "Turn the end of a session into context for the next."},
		{"mcp", "Sessions", new(mcpCmd), "Serve a project's context to any agent, over the Model Context Protocol."},
		{"slack", "Sessions", new(slackCmd), "Start and resume sessions from Slack."},
		{"repo", "Inside a session", new(repoCmd), "Clone other projects of the organization into this session."},
		{"service", "Inside a session", new(serviceCmd), "Run servers that last as long as the session."},
		{"completion", "Shell", new(completionCmd), "Print the script that completes commands in bash, zsh or fish."},
	}
}
