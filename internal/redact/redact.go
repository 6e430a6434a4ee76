// Package redact takes the values of known secrets out of text. It guesses at no others.
package redact

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// Mark stands where a secret was.
	Mark = "[redacted]"
	// minLength keeps a value such as "1" or "true" from blanking ordinary words.
	minLength = 6
	// minLineLength does the same for the single lines of a value that has several.
	minLineLength = 16
	// maxNameLength keeps a file's lines of base64 from being tried as names, which is slow.
	maxNameLength = 60
)

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(API|ACCESS|PRIVATE|SECRET)KEY|_PWD)(_|\d|$)|(^|_)(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|WEBHOOK)(_|\d|$)`)
})

// SecretName reports whether a variable's name suggests that its value is a secret, and not where to find one.
func SecretName(name string) bool {
	name = strings.ToUpper(strings.ReplaceAll(strings.ReplaceAll(name, "-", "_"), ".", "_"))
	last := name[strings.LastIndex(name, "_")+1:]
	return secretName().MatchString(name) && !slices.Contains([]string{"FILE", "PATH", "DIR", "SOCK"}, last)
}

// urlPassword also finds one that is not escaped as url.Parse demands.
var urlPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^\s:/@]*:([^\s/]+)@`) })

// passwordsIn returns those of the URLs in text, as written and decoded.
func passwordsIn(text string) (passwords []string) {
	for _, match := range urlPassword().FindAllStringSubmatch(text, -1) {
		decoded, _ := url.PathUnescape(match[1]) // Add passes over an empty one
		passwords = append(passwords, match[1], decoded)
	}
	return passwords
}

// LooksSecret reports whether a variable has a SecretName, or holds a private key or a URL with a password.
func LooksSecret(name, value string) bool {
	return SecretName(name) || len(passwordsIn(value)) > 0 || strings.Contains(value, "PRIVATE KEY-----")
}

// Secrets is a set of values, which starts empty. It is safe for concurrent use.
type Secrets struct {
	mu sync.Mutex // guards the fields below
	// forms are the texts to hide, and lengths are theirs by their first bytes, so that one pass finds them all.
	forms   map[string]bool
	lengths map[string][]int
}

// AddEnv adds the values of the variables that have a SecretName, and the password of any URL among the others.
func (s *Secrets) AddEnv(env []string) {
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		if SecretName(name) {
			s.Add(value)
		}
		s.Add(passwordsIn(value)...)
	}
}

// AddFile adds a file's content, and each word that follows a SecretName in it, whatever its format. Of a binary
// file, only the whole is a secret.
func (s *Secrets) AddFile(content string) {
	if strings.ContainsRune(content, 0) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.addForms(content)
		return
	}
	values := append(passwordsIn(content), content)
	words := strings.FieldsFunc(content, func(r rune) bool { return strings.ContainsRune(" \t\r\n=:,\"'", r) })
	for i := 1; i < len(words); i++ {
		if len(words[i-1]) <= maxNameLength && SecretName(words[i-1]) {
			values = append(values, words[i])
		}
	}
	s.Add(values...)
}

// Add adds values, each also as it reads inside a JSON string, a URL and a shell's single quotes.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) < minLength {
			continue
		}
		forms := []string{
			value, inJSON(value, true), inJSON(value, false), url.QueryEscape(value), url.User(value).String(), strings.ReplaceAll(value, "'", `'\''`),
		}
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minLineLength {
				forms = append(forms, line)
			}
		}
		s.addForms(forms...)
	}
}

func (s *Secrets) addForms(forms ...string) {
	if s.forms == nil {
		s.forms, s.lengths = map[string]bool{}, map[string][]int{}
	}
	for _, form := range forms {
		if len(form) < minLength {
			continue
		}
		s.forms[form] = true
		if start := form[:minLength]; !slices.Contains(s.lengths[start], len(form)) {
			s.lengths[start] = append(s.lengths[start], len(form))
		}
	}
}

func inJSON(value string, escapeHTML bool) string {
	var quoted strings.Builder
	out := json.NewEncoder(&quoted)
	out.SetEscapeHTML(escapeHTML)
	_ = out.Encode(value) // any string can be encoded
	return strings.TrimSuffix(quoted.String()[1:], "\"\n")
}

// Redact returns text with a Mark for each run of secrets. Call it before shortening the text, which could
// leave a part of one that no longer matches.
func (s *Secrets) Redact(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Replacing one secret at a time would leave the rest of another that overlaps it.
	var out strings.Builder
	hiddenTo := -1
	for i := range len(text) {
		inRun := i <= hiddenTo
		for _, length := range s.lengths[text[i:min(i+minLength, len(text))]] {
			if end := i + length; end > hiddenTo && end <= len(text) && s.forms[text[i:end]] {
				hiddenTo = end
			}
		}
		if i >= hiddenTo {
			out.WriteByte(text[i])
		} else if !inRun {
			out.WriteString(Mark)
		}
	}
	return out.String()
}
