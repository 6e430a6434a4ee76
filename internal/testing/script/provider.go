package script

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"mend/internal/testing/ssotest"
)

func cmdProvider(ts *testscript.TestScript, _ []string) {
	provider := ssotest.Start(scriptOf(ts).t)
	ts.Setenv("ISSUER", provider.Issuer())
	ts.Setenv("CLIENT_ID", provider.ClientID)
	ts.Check(os.WriteFile(ts.MkAbs("client-secret"), []byte(provider.ClientSecret+"\r\n"), 0o600))
}
