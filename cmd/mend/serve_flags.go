package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"mend/internal/model"
)

// publicURL is an origin, without a slash at the end.
type publicURL string

func (p *publicURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(strings.TrimRight(string(text), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || *u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		return errors.New("give a scheme and a host without a path, like https://mend.example.com")
	}
	*p = publicURL(u.String())
	return nil
}

func (p publicURL) or(listener net.Listener) string {
	return cmp.Or(string(p), "http://"+localAddress(listener))
}

// publicSSH is HOST:PORT.
type publicSSH string

func (p *publicSSH) UnmarshalText(text []byte) error {
	host, port, err := net.SplitHostPort(string(text))
	if n, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || n == 0 || host == "" || strings.ContainsAny(host, "@/ ") {
		return errors.New("give a host and a port, like mend.example.com:2222")
	}
	*p = publicSSH(text)
	return nil
}

func (p publicSSH) or(listener net.Listener) string { return cmp.Or(string(p), localAddress(listener)) }

// cacheSize has room for at least one archive.
type cacheSize model.Size

func (s *cacheSize) UnmarshalText(text []byte) error {
	const least = 2 * model.MaxArchiveSize
	size, err := humanize.ParseBytes(string(text))
	if *s = cacheSize(size); err != nil || model.Size(*s) < least {
		return model.Invalid.Errorf("give a size of at least %s, like 4GiB", least)
	}
	return nil
}

func listen(ctx context.Context, flag, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, model.Conflict.Errorf("another program is listening on %s", address).WithHint("choose another address with --%s HOST:PORT", flag)
	case err != nil:
		return nil, model.Invalid.Errorf("--%s: %v", flag, err).WithHint("give HOST:PORT, or :PORT for every address")
	}
	return listener, nil
}

// localAddress returns where a client on this machine reaches a listener.
func localAddress(listener net.Listener) string {
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(address.Port))
	}
	return listener.Addr().String()
}
