package client_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
)

func TestAWebAddressIsReadAsPeoplePasteIt(t *testing.T) {
	for _, text := range []string{"https://mend.example.com", " <HTTPS://Mend.Example.com:443/projects?x=1>\r\n", "https://mend.example.com/."} {
		testenv.Equal(t, testenv.Must(client.ParseWebAddress(text))(t).String(), "https://mend.example.com")
	}
	for _, text := range []string{"https://", "https://ada:pass@mend.example.com", "https://a b", "ssh://mend.example.com"} {
		testenv.Refused(t, testenv.Err(client.ParseWebAddress(text)), model.Invalid, "not a server's web address")
	}
}

func serveWeb(t *testing.T, handler http.HandlerFunc) client.WebAddress {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return testenv.Must(client.ParseWebAddress(server.URL))(t)
}

func TestAServerThatGoesByAnotherAddressIsRefused(t *testing.T) {
	t.Parallel()
	web := serveWeb(t, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(model.Site{URL: "https://other.example.com", HostKey: "SHA256:x"})
	})
	testenv.Refused(t, testenv.Err(web.Site(t.Context())), model.Conflict, "https://other.example.com")
}

func TestWaitingForACodeOutlastsALostNode(t *testing.T) {
	t.Parallel()
	var polls atomic.Int32
	web := serveWeb(t, func(w http.ResponseWriter, _ *http.Request) {
		if polls.Add(1) == 1 {
			http.Error(w, "no server is available", http.StatusServiceUnavailable)
			return
		}
		_ = json.NewEncoder(w).Encode(wire.KeyAnswer{Account: &model.Account{Name: "ada", Org: "acme"}})
	})
	testenv.Equal(t, testenv.Must(web.Await(t.Context(), wire.KeyOffer{}))(t).Name, "ada")
}
