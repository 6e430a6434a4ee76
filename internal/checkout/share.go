package checkout

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"

	"golang.org/x/sys/unix"

	"mend/internal/model"
)

// permissions are those of a checkout's directories. Who is in their group is the operator's choice.
func permissions(policy model.Policy) fs.FileMode {
	if policy.Editable {
		return 0o770
	}
	return 0o750
}

// makeDir makes the store's directory private, unless the operator has made it. A default ACL there takes the
// place of everyone's umask below it, so that what one user of the group makes, the others can change.
func (s *Store) makeDir() error {
	const defaultACL, version, owner, group, others = "system.posix_acl_default", 2, 0x01, 0x04, 0x20
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	if _, err := unix.Getxattr(s.Dir, defaultACL, nil); err == nil {
		return nil
	}
	acl := binary.LittleEndian.AppendUint32(nil, version)
	for _, rule := range [][2]uint16{{owner, 0o7}, {group, 0o7}, {others, 0}} {
		acl = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(acl, rule[0]), rule[1])
		acl = binary.LittleEndian.AppendUint32(acl, math.MaxUint32)
	}
	_ = unix.Setxattr(s.Dir, defaultACL, acl, 0) // a disk without ACLs still serves sessions of the server's own user
	return nil
}

const markFile = "mark"

// Proof returns what [Prove] gives on this machine, and on no other.
func (s *Store) Proof() (string, error) {
	if err := s.makeDir(); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := root.Lstat(markFile); errors.Is(err, fs.ErrNotExist) {
		if err := root.WriteFile(markFile, []byte(rand.Text()), 0o640); err != nil {
			return "", err
		}
	}
	return Prove(s.Dir)
}

// Prove hashes a random mark among the checkouts in dir with the id of the running kernel. It takes both the
// server's disk and the server's machine to get the server's result.
func Prove(dir string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	mark, _, err := readRegular(root, markFile, model.MaxLineLength)
	if err != nil {
		return "", err
	}
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return fmt.Sprintf("%x", sha256.Sum256(append(mark, boot...))), err
}
