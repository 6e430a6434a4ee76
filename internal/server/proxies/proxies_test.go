package proxies

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/pires/go-proxyproto"

	"mend/internal/testing/testenv"
)

func TestTheClientIsTheLastAddressThatIsNotTrusted(t *testing.T) {
	t.Parallel()
	const line = "PROXY TCP4 192.0.2.7 192.0.2.1 4000 80\r\n"
	from, to := &net.TCPAddr{IP: net.ParseIP("2001:db8::7"), Port: 4000}, &net.TCPAddr{IP: net.ParseIP("2001:db8::1"), Port: 80}
	binary := string(testenv.Must(proxyproto.HeaderProxyFromAddrs(2, from, to).Format())(t))
	for name, c := range map[string]struct{ trusted, header, forwarded, want string }{
		"nothing trusted":             {"", "", "192.0.2.9", "127.0.0.1"},
		"another address trusted":     {"192.0.2.0/24", "", "192.0.2.9", "127.0.0.1"},
		"no header":                   {"127.0.0.1", "", "", "127.0.0.1"},
		"the client's own entry":      {"127.0.0.1", "", "192.0.2.8, 192.0.2.9", "192.0.2.9"},
		"two proxies":                 {"127.0.0.0/8, 198.51.100.3/24\r\n", "", "192.0.2.8, 192.0.2.9:51, 198.51.100.4", "192.0.2.9"},
		"an entry that is no address": {"127.0.0.1", "", "192.0.2.8, unknown", "127.0.0.1"},
		"PROXY 1":                     {"127.0.0.1", line, "192.0.2.9", "192.0.2.7"},
		"PROXY 2":                     {"127.0.0.1", binary, "", "2001:db8::7"},
		"PROXY from a stranger":       {"192.0.2.1", line, "", "400 Bad Request"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var trusted Trusted
			testenv.Check(t, trusted.UnmarshalText([]byte(c.trusted)))
			server := httptest.NewUnstartedServer(trusted.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprint(w, parseAddress(r.RemoteAddr))
			})))
			server.Listener = trusted.Listener(server.Listener)
			server.Start()
			defer server.Close()
			conn := testenv.Must(net.Dial("tcp", server.Listener.Addr().String()))(t)
			defer conn.Close()
			fmt.Fprintf(conn, "%sGET / HTTP/1.0\r\nX-Forwarded-For: %s\r\n\r\n", c.header, c.forwarded)
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			testenv.Check(t, err)
			defer response.Body.Close()
			testenv.Equal(t, string(testenv.Must(io.ReadAll(response.Body))(t)), c.want)
		})
	}
}
