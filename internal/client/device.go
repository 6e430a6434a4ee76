package client

import (
	"context"
	"net/url"
	"strings"
	"time"

	"mend/internal/model"
	"mend/internal/wire"
)

const (
	pollPause = time.Second
	// maxPollOutage is how long Await keeps trying a server that does not answer, such as while one node takes over from another.
	maxPollOutage = time.Minute
)

// A WebAddress is a server's address in a browser. A terminal that has no login yet registers its key through it.
type WebAddress struct{ URL url.URL }

// IsWebAddress reports whether text is meant as a WebAddress.
func IsWebAddress(text string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimLeft(text, pastedAround)), "://")
	return strings.Contains(text, "://") && (scheme == "http" || scheme == "https")
}

// ParseWebAddress takes the address of any of the server's pages, as people paste it. Its errors do not quote the text, which may
// hold a token.
func ParseWebAddress(text string) (WebAddress, error) {
	u, err := url.Parse(strings.Trim(text, pastedAround))
	switch {
	case err != nil || !IsWebAddress(text) || u.Hostname() == "" || u.User != nil:
		return WebAddress{}, model.Invalid.Errorf("that is not a server's web address").WithHint("one looks like https://mend.example.com")
	case strings.HasPrefix(u.Path, "/invite/"):
		return WebAddress{}, model.Invalid.Errorf("that is an invite link").WithHint("use it with mend join LINK")
	}
	return WebAddress{url.URL{Scheme: u.Scheme, Host: string(model.Host(strings.ToLower(u.Host)).On(model.Scheme(u.Scheme)))}}, nil
}

func (a WebAddress) String() string { return a.URL.String() }

// IsPrivate reports whether nobody on the network can read or change what is sent to a.
func (a WebAddress) IsPrivate() bool { return a.URL.Scheme == "https" || model.IsLoopback(a.URL.Host) }

func (a WebAddress) at(path string) url.URL {
	return url.URL{Scheme: a.URL.Scheme, Host: a.URL.Host, Path: path}
}

// Site asks how the server is reached. It refuses a server that goes by another address: a key signs the address that this
// returns, and one server must not be able to collect a signature for another.
func (a WebAddress) Site(ctx context.Context) (model.Site, error) {
	site, err := post(ctx, a.at(wire.DeviceSitePath), wire.None{}, func(site model.Site) bool { return site.HostKey != "" })
	if model.AdviceOf(err).Code == model.CodeSignedOut {
		return site, model.Invalid.Errorf("%s is too old to sign a terminal in through a browser", a.URL.Host).
			WithHint("use its SSH address: mend login [ORG@]HOST:PORT")
	} else if err != nil {
		return site, err
	}
	own, err := ParseWebAddress(site.URL)
	switch {
	case err != nil:
		return site, model.Unavailable.Errorf("%s does not know its own web address", a.URL.Host)
	case own == a, model.IsLoopback(own.URL.Host) && model.IsLoopback(a.URL.Host):
		return site, nil
	case model.IsLoopback(own.URL.Host):
		return site, model.Conflict.Errorf("the server takes its address to be %s, which works only on its own machine", own).
			WithHint("its operator can start it with --public-url %s", a)
	}
	return site, model.Conflict.Errorf("the server at %s says that its address is %s", a, own).WithHint("if that is the server you mean: mend login %s", own)
}

// Offer asks the server to register a key, and returns the code that a person must confirm.
func (a WebAddress) Offer(ctx context.Context, offer wire.KeyOffer) (wire.KeyChallenge, error) {
	return post(ctx, a.at(wire.DeviceStartPath), offer, func(c wire.KeyChallenge) bool {
		code, err := model.ParseLoginCode(string(c.Code))
		return err == nil && code == c.Code
	})
}

// Await returns the account that took an offered key. It fails once the code is refused or has expired.
func (a WebAddress) Await(ctx context.Context, offer wire.KeyOffer) (model.Account, error) {
	for answeredAt := time.Now(); ; {
		select {
		case <-ctx.Done():
			return model.Account{}, context.Cause(ctx)
		case <-time.After(pollPause):
		}
		answer, err := post(ctx, a.at(wire.DevicePollPath), wire.KeyPoll{Token: offer.Token}, func(wire.KeyAnswer) bool { return true })
		switch {
		case err == nil && answer.Account != nil:
			return *answer.Account, nil
		case err == nil:
			answeredAt = time.Now()
		case model.KindOf(err) != model.Unavailable || time.Since(answeredAt) > maxPollOutage:
			return model.Account{}, err
		}
	}
}
