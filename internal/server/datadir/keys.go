package datadir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/crypto/ssh"

	"mend/internal/model"
	"mend/internal/wire/sshkey"
)

// A KeyName is the name of the file that holds one of the server's keys.
type KeyName string

// The server's keys.
const (
	SealingKey    KeyName = "sealing.key"
	URLSigningKey KeyName = "url-signing.key"
	SSHHostKey    KeyName = "ssh_host_ed25519_key"
)

var keyNames = []KeyName{SealingKey, URLSigningKey, SSHHostKey}

const symmetricKeySize = 32

// Keys holds the content of key files.
type Keys map[KeyName][]byte

// A KeyDir is the absolute path of a directory of keys: keys/ in a data directory, or the one that a cluster's nodes share.
type KeyDir string

// File returns the path of a key.
func (d KeyDir) File(name KeyName) string { return filepath.Join(string(d), string(name)) }

// KeyDir returns the directory of the server's own keys.
func (d Dir) KeyDir() KeyDir { return KeyDir(d.Keys()) }

// KeyFile returns the path of a key.
func (d Dir) KeyFile(name KeyName) string { return d.KeyDir().File(name) }

// A KeyFault is a key that cannot be used.
type KeyFault struct {
	Name KeyName `json:"name"`
	// Reason is printed after the file's name, as in "is missing".
	Reason string `json:"reason"`
}

// DescribeFaults names each file, and says what is wrong with it.
func (d Dir) DescribeFaults(faults ...KeyFault) string { return d.KeyDir().DescribeFaults(faults...) }

// DescribeFaults names each file, and says what is wrong with it.
func (d KeyDir) DescribeFaults(faults ...KeyFault) string {
	var parts []string
	for _, fault := range faults {
		parts = append(parts, d.File(fault.Name)+" "+fault.Reason)
	}
	return model.And(parts)
}

// RefuseKeys returns the error with which a server declines to open d.
func (d Dir) RefuseKeys(faults ...KeyFault) error {
	return model.Damaged.Errorf("%s", d.DescribeFaults(faults...)).
		WithHint("copy the right key there from a backup; or, to go on without what it protects: mend admin reset-keys --data %s", d)
}

// OpenKeys returns all of the keys. It creates keys only while there is no database yet: once there is, a missing key has been
// lost, and is an error. The caller holds the directory's lock.
func (d Dir) OpenKeys() (Keys, error) {
	if err := d.CheckWhole(); err != nil {
		return nil, err
	}
	if !d.Exists() {
		if err := d.KeyDir().Fill(); err != nil {
			return nil, err
		}
	}
	keys, faults, err := d.KeyDir().Read()
	if err == nil && len(faults) > 0 {
		err = d.RefuseKeys(faults...)
	}
	return keys, err
}

// Fill makes the keys that are missing. Several processes may fill one directory at once, and then have the same keys.
func (d KeyDir) Fill() error {
	for _, name := range keyNames {
		if _, err := os.Lstat(d.File(name)); errors.Is(err, fs.ErrNotExist) {
			if err := d.make(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// Read returns the well-formed keys, and a fault for each missing or malformed key. A file that cannot be read gives an
// error instead of a fault, because the key in it may be sound.
func (d KeyDir) Read() (keys Keys, faults []KeyFault, _ error) {
	keys = Keys{}
	for _, name := range keyNames {
		content, err := os.ReadFile(d.File(name))
		if errors.Is(err, fs.ErrNotExist) {
			faults = append(faults, KeyFault{name, "is missing"})
		} else if err != nil {
			return nil, nil, err
		} else if err := checkKey(name, content); err != nil {
			faults = append(faults, KeyFault{name, fmt.Sprintf("is damaged (%v)", err)})
		} else {
			keys[name] = content
		}
	}
	return keys, faults, nil
}

func checkKey(name KeyName, content []byte) error {
	if name == SSHHostKey {
		_, err := ssh.ParsePrivateKey(content)
		return err
	}
	if len(content) != symmetricKeySize {
		return fmt.Errorf("it has %s, and a key has %d", model.Count(len(content), "byte"), symmetricKeySize)
	}
	return nil
}

// Replace makes a new key. The old file is kept beside it, because it may be another server's only copy.
func (d KeyDir) Replace(name KeyName) error {
	path := d.File(name)
	if err := os.Rename(path, path+".replaced-"+model.NewID[string]()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return d.make(name)
}

func (d KeyDir) make(name KeyName) error {
	if name == SSHHostKey {
		_, err := sshkey.Ensure(d.File(name))
		return err
	}
	key := make([]byte, symmetricKeySize)
	_, _ = rand.Read(key) // it never fails
	if err := makeSynced(string(d)); err != nil {
		return err
	}
	temp, err := os.CreateTemp(string(d), ".new-key-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(key)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link does not replace the key of a node that was quicker.
	if err := os.Link(temp.Name(), d.File(name)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return Sync(string(d))
}

// Write stores a key, in place of any that is there.
func (d KeyDir) Write(name KeyName, content []byte) error {
	if err := makeSynced(string(d)); err != nil {
		return err
	}
	if err := renameio.WriteFile(d.File(name), content, 0o600, renameio.WithTempDir(string(d))); err != nil {
		return err
	}
	return Sync(string(d))
}

func (d Dir) writeKey(name KeyName, content []byte) error { return d.KeyDir().Write(name, content) }
