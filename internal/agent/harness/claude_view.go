package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mend/internal/content/disk"
	"mend/internal/model"
)

const (
	claudeLoginFile = ".credentials.json"
	// ClaudeLoginVariable names the directory whose login Claude Code uses, in a file or the keychain. Empty means the default.
	ClaudeLoginVariable = "CLAUDE_SECURESTORAGE_CONFIG_DIR"
	// ClaudePluginsVariable names the directory of its plugins.
	ClaudePluginsVariable = "CLAUDE_CODE_PLUGIN_CACHE_DIR"
)

func claudeViewEnv(v *View) (env []string) {
	own, err := filepath.Abs(claude.own(v.UserHome))
	if err != nil {
		return nil
	}
	_, signedInHere := v.Home.read(filepath.Join(claude.dir, claudeLoginFile))
	if _, set := os.LookupEnv(ClaudeLoginVariable); !set && !signedInHere {
		env = append(env, ClaudeLoginVariable+"="+os.Getenv(claude.variable))
	}
	// Claude Code records each plugin's full path, which must still exist once the workspace is gone.
	if os.Getenv(ClaudePluginsVariable) == "" && (v.record.Links[filepath.Join(claude.dir, "plugins")] != "" || !v.Home.has(claude, "plugins")) {
		env = append(env, ClaudePluginsVariable+"="+filepath.Join(own, "plugins"))
	}
	return env
}

func claudeNotCarried(v *View) []error {
	name := filepath.Join(claude.dir, claudeState)
	own := v.record.Links[name]
	if _, err := os.Stat(own); err != nil || v.Home.linkTarget(name) == own {
		return nil
	}
	return []error{model.Conflict.Errorf("with your connected login, claude works on a copy of %s, so an MCP server that you add stays in this session", own).
		WithHint("to use your own login and file: mend connect rm claude")}
}

// claudeImport matches an import by relative path, such as @docs/style.md. A backslash escapes a space.
var claudeImport = regexp.MustCompile(`(?:^|\s)@([^\s\\/~](?:[^\s\\]|\\ )*)`)

// fixClaudeImports gives full paths to those imports in a copy of CLAUDE.md that lead elsewhere than they do from the
// original. That happens with "..", and where the original is a link into another directory.
func fixClaudeImports(original, copied string) error {
	resolved, err := filepath.EvalSymlinks(original)
	text, unread := os.ReadFile(copied)
	if err != nil || unread != nil {
		return nil // nothing was copied
	}
	fixed := claudeImport.ReplaceAllStringFunc(string(text), func(match string) string {
		before, written, _ := strings.Cut(match, "@")
		path := strings.ReplaceAll(written, `\ `, " ")
		file := filepath.Join(filepath.Dir(resolved), path)
		if info, err := os.Stat(file); err != nil || info.IsDir() || filepath.IsLocal(path) && disk.SameFile(file, filepath.Join(filepath.Dir(original), path)) {
			return match
		}
		return before + "@" + strings.ReplaceAll(file, " ", `\ `)
	})
	if fixed == string(text) {
		return nil
	}
	return replaceFile(copied, []byte(fixed))
}

// ownClaudeMemory returns the directory in which Claude Code, run without Mend, keeps its memory of a checkout.
func ownClaudeMemory(userHome, checkout string) string {
	own := claude.own(userHome)
	settings, _ := readObject(filepath.Join(own, claude.settings)) // Claude Code ignores a broken file too
	chosen, _ := get[string](settings, "autoMemoryDirectory")
	if below, inHome := strings.CutPrefix(chosen, "~/"); inHome {
		return filepath.Join(userHome, below)
	} else if filepath.IsAbs(chosen) {
		return chosen
	}
	return filepath.Join(own, "projects", claudeSlug(checkout), "memory")
}
