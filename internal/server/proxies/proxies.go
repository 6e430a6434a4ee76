// Package proxies finds a client's own address behind the balancers and proxies that the operator trusts.
package proxies

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pires/go-proxyproto"
)

// headerTimeout is how long a connection from a trusted address is watched for a PROXY header. Only an SSH client that waits
// for the server to speak first, and comes without a header, waits that long.
const headerTimeout = 3 * time.Second

// Trusted is the addresses whose word on a client's address is believed.
type Trusted struct{ ranges []netip.Prefix }

// UnmarshalText adds addresses and CIDR ranges, with commas or spaces between them.
func (t *Trusted) UnmarshalText(text []byte) error {
	for entry := range strings.FieldsSeq(strings.ReplaceAll(string(text), ",", " ")) {
		prefix, err := netip.ParsePrefix(entry)
		if address, addressErr := netip.ParseAddr(entry); addressErr == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return fmt.Errorf("%q is not an IP address or a CIDR range, like 10.0.0.5 or 10.0.0.0/24", entry)
		}
		t.ranges = append(t.ranges, prefix.Masked())
	}
	return nil
}

func (t Trusted) has(address netip.Addr) bool {
	return slices.ContainsFunc(t.ranges, func(r netip.Prefix) bool { return r.Contains(address.Unmap().WithZone("")) })
}

// Listener lets a trusted peer begin a connection with a header of the PROXY protocol, version 1 or 2, which then gives the
// connection's RemoteAddr. Other peers' bytes are left as they are.
func (t Trusted) Listener(inner net.Listener) net.Listener {
	if len(t.ranges) == 0 {
		return inner
	}
	return &proxyproto.Listener{
		Listener: inner, ReadHeaderTimeout: headerTimeout,
		ConnPolicy: func(conn proxyproto.ConnPolicyOptions) (proxyproto.Policy, error) {
			if t.has(parseAddress(conn.Upstream.String())) {
				return proxyproto.USE, nil
			}
			return proxyproto.SKIP, nil
		},
	}
}

// Handler gives next the client's address as the RemoteAddr of a request from a trusted peer. Each proxy adds to the end of
// X-Forwarded-For, so the client is the last entry that is not trusted. Entries before it are the client's own words.
func (t Trusted) Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if client := parseAddress(r.RemoteAddr); t.has(client) {
			for _, entry := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
				earlier := parseAddress(strings.TrimSpace(entry))
				if !t.has(client) || !earlier.IsValid() {
					break
				}
				client = earlier
			}
			r = r.Clone(r.Context())
			r.RemoteAddr = netip.AddrPortFrom(client, 0).String()
			r.Header.Del("X-Forwarded-For")
		}
		next.ServeHTTP(w, r)
	})
}

// parseAddress reads an address with or without a port, and returns the zero Addr for anything else.
func parseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap()
	}
	address, _ := netip.ParseAddr(text)
	return address.Unmap()
}
