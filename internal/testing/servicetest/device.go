package servicetest

import (
	"crypto/rand"
	"testing"

	"golang.org/x/crypto/ssh"

	"mend/internal/model"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
)

// OfferOf returns what a terminal that holds key sends to a site, to have the key registered.
func OfferOf(t testing.TB, key ssh.Signer, site model.Site) wire.KeyOffer {
	offer := wire.KeyOffer{Key: PublicKey(key), Token: rand.Text()}
	offer.Signature = ssh.Marshal(testenv.Must(key.Sign(rand.Reader, offer.Statement(site)))(t))
	return offer
}
