package client

import (
	"context"
	"net/url"
	"strings"

	"mend/internal/model"
	"mend/internal/wire"
)

// pastedAround is what a chat or a sentence leaves at the ends of a link.
const pastedAround = " \t\r\n<>\"'./"

// An InviteLink is the URL of an invite. It is a secret, so no error repeats it.
type InviteLink struct{ URL url.URL }

// UnmarshalText takes a link as people paste it, with any brackets, quotes or tracking query that a chat added.
func (l *InviteLink) UnmarshalText(text []byte) error {
	u, err := url.Parse(strings.Trim(string(text), pastedAround))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || !strings.HasPrefix(u.Path, "/invite/") {
		return model.Invalid.Errorf("that is not an invite link").WithHint("one looks like https://mend.example.com/invite/…")
	}
	l.URL = url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	return nil
}

// Join creates an account with the invite, which can then not be used again.
func (l InviteLink) Join(ctx context.Context, req wire.Join) (wire.Joined, error) {
	l.URL.Path += wire.JoinPath
	return post(ctx, l.URL, req, func(joined wire.Joined) bool { return joined.Site.HostKey != "" })
}
