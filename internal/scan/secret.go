package scan

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mend/internal/model"
)

// keySearchSize reaches past the certificates that precede the key in a bundle.
const keySearchSize = 16 << 10

// privateKeyStart wants key material after the header, so that prose about keys does not match. In
// JSON the line break is a backslash and an n.
var privateKeyStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s|\\r|\\n)+([A-Za-z0-9+/]{16}|[A-Za-z-]+: )`)
})

func holdsPrivateKey(content []byte) bool {
	content = content[:min(len(content), keySearchSize)]
	return bytes.HasPrefix(content, []byte("PuTTY-User-Key-File-")) ||
		bytes.Contains(content, []byte("PRIVATE KEY")) && privateKeyStart().Match(content)
}

// LooksSecret reports whether f has the name of a file of credentials, or holds a private key. It
// knows the latter once f has an ID.
func (f *File) LooksSecret() bool {
	name := strings.ToLower(f.Path.Base())
	if strings.HasPrefix(name, ".env.") {
		return !slices.Contains([]string{".example", ".sample", ".template", ".dist"}, path.Ext(name))
	}
	return f.holdsKey || slices.Contains([]string{
		".env", ".netrc", ".pgpass", ".git-credentials", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
	}, name)
}

// LooksSecret is File.LooksSecret for a file that has been read.
func LooksSecret(name model.Path, content []byte) bool {
	f := File{holdsKey: holdsPrivateKey(content)}
	f.Path = name
	return f.LooksSecret()
}
