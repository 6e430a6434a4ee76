package redact

import "testing"

func TestSecretNames(t *testing.T) {
	for want, names := range map[bool][]string{
		true:  {"ANTHROPIC_API_KEY", "GH_TOKEN", "PGPASSWORD", "MYSQL_PWD", "npm_config__authToken", "AWS_SECRET_ACCESS_KEY", "SENTRY_DSN", "DB_PASS", "APIKEY", "TOKEN2"},
		false: {"PATH", "PWD", "OLDPWD", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME", "MAX_THINKING_TOKENS", "TOKEN_FILE", "KEYBOARD", "MONKEY", "BYPASS"},
	} {
		for _, name := range names {
			if SecretName(name) != want {
				t.Errorf("SecretName(%s) is %t", name, !want)
			}
		}
	}
}

func TestSecretsGoInEveryForm(t *testing.T) {
	var secrets Secrets
	secrets.AddEnv([]string{`A_TOKEN=p"w<\d's`, "USE_AUTH=true", "EDITOR=ordinary", "DATABASE_URL=postgres://app:s3cr%40t-pw@db/app"})
	secrets.Add("abcdefgh", "efghijkl", "first-line-of-the-key\r\nsecond-line-of-the-key\r\n")
	for text, want := range map[string]string{
		`x p"w<\d's y`:                  "x [redacted] y",
		`{"t":"p\"w<\\d's"}`:            `{"t":"[redacted]"}`,
		`{"t":"p\"w\u003c\\d's"}`:       `{"t":"[redacted]"}`,
		`'p"w<\d'\''s'`:                 "'[redacted]'",
		"app:s3cr%40t-pw@db, s3cr@t-pw": "app:[redacted]@db, [redacted]",
		"abcdefghabcdefgh abcdefgh.":    "[redacted] [redacted].",
		"abcdefghijkl":                  "[redacted]",
		"> second-line-of-the-key":      "> [redacted]",
		"true and ordinary, café":       "true and ordinary, café",
	} {
		if got := secrets.Redact(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestFilesGiveUpTheirValues(t *testing.T) {
	var secrets Secrets
	secrets.AddFile("[default]\nregion = europe\naws_secret_access_key = in-an-ini\n")
	secrets.AddFile("machine example.com login ada password in-a-netrc")
	secrets.AddFile(`{"auths": {"auth": "in-json"}}`)
	secrets.AddFile("\x00binary\xff")
	const want = "europe [redacted] [redacted] [redacted] [redacted]"
	if got := secrets.Redact("europe in-an-ini in-a-netrc in-json \x00binary\xff"); got != want {
		t.Errorf("got %q", got)
	}
}
