package model

import (
	"path"
	"strings"
)

// maxHops is more links than Linux or macOS follow in one path, so a longer chain leads nowhere.
const maxHops = 64

// LinkEscapes reports whether following start leads out of its source. It goes as the kernel would, but
// takes a missing name for a directory that may yet be made. readlink reports false for what is no link.
func LinkEscapes(start Path, readlink func(Path) (target string, ok bool)) bool {
	var at Path
	rest := strings.Split(string(start), "/")
	for hops := 0; len(rest) > 0 && hops <= maxHops; {
		name := rest[0]
		rest = rest[1:]
		switch name {
		case "", ".":
		case "..":
			if at == "" {
				return true
			}
			at = at.Dir()
		default:
			target, ok := readlink(at.Join(name))
			if !ok {
				at = at.Join(name)
				continue
			}
			if path.IsAbs(target) {
				return true
			}
			rest = append(strings.Split(target, "/"), rest...)
			hops++
		}
	}
	return false
}
