// Package settings is a client's saved login and defaults, and the directories that Mend uses.
package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"

	"mend/internal/model"
)

// The environment variables.
const (
	ServerEnv   = "MEND_SERVER"
	IdentityEnv = "MEND_IDENTITY"
	HostKeyEnv  = "MEND_HOST_KEY"
	DataEnv     = "MEND_DATA"
	// SSHCommandEnv names a program that makes the SSH connection in Mend's place.
	SSHCommandEnv = "MEND_SSH_COMMAND"
	// PasteImagesEnv is "on" or "off", and overrides the saved setting.
	PasteImagesEnv = "MEND_PASTE_IMAGES"
	// SupervisorEnv is set inside a session. It names the socket of the session's supervisor, which commands call in place
	// of the server.
	SupervisorEnv = "MEND_SUPERVISOR"
	// SnapshotEnv and WorkspaceEnv tell an agent its snapshot, and where its sources are.
	SnapshotEnv  = "MEND_SNAPSHOT"
	WorkspaceEnv = "MEND_WORKSPACE"
)

// Settings say which server a client talks to, and how. Any field may be empty.
type Settings struct {
	// Server is [ORG@]HOST:PORT.
	Server string `toml:"server,omitempty"`
	// Identity is the path of a private key.
	Identity string `toml:"identity,omitempty"`
	// HostKey is the SHA256:… fingerprint that the server must have.
	HostKey string          `toml:"host_key,omitempty"`
	Mounts  model.MountMode `toml:"mounts,omitempty"`
	Home    model.HomeMode  `toml:"home,omitempty"`
	// PasteImages is nil for the default. Call PastesImages for the effective value, which the environment can override.
	PasteImages *bool `toml:"paste_images,omitempty"`
}

// Path is the file that holds the saved settings.
func Path() (string, error) {
	dir, err := ConfigDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "settings.toml"), nil
}

// Load returns the saved settings, overridden by any that the environment sets.
func Load() (Settings, error) {
	s, err := Saved()
	if err != nil {
		return Settings{}, err
	}
	if server := os.Getenv(ServerEnv); server != "" {
		s = s.For(server)
	}
	return s.WithEnvKeys(), nil
}

// PastesImages reports whether Ctrl+V in a session may paste an image. It reads PasteImagesEnv here and not in Load, so that
// mend login does not save the variable's value.
func PastesImages() (bool, error) {
	switch value := os.Getenv(PasteImagesEnv); strings.ToLower(strings.TrimSpace(value)) {
	case "":
		s, err := Saved()
		return s.PasteImages == nil || *s.PasteImages, err
	case "on", "true", "yes", "1":
		return true, nil
	case "off", "false", "no", "0":
		return false, nil
	default:
		return false, model.Invalid.Errorf("%s is %q", PasteImagesEnv, value).WithHint("set it to on or off")
	}
}

// WithEnvKeys returns s with the identity and the host key that the environment sets, if any.
func (s Settings) WithEnvKeys() Settings {
	s.Identity = cmp.Or(os.Getenv(IdentityEnv), s.Identity)
	s.HostKey = cmp.Or(os.Getenv(HostKeyEnv), s.HostKey)
	return s
}

// For returns s with another server. The identity and the host key are kept only if it is the same machine.
func (s Settings) For(server string) Settings {
	if s.Server != "" && !strings.EqualFold(withoutOrg(s.Server), withoutOrg(server)) {
		s.Identity, s.HostKey = "", ""
	}
	s.Server = server
	return s
}

func withoutOrg(server string) string { return server[strings.LastIndexByte(server, '@')+1:] }

// Saved returns the settings in the file. It returns zero settings if there is no file, or no configuration directory.
func Saved() (Settings, error) {
	path, noPlace := Path()
	if noPlace != nil {
		return Settings{}, nil // the environment alone is enough for a client
	}
	text, err := read(path)
	if err != nil {
		return Settings{}, err
	}
	s, err := parse(text)
	if err != nil {
		return Settings{}, model.Invalid.Errorf("%s: %v", path, err).WithHint("correct that file, or delete it and run mend login")
	}
	return s, nil
}

func read(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

func parse(text []byte) (s Settings, err error) {
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&s)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		return s, fmt.Errorf("%q is not a setting", strings.Join(unknown.Errors[0].Key(), "."))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return s, fmt.Errorf("line %d: %s", line, strings.TrimPrefix(syntax.Error(), "toml: "))
	}
	if err != nil {
		return s, err
	}
	return s, s.check()
}

func (s Settings) check() error {
	if !slices.Contains([]model.MountMode{"", model.MountsAuto, model.MountsBwrap, model.MountsNone}, s.Mounts) {
		return fmt.Errorf("mounts is %q: use auto, bwrap or none", s.Mounts)
	}
	if !slices.Contains([]model.HomeMode{"", model.HomeUser, model.HomePrivate}, s.Home) {
		return fmt.Errorf("home is %q: use user or private", s.Home)
	}
	return nil
}

// Save replaces the saved settings atomically.
// It writes through a symlink, and keeps the file's comment lines by moving them to the top.
func (s Settings) Save() error {
	path, err := Path()
	if err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := read(path)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	for line := range strings.Lines(string(old)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			text.WriteString(line + "\n")
		}
	}
	err = cmp.Or(s.check(), toml.NewEncoder(&text).Encode(s), os.MkdirAll(filepath.Dir(path), 0o700))
	if err == nil {
		err = renameio.WriteFile(path, text.Bytes(), 0o600)
	}
	if err != nil {
		return fmt.Errorf("save the settings: %w", err)
	}
	return nil
}
