package attach

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mend/internal/cli/ui"
	"mend/internal/client/settings"
	"mend/internal/content/disk"
)

const launcherName = "mend"

// launcherScript takes two directories and the paths to try. It uses only the shell's own commands, because PATH may
// be short. A hook always exits with 0: agents take other statuses as an error, or as an order to block.
const launcherScript = `#!/bin/sh
# Written by mend attach. Agents' hooks run this, so that they go on working when mend is upgraded or moved.
export XDG_STATE_HOME=%s XDG_CONFIG_HOME=%s
for mend in %s "$(command -v mend)"; do
	case $mend in /*) ;; *) continue ;; esac
	if [ -f "$mend" ] && [ -x "$mend" ] && ! [ "$mend" -ef "$0" ]; then
		[ "$1" = hook ] || exec "$mend" "$@"
		"$mend" "$@"
		exit 0
	fi
done
[ "$1" = hook ] && exit 0
echo "mend was moved or removed. Install it again, and run: mend status" >&2
exit 127
`

// Launcher returns the path of a script that runs mend wherever that is now.
func (s Store) Launcher() string { return s.path("bin", launcherName) }

// writeLauncher points the launcher at this program, and at the directories that it uses now. An agent's environment
// may name others, and a repository's settings can change that environment.
func (s Store) writeLauncher() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	config, err := settings.ConfigDir()
	if err != nil {
		return err
	}
	state, err := settings.StateDir()
	if err != nil {
		return err
	}
	var places []string
	for _, place := range placesOf(self) {
		places = append(places, ui.ShellWord(place))
	}
	script := fmt.Sprintf(launcherScript, ui.ShellWord(filepath.Dir(state)), ui.ShellWord(filepath.Dir(config)), strings.Join(places, " "))
	if old, err := os.ReadFile(s.Launcher()); err == nil && string(old) == script {
		return nil
	}
	return writeFile(s.Launcher(), []byte(script), 0o700)
}

// placesOf lists where to look for this program later. Its name on the PATH comes first, because a package manager
// keeps that name when it installs a new version elsewhere.
func placesOf(self string) (places []string) {
	if named, err := exec.LookPath("mend"); err == nil && disk.SameFile(named, self) {
		places = append(places, named)
	}
	places = append(places, self)
	dirs := []string{"/usr/local/bin", "/opt/homebrew/bin", "/usr/bin"}
	if home, err := os.UserHomeDir(); err == nil {
		dirs = slices.Insert(dirs, 0, filepath.Join(home, ".local", "bin"), filepath.Join(home, "go", "bin"), filepath.Join(home, "bin"))
	}
	for _, dir := range dirs {
		places = append(places, filepath.Join(dir, "mend"))
	}
	return slices.DeleteFunc(slices.Compact(places), func(place string) bool { return !strings.HasPrefix(place, "/") })
}
