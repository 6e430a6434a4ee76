package launch

import "context"

// given is what one launch has of variables, secrets and logins.
type given struct {
	// env goes into the command's environment.
	env []string
}

// laySecrets fetches variables, secrets and logins, and writes those that are files. An error stops the launch.
func (l *launch) laySecrets(ctx context.Context) error { return nil }

// removeSecrets deletes what laySecrets wrote.
func (l *launch) removeSecrets() {}
