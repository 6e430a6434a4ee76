package webui

import (
	"net/http"
	"net/netip"
	"strings"

	"mend/internal/service"
)

// attempts limits how often each client may present a sign-in or invite token.
type attempts struct{ notes service.DoorNotes }

func (a attempts) allow(r *http.Request) bool {
	return a.notes.Attempts.Allow(r.Context(), clientOf(r))
}

// clientOf returns the address whose attempts are counted. Behind a trusted proxy, RemoteAddr is the client's already. Otherwise
// X-Forwarded-For is believed only from a proxy on this machine, and only the entry that the proxy added.
// All of an IPv6 /64 counts as one client.
func clientOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	client := peer.Addr().Unmap()
	if client.IsLoopback() {
		chain := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		if last, err := netip.ParseAddr(strings.TrimSpace(chain[strings.LastIndex(chain, ",")+1:])); err == nil {
			client = last.Unmap()
		}
	}
	if client.Is6() {
		return netip.PrefixFrom(client, 64).Masked().Addr()
	}
	return client
}
