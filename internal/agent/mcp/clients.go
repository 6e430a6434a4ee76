package mcp

import (
	"encoding/json"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"mend/internal/client/settings"
)

// ClientSettings are what makes one client start mend mcp.
type ClientSettings struct {
	Client string `json:"client"`
	// File is where Text goes.
	File string `json:"file"`
	Text string `json:"text"`
}

// neededVariables lead mend mcp to its session, or to the person's keys. Codex passes a server only the variables that are named.
var neededVariables = []string{settings.SupervisorEnv, settings.SnapshotEnv, settings.WorkspaceEnv, "SSH_AUTH_SOCK"}

type serverEntry struct {
	Type    string   `json:"type,omitempty" toml:"-"`
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
	EnvVars []string `json:"-" toml:"env_vars"`
}

// Settings returns those of each well-known client. program is absolute, because a desktop application has a short PATH.
func Settings(program string, args []string) []ClientSettings {
	plain := serverEntry{Command: program, Args: args, EnvVars: neededVariables}
	typed := plain
	typed.Type = "stdio"
	codex, _ := toml.Marshal(plain) // it is plain data
	return []ClientSettings{
		{"claude", ".mcp.json in the checkout, for Claude Code", asJSON("mcpServers", typed)},
		{"claude-desktop", "claude_desktop_config.json, under Settings > Developer in Claude Desktop", asJSON("mcpServers", plain)},
		{"codex", "~/.codex/config.toml", "[mcp_servers.mend]\n" + string(codex)},
		{"cursor", "~/.cursor/mcp.json, or .cursor/mcp.json in the checkout", asJSON("mcpServers", typed)},
		{"vscode", ".vscode/mcp.json in the checkout", asJSON("servers", typed)},
		{"gemini", "~/.gemini/settings.json, or .gemini/settings.json in the checkout", asJSON("mcpServers", plain)},
	}
}

func asJSON(key string, entry serverEntry) string {
	var text strings.Builder
	out := json.NewEncoder(&text)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	_ = out.Encode(map[string]map[string]serverEntry{key: {"mend": entry}}) // it is plain data
	return text.String()
}
