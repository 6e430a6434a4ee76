package sshdial

import (
	"context"
	"crypto/rand"

	"golang.org/x/crypto/ssh"

	"mend/internal/model"
)

// Sign signs a message with the key that Identity names, and returns that key's public half too. It finds the key as Dial does,
// so a passphrase that it asks for is not asked for again.
func (d *Dialer) Sign(ctx context.Context, message []byte) (ssh.PublicKey, *ssh.Signature, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	ctx, hangUpOnAgent := context.WithCancel(ctx)
	defer hangUpOnAgent()
	t, err := resolve(ctx, d.Server)
	if err != nil {
		return nil, nil, err
	}
	ring, err := d.gatherKeys(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	if len(ring.keys) == 0 {
		return nil, nil, ring.refusal(d.Server)
	}
	chosen := ring.keys[0]
	if chosen.signer == nil {
		if err := d.unlock(chosen.path); err != nil {
			return nil, nil, err
		}
		chosen.signer = d.unlocked[chosen.path]
	}
	var signature *ssh.Signature
	// An RSA key signs with SHA-1 unless it is told otherwise.
	if rsa, ok := chosen.signer.(ssh.AlgorithmSigner); ok && rsa.PublicKey().Type() == ssh.KeyAlgoRSA {
		signature, err = rsa.SignWithAlgorithm(rand.Reader, message, ssh.KeyAlgoRSASHA256)
	} else {
		signature, err = chosen.signer.Sign(rand.Reader, message)
	}
	if err != nil {
		return nil, nil, model.Forbidden.Errorf("the key %s did not sign: %v", chosen.path, err)
	}
	return chosen.signer.PublicKey(), signature, nil
}
