package sshdial

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"mend/internal/model"
	"mend/internal/wire"
	"mend/internal/wire/sshkey"
)

const (
	// maxOffers is the most keys that are tried. The server and x/crypto/ssh allow 64 attempts, and the first is made without a key.
	maxOffers = 62
	// maxPrompts is how often one passphrase is asked for.
	maxPrompts = 3
)

var defaultKeyFiles = []string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"}

// A key is one that may be offered to the server.
type key struct {
	// path is empty for a key that only the agent has.
	path string
	// public is nil for a locked PEM file that has no .pub beside it.
	public ssh.PublicKey
	// signer is nil while the key is locked.
	signer ssh.Signer
}

// A keyring holds the keys for one attempt to connect, and records how the server answered them.
type keyring struct {
	// farewell is the server's reason for refusing a key that it once accepted.
	farewell string
	// outage is the server's reason for hanging up without looking at a key.
	outage string
	keys   []key
	// problems say why some key could not be used.
	problems []string
	offered  int
	// wanted is the path of a passphrase-protected key that the server would accept, or "".
	wanted string
}

// agentKeys lists the agent's keys, which can sign until ctx ends.
func agentKeys(ctx context.Context, socket string) ([]ssh.Signer, error) {
	if socket == "" {
		return nil, nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return agent.NewClient(conn).Signers()
}

// gatherKeys returns the keys to offer, with the keys that the person configured first.
// The order matters, because each key may belong to a different account.
func (d *Dialer) gatherKeys(ctx context.Context, t target) (*keyring, error) {
	ring := &keyring{}
	if d.Identity != "" {
		// The agent is not asked unless it is needed: some agents prompt, and a stale one stalls.
		if k, err := d.loadKey(d.Identity, nil); err == nil && k.signer != nil {
			return &keyring{keys: []key{k}}, nil
		}
	}
	inAgent, err := agentKeys(ctx, t.agentSocket)
	if err != nil {
		ring.problems = append(ring.problems, fmt.Sprintf("ssh-agent does not answer: %v", err))
	}
	if d.Identity != "" {
		k, err := d.loadKey(d.Identity, inAgent)
		if err != nil {
			return nil, model.Invalid.Errorf("cannot use the identity: %v", err).
				WithHint("name a private key with MEND_IDENTITY, or with mend login %s --identity FILE", d.Server)
		}
		ring.add(k)
		return ring, nil
	}

	addFiles := func(paths []string) {
		for _, path := range paths {
			if k, err := d.loadKey(expandHome(path), inAgent); err == nil {
				ring.add(k)
			} else if !isAbsent(err) || slices.Contains(t.identities, path) {
				ring.problems = append(ring.problems, err.Error())
			}
		}
	}
	addFiles(t.identities)
	if !t.identitiesOnly {
		for _, signer := range inAgent {
			ring.add(key{public: signer.PublicKey(), signer: signer})
		}
	}
	if len(t.identities) == 0 {
		addFiles(defaultKeyFiles)
	}
	addFiles([]string{d.OwnKey})
	return ring, nil
}

// loadKey reads a key file. For a passphrase-protected key or a public key, it uses the matching signer from inAgent, if there is one.
func (d *Dialer) loadKey(path string, inAgent []ssh.Signer) (key, error) {
	if signer, ok := d.unlocked[path]; ok {
		return key{path, signer.PublicKey(), signer}, nil
	}
	text, err := readKeyFile(path)
	if err != nil {
		return key{}, err
	}
	signer, err := ssh.ParsePrivateKey(text)
	if err == nil {
		return key{path, signer.PublicKey(), signer}, nil
	}
	k := key{path: path}
	locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	if public, _, notPublic := sshkey.ParsePublic(string(text)); notPublic == nil {
		k.public, err = public, errors.New("it is a public key, and ssh-agent does not hold its private half")
	} else if isLocked && locked.PublicKey != nil {
		k.public = locked.PublicKey
	} else {
		k.public, _, _ = sshkey.LoadPublic(path + ".pub") // the .pub file is optional
	}
	if i := slices.IndexFunc(inAgent, func(s ssh.Signer) bool { return sameKey(s.PublicKey(), k.public) }); i >= 0 {
		k.signer = inAgent[i]
	} else if !isLocked {
		return key{}, fmt.Errorf("%s is not a private key that Mend can read: %w", path, err)
	}
	return k, nil
}

func readKeyFile(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

func sameKey(a, b ssh.PublicKey) bool {
	return a != nil && b != nil && bytes.Equal(a.Marshal(), b.Marshal())
}

func (r *keyring) add(k key) {
	if !slices.ContainsFunc(r.keys, func(other key) bool { return sameKey(other.public, k.public) }) {
		r.keys = append(r.keys, k)
	}
}

var errNoMoreKeys = errors.New("no more keys")

// next offers each key as a separate authentication method, so that a key that fails to sign does not stop the others from
// being tried.
func (r *keyring) next(*ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	for r.offered < min(len(r.keys), maxOffers) {
		k := r.keys[r.offered]
		r.offered++
		switch {
		case k.signer != nil:
			return ssh.PublicKeys(k.signer), nil
		case k.public != nil:
			return ssh.PublicKeys(lockedKey{k, r}), nil
		}
	}
	return nil, errNoMoreKeys
}

// A lockedKey finds out whether the server would accept a key that has a passphrase, so that only a useful passphrase is
// asked for. The prompt comes between connections, so no timeout hurries the person.
type lockedKey struct {
	key
	ring *keyring
}

func (k lockedKey) PublicKey() ssh.PublicKey { return k.public }

func (k lockedKey) Sign(rand io.Reader, data []byte) (*ssh.Signature, error) {
	return k.SignWithAlgorithm(rand, data, "")
}

func (k lockedKey) SignWithAlgorithm(io.Reader, []byte, string) (*ssh.Signature, error) {
	if k.ring.wanted == "" {
		k.ring.wanted = k.path
	}
	return nil, errors.New("the key is locked")
}

// worthUnlocking returns the locked key that is most likely to get in, or "".
func (r *keyring) worthUnlocking() string {
	if i := slices.IndexFunc(r.keys, func(k key) bool { return k.public == nil }); r.wanted == "" && i >= 0 {
		return r.keys[i].path
	}
	return r.wanted
}

func (d *Dialer) unlock(path string) error {
	if !d.mayPrompt() {
		return model.Forbidden.Errorf("the key %s needs its passphrase, and there is no terminal to ask on", path).
			WithHint("give it to your agent first: ssh-add %s", path)
	}
	text, err := readKeyFile(path)
	if err != nil {
		return err
	}
	for range maxPrompts {
		passphrase, err := d.Passphrase(path)
		if err != nil {
			return err
		}
		if len(passphrase) == 0 {
			break
		}
		signer, err := ssh.ParsePrivateKeyWithPassphrase(text, passphrase)
		clear(passphrase)
		if errors.Is(err, x509.IncorrectPasswordError) {
			continue
		}
		if err != nil {
			return model.Invalid.Errorf("cannot use the key %s: %v", path, err).WithHint("give it to your agent instead: ssh-add %s", path)
		}
		if d.unlocked == nil {
			d.unlocked = map[string]ssh.Signer{}
		}
		d.unlocked[path] = signer
		return nil
	}
	return model.Forbidden.Errorf("that is not the passphrase of %s", path)
}

// refusal explains why no key was accepted.
func (r *keyring) refusal(server Address) error {
	if r.farewell != "" {
		return model.Forbidden.Errorf("%s", r.farewell).WithHint("to come back, ask an owner to let you in again")
	}
	var tried []string
	fromAgent, public := 0, "YOUR-KEY.pub"
	for _, k := range r.keys[:r.offered] {
		if k.path == "" {
			fromAgent++
			continue
		}
		if tried = append(tried, k.path); len(tried) == 1 {
			public = strings.TrimSuffix(k.path, ".pub") + ".pub"
		}
	}
	if fromAgent > 0 {
		tried = append(tried, model.Count(fromAgent, "key")+" from ssh-agent")
	}
	problems := r.problems
	if r.offered < len(r.keys) {
		problems = append(problems, "there are too many keys to try; pick one with MEND_IDENTITY")
	}
	because := strings.Join(append([]string{""}, problems...), "\n  ")
	if len(tried) == 0 {
		return model.Forbidden.Errorf("there is no SSH key to sign in with%s", because).
			WithHint("make one with ssh-keygen -t ed25519, or name one with MEND_IDENTITY")
	}
	return model.Forbidden.Errorf("%s does not accept your key (tried %s)%s", server, model.And(tried), because).
		WithHint("send %s to an owner, who runs: mend member add NAME --key FILE.pub; or, with single sign-on, run: mend login https://HOST", public)
}

func (r *keyring) noteBanner(banner string) error {
	banner = model.Shorten(model.Escape(strings.TrimSpace(banner)), model.MaxMessageSize)
	if reason, ok := strings.CutPrefix(banner, wire.FarewellPrefix); ok {
		r.farewell = reason
	} else if reason, ok := strings.CutPrefix(banner, wire.OutagePrefix); ok {
		r.outage = reason
	}
	return nil
}
