package vet

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mend/internal/model"
	"mend/internal/scan"
)

// tokenSearchSize covers any file of settings that a person writes, and keeps a large tree quick to check.
const tokenSearchSize = 64 << 10

// credentialPlaces are files and directories that hold logins, at any depth.
var credentialPlaces = []string{
	".aws/credentials", ".aws/sso/cache", ".azure/msal_token_cache.json", ".cargo/credentials", ".cargo/credentials.toml",
	".claude.json", ".claude/.credentials.json", ".codex/auth.json", ".pi/agent/auth.json", ".pi/agent/oauth.json",
	".config/gh/hosts.yml", ".config/git/credentials", ".config/gcloud/credentials.db", ".config/gcloud/access_tokens.db",
	".config/gcloud/legacy_credentials", ".config/gcloud/application_default_credentials.json",
	".docker/config.json", ".gem/credentials", ".gnupg/private-keys-v1.d", ".gnupg/secring.gpg", ".kube/config",
	".authinfo", ".pypirc", ".terraform.d/credentials.tfrc.json", ".vault-token",
}

// token matches the issued forms of keys, and settings that hold one in place of a variable's name.
var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(sk-(ant|proj|or)-[\w-]{16}|sk-[A-Za-z0-9]{32}|gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{30}|glpat-[\w-]{20}|xox[abp]-\d{8}|AIza[\w-]{35})` +
		`|(?m:(^|:)_(authToken|auth|password) *= *"?\w|^[ \t]*(export +)?(?i:aws_secret_access_key) *= *["']?[\w/+]|^ *oauth_token: *\w)`)
})

func (f Files) checkCredentials(policy model.Policy) error {
	var faults []string
	for i, path := range f.Paths {
		if slices.ContainsFunc(credentialPlaces, func(place string) bool { return strings.Contains("/"+string(path)+"/", "/"+place+"/") }) {
			faults = append(faults, string(path))
			continue
		}
		content, err := f.Read(i)
		if err != nil {
			return err
		}
		if scan.LooksSecret(path, content) {
			faults = append(faults, string(path))
		} else if at := token().FindIndex(content[:min(len(content), tokenSearchSize)]); at != nil {
			faults = append(faults, fmt.Sprintf("%s (a token on line %d)", path, 1+bytes.Count(content[:at[0]], []byte("\n"))))
		}
	}
	if faults == nil {
		return nil
	}
	return model.Invalid.Errorf("a %s is not sealed, so it takes no credentials; nothing was changed, because of:%s", policy.Noun, list(faults)).
		WithHint("leave out the file or the line, and keep a secret file with: mend secrets add FILE")
}
